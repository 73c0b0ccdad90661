from functools import cache

import pytest

from tests.simulation.linked.run import simulate_linked
from tests.simulation.planted import LINKED_BUGS

pytestmark = pytest.mark.programs

QUICK_SEEDS, MOST_SEEDS = 6, 200

run = cache(simulate_linked)


def test_every_promise_holds_through_restores_and_steps_of_the_clock():
    broken = {seed: str(one) for seed in range(QUICK_SEEDS) for one in run(seed).violations[:1]}
    assert broken == {}, (
        "replay: python -m tests.simulation --linked --seeds 1 --trace --first SEED"
    )


def test_the_runs_reach_every_fault_and_its_consequences():
    timed = ("a deadline", "a ttl", "a delay", "an interval", "a retry")
    wanted = {
        *("restart", "restore", "restore of a backup again", "link cut"),
        *("an id of the lost past is not found", "a request fails because of a restore"),
        *(f"the clock steps back during {what}" for what in timed),
    }
    for seed in range(MOST_SEEDS):
        if not (wanted := wanted - run(seed).reached.keys()):
            break
    assert wanted == set()


@pytest.mark.parametrize("bug", LINKED_BUGS, ids=lambda bug: bug.__name__)
def test_a_planted_bug_is_caught_by_the_check_of_its_promise(bug):
    with bug():
        found = (one for seed in range(MOST_SEEDS) for one in simulate_linked(seed).violations)
        assert any(one.promise == LINKED_BUGS[bug].promise for one in found)


def test_a_deadline_takes_its_length_over_a_link():
    for seed in range(QUICK_SEEDS):
        assert simulate_linked(seed, far_deadlines=True).violations == []


def test_a_seed_replays_exactly():
    assert simulate_linked(0).lines() == run(0).lines()

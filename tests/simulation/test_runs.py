import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from tests.simulation import promises
from tests.simulation.boundaries import Boundaries
from tests.simulation.disk import FAULTS
from tests.simulation.planted import BUGS, a_retry_reuses_an_approval
from tests.simulation.promises.check import Violation
from tests.simulation.run import simulate
from tests.simulation.story import story
from tests.simulation.twins import Sameness, simulate_both_ways
from turnwire_api import v1 as pb

QUICK_SEEDS, MOST_SEEDS = 60, 1000


@cache
def run(seed):
    result = simulate_both_ways(seed)
    return result.violation and str(result.violation), set(+result.world.reached)


@pytest.mark.parametrize("seeds", [10, pytest.param(QUICK_SEEDS, marks=pytest.mark.programs)])
def test_every_promise_holds(seeds):
    broken = {seed: run(seed)[0] for seed in range(seeds) if run(seed)[0]}
    assert broken == {}, "replay: python -m tests.simulation --seeds 1 --trace --first SEED"


@pytest.mark.programs
def test_the_runs_reach_every_trigger_outcome_state_and_fault():
    enums = (pb.Trigger, pb.Outcome, pb.DeliveryState, pb.TurnState)
    wanted = {name for enum in enums for name, value in enum.items() if value} | {
        *FAULTS,
        *("worker death", "stale worker", "duplicate", "delay", "graceful stop"),
        *("clock jump forward", "clock jump back", "removed by retention", "eviction"),
        "times moved in slices",
        *(
            "cold queue",
            "steered",
            "forwarded",
            "cycle across projects",
            "a long command cut short",
        ),
        *("delivered in a segment", "left a segment", "consumed while packed"),
        *("consumed in a run", "moved out of a run", "the two runs agree"),
        *("frozen worker", "frozen receiver", "thawed worker", "thawed receiver"),
        *("step run again", "step not run again", "response of a requester"),
        *("retry that was asked for", "alarm", "hand-back"),
        *("a project's limit is reached", "a shared limit is reached"),
        *(f"notification: {topic}" for topic in ("confirmation", "question", "settled")),
        *("REASON_WAIT_CYCLE", "REASON_STALE_TURN", "REASON_LIMIT_EXCEEDED"),
        *(f"a step that tests: {c.promise}" for c in (promises.Reading, promises.Staleness)),
    }
    for seed in range(MOST_SEEDS):
        reached = run(seed)[1] if seed < QUICK_SEEDS else set(+simulate(seed).world.reached)
        if not (wanted := wanted - reached):
            break
    assert wanted == set()


def test_every_promise_has_a_planted_bug():
    assert set(BUGS.values()) == {*promises.PROMISES, *promises.SHARING, Sameness, Boundaries}


@pytest.mark.programs
@pytest.mark.parametrize("bug", BUGS, ids=lambda bug: bug.__name__)
def test_a_planted_bug_is_caught_by_the_check_of_its_promise(bug):
    run_seed = simulate_both_ways if BUGS[bug] is Sameness else simulate
    with bug():
        found = (run_seed(seed).violation for seed in range(MOST_SEEDS))
        assert any(one and one.promise == BUGS[bug].promise for one in found)


def test_an_approval_that_is_used_twice_is_caught():
    """Random runs need some hundreds of seeds to meet this, so a story leads them there."""
    with a_retry_reuses_an_approval(), story() as s:
        s.attach()
        turn = s.turn("p/a")
        asked = s.confirm(turn, key="ship")
        s.call("Answer", confirmation_id=asked.id, approve=True)
        s.turn_call("Wait", turn, message_ids=[asked.id])
        s.end(turn, pb.TURN_STATE_LOST)
        s.advance(1)
        with pytest.raises(Violation, match=promises.Approvals.promise):
            s.confirm(s.grants[-1], key="ship")


def test_a_seed_replays_exactly_whatever_the_hash_seed():
    def trace(hash_seed):
        command = [sys.executable, "-m", "tests.simulation", "--seeds", "3", "--trace"]
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        root = Path(__file__).parents[2]
        output = subprocess.check_output(command, env=environment, cwd=root, text=True)
        return output.splitlines()[:-1]  # The last line has the time that it took.

    first = trace("1")
    assert any("EndTurn" in line for line in first)
    assert first == trace("2")

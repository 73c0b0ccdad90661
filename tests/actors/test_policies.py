"""Stored policies: attempts, back-off, concurrency and the budget of a cause."""

import pytest

from tests.simulation.calls import op, turn_op
from tests.simulation.courier import Courier
from tests.simulation.story import BODY, refusal
from turnwire_actors import Policy, Supervision
from turnwire_api import v1 as pb


def set_policy(story, agent="bot", project="p", **values):
    call = op("SetPolicy", policy={"agent": agent, "project": project, **values})
    call.project = project
    return story.run(call).answer


def share(story, **values):
    story.world.share_policy("bot", Policy(**values))
    story.world.step()


def started(story):
    return [grant.turn.session for grant in story.grants]


def why(story, name):
    return story.call("Explain", name=name).findings[0].text


def lose(story):
    story.end(story.grants[-1], pb.TURN_STATE_LOST, error="crashed")


def test_a_project_s_limit_holds_back_its_own_turns_and_says_so(story):
    set_policy(story, concurrency=1)
    for name in ("p/a", "p/b", "q/x"):
        story.request(name)
    assert started(story) == ["p/a", "q/x"]
    assert why(story, "p/b").endswith("concurrency limit of 1 for the project p")
    story.end(story.latest("p/a"))
    assert started(story) == ["p/a", "q/x", "p/b"]


def test_a_shared_limit_counts_all_projects_which_take_turns(story):
    share(story, concurrency=1)
    for name in ("p/a", "p/a", "p/b", "q/x", "q/x"):
        story.request(name)
    assert why(story, "q/x").endswith("concurrency limit of 1 for all projects")
    for count in range(1, 5):
        assert len(story.grants) == count
        story.end(story.grants[-1])
    assert [name[0] for name in started(story)] == list("ppqpq")


def test_a_project_cannot_raise_the_shared_limit(story):
    share(story, concurrency=1)
    set_policy(story, concurrency=5)
    story.request("p/a")
    story.request("p/b")
    assert started(story) == ["p/a"]


@pytest.mark.parametrize("limit", [set_policy, share])
def test_a_waiting_turn_is_not_counted_and_its_answer_is_not_held_back(story, limit):
    limit(story, concurrency=1)
    first = story.turn("p/a")
    story.request("p/b")
    asked = story.confirm(first)
    wait = story.run(turn_op("Wait", first, message_ids=[asked.id]))
    assert started(story) == ["p/a", "p/b"]
    story.call("Answer", confirmation_id=asked.id, approve=True)
    assert wait.answer.replies[0].outcome == pb.OUTCOME_APPROVED
    story.request("p/b")
    story.end(story.latest("p/b"))
    assert started(story) == ["p/a", "p/b"]


@pytest.mark.parametrize("limit", [set_policy, share])
def test_a_limit_outlasts_a_restart_and_its_removal_starts_what_waited(story, limit):
    limit(story, concurrency=1)
    live = story.turn("p/a")
    story.request("p/b")
    story.world.restart()
    story.attach(turn_ids=[live.turn.id])
    story.advance(1)
    assert started(story) == ["p/a"]
    limit(story)
    assert started(story) == ["p/a", "p/b"]


def test_a_shared_policy_brings_no_project_into_being(story):
    share(story, attempts=1)
    assert refusal(story.call("Send", to="typo/a", kind=pb.KIND_INFORMATIONAL, body=BODY))
    assert "typo" not in story.world.disk.names()


@pytest.mark.limits(stall_seconds=2.0)
def test_a_session_that_waits_for_a_limit_is_not_stalled(story):
    set_policy(story, concurrency=1)
    story.turn("p/a")
    story.request("p/b")
    for _ in range(4):
        story.advance(1)
    assert not story.world.mirror.records[Supervision].get("p/b")


def test_attempts_may_pass_the_server_s_restart_budget(story):
    set_policy(story, attempts=15, backoff={})
    request = story.request("p/a")
    for _ in range(15):
        assert story.outcome(request) == "open"
        lose(story)
        story.advance(0)
    assert (story.outcome(request), len(story.grants)) == ("failed", 15)


def test_the_backoff_doubles_and_each_value_comes_from_the_nearest_policy(story):
    share(story, attempts=5, backoff=1.0, max_backoff=150.0)
    set_policy(story, backoff={"seconds": 60})
    story.request("p/a")
    for count, pause in enumerate((60, 120, 150, 150), start=1):
        lose(story)
        story.advance(pause - 1)
        assert len(story.grants) == count
        story.advance(1)
        assert len(story.grants) == count + 1


def test_a_retry_that_a_handler_asks_for_follows_the_policy(story):
    set_policy(story, attempts=2, backoff={"seconds": 60})
    request = story.request("p/a")
    story.end(story.grants[-1], pb.TURN_STATE_LOST, error="busy", retry={})
    story.advance(59)
    assert len(story.grants) == 1
    story.advance(1)
    story.end(story.grants[-1], pb.TURN_STATE_LOST, error="busy", retry={})
    assert story.outcome(request) == "failed"


def fan_out(story, to, most=8):
    """How many requests of one turn of the agent `lead` are served."""
    story.call("CreateSession", name="p/lead", agent="lead")
    grants = []
    story.run(op("Attach", then=grants.append, agent="lead", worker_id="l"))
    story.request("p/lead")
    courier, turn = Courier(story.world, story.run), grants[-1].grant
    for count in range(most):
        story.turn_call("Send", turn, to=to, kind=pb.KIND_REPLY_REQUIRED, body=BODY)
        while courier.carry():
            story.world.step()
        if len(story.turns(to)) == count:
            return count
        story.end(story.latest(to))
    return most


@pytest.mark.limits(cause_turns=3)
@pytest.mark.parametrize(
    ("to", "policies", "served"),
    [
        ("p/a", {}, 3),
        ("p/a", {"lead": 5}, 5),
        ("p/a", {"bot": 5}, 5),
        ("p/a", {"lead": 2}, 2),
        ("p/a", {"lead": 2, "bot": 6}, 6),
        ("q/x", {"lead": 5}, 5),
    ],
)
def test_a_cause_has_the_highest_budget_among_its_agents(story, to, policies, served):
    for agent, turns in policies.items():
        set_policy(story, agent, cause_turns=turns)
    assert fan_out(story, to) == served


@pytest.mark.parametrize(
    ("values", "field"),
    [
        ({"agent": ""}, "agent"),
        ({"agent": "a b"}, "agent"),
        ({"attempts": 0}, "attempts"),
        ({"attempts": 1001}, "attempts"),
        ({"concurrency": 0}, "concurrency"),
        ({"cause_turns": 0}, "cause_turns"),
        ({"backoff": {"seconds": -1}}, "backoff"),
        ({"backoff": {"seconds": 2}, "max_backoff": {"seconds": 1}}, "max_backoff"),
    ],
)
def test_a_bad_value_is_named(story, values, field):
    answer = set_policy(story, **values)
    assert (refusal(answer), answer.metadata["field"]) == ("invalid_argument", field)


@pytest.mark.limits(list_items=1, projects=2)
def test_policies_are_limited_and_so_are_the_projects_that_they_found(story):
    assert not refusal(set_policy(story, attempts=1))
    assert not refusal(set_policy(story, attempts=2))
    assert refusal(set_policy(story, "other", attempts=1)) == "limit_exceeded"
    assert refusal(set_policy(story, project="third", attempts=1)) == "limit_exceeded"

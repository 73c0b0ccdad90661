"""Cancelling one request, and updating and finding sessions."""

import pytest

from tests.actors.test_deletion import carry
from tests.simulation.calls import FLEET, HUMAN, op
from tests.simulation.story import refusal
from turnwire_actors.commands import sessions
from turnwire_api import v1 as pb

YIELDED = pb.TURN_STATE_YIELDED


def cancel(story, request, **fields):
    return story.call("CancelRequest", message_id=request, **fields)


def listed(story, **fields):
    call = op("ListSessions", HUMAN, **fields)
    call.project = "p"
    return story.run(call).answer


# Cancelling one request


def test_a_waiting_request_ends_and_the_running_one_goes_on(story):
    turn, waiting = story.turn("p/a"), story.request("p/a")
    ended = cancel(story, waiting, reason="never mind").message
    assert (ended.outcome, ended.error.endswith("never mind")) == (pb.OUTCOME_CANCELLED, True)
    story.end(turn)
    assert (story.served("p/a"), story.cancelled) == ([turn.message.id], [])


def test_a_running_request_stops_its_turn_and_holds_nothing(story):
    turn, following = story.turn("p/a"), story.request("p/a")
    cancel(story, turn.message.id)
    assert story.cancelled == [turn.turn.id]
    story.end(turn, pb.TURN_STATE_CANCELLED)
    assert story.served("p/a") == [turn.message.id, following]


def test_a_request_that_has_yielded_is_not_woken_again(story):
    turn = story.turn("p/a")
    story.delegate(turn, "child")
    story.end(turn, YIELDED)
    cancel(story, turn.message.id)
    story.end(story.latest("p/child"))
    assert story.triggers("p/a") == ["request"]


@pytest.mark.parametrize("is_taken", [False, True])
def test_a_steering_request_ends_alone(story, is_taken):
    turn, steering = story.turn("p/a"), story.request("p/a", mode=pb.MODE_STEER)
    if is_taken:
        story.turn_call("Boundary", turn)
    cancel(story, steering)
    story.turn_call("Boundary", turn)
    story.end(turn)
    assert (story.outcome(steering), story.outcome(turn.message.id)) == ("cancelled", "ok")


def test_a_request_that_a_receiver_holds_ends_and_its_reply_is_stale(story):
    story.receive("p/box")
    request = story.request("p/box")
    cancel(story, request)
    assert story.call("Reply", FLEET, message_id=request, receiver_id="r").message.stale


def test_an_ended_request_is_returned_as_it_is_and_other_mail_is_refused(story):
    turn = story.turn("p/a")
    assert refusal(cancel(story, story.confirm(turn).id)) == "reply_not_expected"
    assert refusal(cancel(story, story.tell("p/a"))) == "reply_not_expected"
    story.end(turn)
    assert cancel(story, turn.message.id).message.outcome == pb.OUTCOME_OK


@pytest.mark.parametrize("child", ["p/child", "q/child"])
@pytest.mark.parametrize(("tree", "outcome"), [(False, "open"), (True, "cancelled")])
def test_a_tree_reaches_what_was_delegated_for_the_request_and_no_more(story, child, tree, outcome):
    turn = story.turn("p/a")
    story.delegate(turn, child)
    carry(story)
    deep = story.delegate(story.latest(child), "grandchild")
    story.end(story.latest(child), YIELDED)
    other = story.turn(child)
    cancel(story, turn.message.id, tree=tree)
    carry(story)
    assert (story.outcome(deep), story.outcome(other.message.id)) == (outcome, "open")


def test_a_turn_cancels_only_its_requests_to_descendants(story):
    turn = story.turn("p/a")
    delegation, to_peer = story.delegate(turn, "child"), story.request("p/b", turn)
    for request in (to_peer, turn.message.id):
        assert (
            refusal(story.turn_call("CancelRequest", turn, message_id=request))
            == "permission_denied"
        )
    story.turn_call("CancelRequest", turn, message_id=delegation)
    assert story.outcome(delegation) == "cancelled"


# Updating


def test_an_update_replaces_what_it_gives_from_the_next_turn_on(story):
    story.call("CreateSession", name="p/c", agent="bot", model="small", labels={"a": "1"})
    turn = story.turn("p/c")
    updated = story.call("UpdateSession", name="p/c", labels={"values": {"b": "2"}}).session
    story.end(turn)
    following = story.turn("p/c")
    assert (following.model, dict(following.labels)) == ("small", {"b": "2"})
    assert updated.generation == turn.turn.generation


def test_a_ceiling_loses_what_the_session_loses_and_gains_nothing(story):
    story.call(
        "CreateSession", name="p/c", permissions=["a", "b"], ceiling={"names": ["a", "b", "c"]}
    )
    updated = story.call("UpdateSession", name="p/c", permissions={"names": ["b", "d"]}).session
    assert (updated.permissions, updated.ceiling) == (["b", "d"], ["b", "c"])


@pytest.mark.parametrize("field", ["permissions", "ceiling"])
def test_an_update_stays_within_the_parents_ceiling(story, field):
    story.call("CreateSession", name="p/c", parent="p/a")
    updated = story.call("UpdateSession", name="p/c", **{field: {"names": ["write"]}})
    assert refusal(updated) == "ceiling_exceeded"


def test_a_repeated_update_does_not_undo_a_newer_one(story):
    for model in ("old", "new", "old"):
        story.call("UpdateSession", name="p/a", model=model, request_id=model)
    assert story.session("p/a").model == "new"


# Finding


def test_a_session_must_match_every_filter(story):
    for name in ("p/a", "p/box"):
        story.call("UpdateSession", name=name, labels={"values": {"team": "x", "empty": ""}})
    story.turn("p/b")

    def names(**filters):
        return [session.name for session in listed(story, **filters).sessions]

    assert names(labels={"team": "x"}) == names(labels={"empty": ""}) == ["p/a", "p/box"]
    assert names(labels={"team": "x"}, agent="bot") == ["p/a"]
    assert names(status=pb.SESSION_STATUS_RUNNING) == ["p/b"]
    assert refusal(listed(story, status=99)) == "invalid_argument"


def test_a_filtered_page_looks_at_only_so_many_sessions(story, monkeypatch):
    monkeypatch.setattr(sessions, "_EXAMINED_PER_PAGE", 2)
    story.call("CreateSession", name="p/z", agent="rare")
    first = listed(story, agent="rare")
    last = listed(story, agent="rare", page_token=first.next_page_token)
    assert (len(first.sessions), last.sessions[0].name, last.next_page_token) == (0, "p/z", "")

"""Session: one outcome for each request, confirmations, saved state, and what a cancel reaches."""

import pytest

from tests.simulation.calls import FLEET
from tests.simulation.story import refusal
from turnwire_actors.mail import queues
from turnwire_actors.peer_mailbox import handovers
from turnwire_api import v1 as pb

YIELDED, FAILED, LOST = pb.TURN_STATE_YIELDED, pb.TURN_STATE_FAILED, pb.TURN_STATE_LOST


# Outcomes


def test_the_first_outcome_stands_and_a_late_reply_is_kept_as_stale(story):
    request = story.request("p/box", deadline={"seconds": 5})
    story.advance(seconds=4)
    assert story.outcome(request) == "open"
    story.advance(seconds=2)
    late = story.call("Reply", FLEET, message_id=request).message
    assert (story.outcome(request), late.stale) == ("timed_out", True)


def test_a_request_that_times_out_takes_its_turn_and_its_questions_with_it(story):
    story.request("p/a", deadline={"seconds": 5})
    turn = story.latest("p/a")
    question = story.confirm(turn, key="ship")
    story.advance(seconds=6)
    assert story.cancelled == [turn.turn.id]
    assert story.outcome(question.id) == "withdrawn"


def test_failed_work_withdraws_what_is_undelivered_and_is_not_woken_by_the_rest(story):
    turn = story.turn("p/a")
    started = story.request("p/b", turn, wake=True)
    waiting = story.request("p/b", turn, wake=True)
    story.end(turn, FAILED)
    story.end(story.latest("p/b"))
    assert (story.outcome(started), story.outcome(waiting)) == ("ok", "cancelled")
    assert story.triggers("p/a") == ["request"]


def test_a_steering_request_shares_the_outcome_of_the_request_that_it_joined(story):
    turn = story.turn("p/a")
    steering = story.request("p/a", mode=pb.MODE_STEER)
    story.turn_call("Boundary", turn)
    story.end(turn, FAILED)
    assert story.outcome(steering) == "failed"
    assert story.served("p/a") == [turn.message.id]


def test_a_set_of_requests_wakes_once_when_enough_of_them_have_ended(story):
    turn = story.turn("p/a")
    requests = [story.request("p/box", turn) for _ in range(3)]
    story.turn_call("WakeWhen", turn, message_ids=requests, count=2)
    story.end(turn, YIELDED)
    story.call("Reply", FLEET, message_id=requests[0])
    assert story.triggers("p/a") == ["request"]
    story.call("Reply", FLEET, message_id=requests[2])
    assert [result.in_reply_to for result in story.latest("p/a").results] == requests[::2]


def test_results_that_wait_for_their_set_are_not_read_again_for_each_new_one(story, monkeypatch):
    def effort_of_a_reply(id):
        before = status.effort
        story.call("Reply", FLEET, message_id=id)
        return status.effort - before

    for module in queues, handovers:
        monkeypatch.setattr(module, "HEAD", 8)
    turn, status = story.turn("p/a"), story.world.engine.projects["p"].status
    requests = [story.request("p/box", turn) for _ in range(36)]
    story.turn_call("WakeWhen", turn, message_ids=requests)
    story.end(turn, YIELDED)
    efforts = list(map(effort_of_a_reply, requests))
    assert efforts[-2] == efforts[20]
    assert [result.in_reply_to for result in story.latest("p/a").results] == requests


def test_a_result_that_was_passed_over_under_a_hold_wakes_at_the_release(story):
    turn = story.turn("p/a")
    request = story.request("p/box", turn)
    story.end(turn, YIELDED)
    story.call("PlaceHold", scope={"session": "p/a"})
    story.call("Reply", FLEET, message_id=request)
    assert story.triggers("p/a") == ["request"]
    story.call("Release", scope={"session": "p/a"})
    assert story.triggers("p/a") == ["request", "result"]


# Confirmations


def test_silence_never_approves(story):
    question = story.confirm(story.turn("p/a"), deadline={"seconds": 5})
    story.advance(seconds=6)
    assert story.outcome(question.id) == "expired"


def test_only_the_first_answer_counts(story):
    question = story.confirm(story.turn("p/a"))
    story.call("Answer", confirmation_id=question.id, approve=False)
    second = story.call("Answer", confirmation_id=question.id, approve=True)
    assert (refusal(second), story.outcome(question.id)) == ("already_settled", "denied")


def test_only_a_confirmation_with_a_key_outlives_its_turn(story):
    turn = story.turn("p/a")
    keyed, live = story.confirm(turn, key="ship"), story.confirm(turn)
    story.end(turn, YIELDED)
    assert (story.outcome(keyed.id), story.outcome(live.id)) == ("open", "withdrawn")
    story.call("Answer", confirmation_id=keyed.id, approve=True)
    again = story.confirm(story.latest("p/a"), key="ship")
    assert (again.id, again.outcome) == (keyed.id, pb.OUTCOME_APPROVED)


def test_an_approval_does_not_cover_another_action_under_the_same_key(story):
    turn = story.turn("p/a")
    first = story.confirm(turn, key="ship", action="deploy staging")
    story.call("Answer", confirmation_id=first.id, approve=True)
    second = story.confirm(turn, key="ship", action="deploy production")
    assert story.outcome(second.id) == "open"


def test_an_answer_from_before_a_rollback_is_refused(story):
    question = story.confirm(story.turn("p/a"), key="ship")
    story.call("Rollback", name="p/a")
    answer = story.call("Answer", confirmation_id=question.id, approve=True)
    assert refusal(answer) == "stale_generation"


# Saved state, profiles and cancels


def test_a_rollback_restores_the_state_that_an_earlier_turn_saved(story):
    first = story.turn("p/a")
    story.end(first, saved_state={"text": "one"})
    story.end(story.turn("p/a"), saved_state={"text": "two"})
    assert story.turn("p/a").state.text == "two"
    story.call("Rollback", name="p/a", turn_id=first.turn.id)
    assert story.turn("p/a").state.text == "one"


def test_a_child_gets_no_permission_beyond_its_parent_s_ceiling(story):
    story.call("CreateSession", name="p/lead", agent="bot", permissions=["read"])
    child = story.call("CreateSession", name="p/kid", parent="p/lead", permissions=["write"])
    assert refusal(child) == "ceiling_exceeded"


def test_a_cancel_ends_what_has_started_and_leaves_what_is_queued(story):
    started, queued = story.request("p/a"), story.request("p/a")
    assert story.call("Cancel", session="p/a").message_ids == [started]
    assert (story.outcome(started), story.outcome(queued)) == ("cancelled", "open")


@pytest.mark.parametrize(("tree", "outcome"), [(False, "open"), (True, "cancelled")])
def test_only_a_cancel_of_the_tree_reaches_a_grandchild(story, tree, outcome):
    story.delegate(story.turn("p/a"), "p/child")
    delegation = story.delegate(story.latest("p/child"), "p/grandchild")
    story.call("Cancel", session="p/a", tree=tree)
    assert story.outcome(delegation) == outcome


def test_a_cancel_that_names_an_ended_turn_spares_newer_work(story):
    old = story.turn("p/a")
    story.end(old)
    newer = story.request("p/a")
    story.call("Cancel", session="p/a", turn_id=old.turn.id)
    assert story.outcome(newer) == "open"


# Where those rules meet


def test_an_approval_that_a_lost_turn_saw_only_by_asking_again_is_spent(story):
    turn = story.turn("p/a")
    asked = story.confirm(turn, key="ship")
    story.call("Answer", confirmation_id=asked.id, approve=True)
    assert story.confirm(turn, key="ship").outcome == pb.OUTCOME_APPROVED
    story.end(turn, LOST)
    story.advance(1)
    again = story.confirm(story.grants[-1], key="ship")
    assert (again.outcome, again.may_have_run) == (0, True)


def test_a_session_that_replaces_a_stopped_one_starts_clean(story):
    story.call("ReportError", FLEET, session="p/a", error="it acted alone", unowned_activity=True)
    story.call("ArchiveSession", name="p/a")
    session = story.call("CreateSession", name="p/a", agent="bot").session
    assert (session.status, session.first_error) == (pb.SESSION_STATUS_IDLE, "")


def test_a_reply_that_is_discarded_unread_gains_no_error(story):
    id = story.request("p/b", sender="p/a")
    story.end(story.grants[0])
    story.call("ArchiveSession", name="p/a")
    (reply,) = story.call("Wait", message_ids=[id]).replies
    assert (reply.outcome, reply.error) == (pb.OUTCOME_OK, "")

"""Supervisor: holds, budgets, reports, timers and waits."""

import pytest

from tests.simulation.calls import SERVICE, turn_op
from tests.simulation.story import BODY, refusal
from turnwire_api import v1 as pb

YIELDED, FAILED, LOST = pb.TURN_STATE_YIELDED, pb.TURN_STATE_FAILED, pb.TURN_STATE_LOST


def reports(grant):
    return [report.kind for report in grant.reports]


# Holds


def test_a_hold_keeps_work_back_until_its_release(story):
    story.call("PlaceHold", scope={"project": "p"})
    request = story.request("p/a", SERVICE)
    assert story.state(request) == "held"
    story.call("Release", scope={"project": "p"})
    assert story.served("p/a") == [request]


def test_only_a_human_request_from_after_the_hold_passes_it(story):
    turn = story.turn("p/a")
    before = story.request("p/a")
    story.call("PlaceHold", scope={"session": "p/a"})
    after = story.request("p/a")
    story.end(turn)
    assert (story.state(before), story.state(after)) == ("held", "delivered")


def test_a_release_of_one_session_is_an_exception_to_a_wider_hold(story):
    story.call("PlaceHold", scope={"project": "p"})
    requests = [story.request(name, SERVICE) for name in ("p/a", "p/b")]
    story.call("Release", scope={"session": "p/a"})
    assert [story.state(id) for id in requests] == ["delivered", "held"]


def test_a_human_s_cancel_holds_the_session_until_the_next_human_request(story):
    turn = story.turn("p/a")
    story.call("Cancel", session="p/a")
    story.end(turn, pb.TURN_STATE_CANCELLED)
    service = story.request("p/a", SERVICE)
    assert story.state(service) == "held"
    human = story.request("p/a")
    story.end(story.latest("p/a"))
    assert story.served("p/a") == [turn.message.id, human, service]


# Budgets


@pytest.mark.limits(backoff_seconds=2)
def test_the_backoff_doubles_with_each_attempt(story):
    story.request("p/a")
    for attempt, backoff in [(1, 2), (2, 4)]:
        story.end(story.latest("p/a"), LOST)
        story.advance(seconds=backoff - 0.5)
        assert story.latest("p/a").turn.attempt == attempt
        story.advance(seconds=0.5)
        assert story.latest("p/a").turn.attempt == attempt + 1


@pytest.mark.limits(attempts=2)
def test_work_is_given_up_after_its_last_attempt_with_its_first_cause(story):
    request = story.request("p/a")
    for error in ("out of memory", "a later error"):
        story.end(story.latest("p/a"), LOST, error=error)
        story.advance(seconds=1)
    assert story.state(request) == "dead"
    assert story.message(request).error.startswith("out of memory")


@pytest.mark.limits(restart_budget=1, restart_window_seconds=30)
@pytest.mark.parametrize(("pause", "outcome"), [(0, "failed"), (30, "open")])
def test_the_restart_budget_counts_a_session_s_recent_losses(story, pause, outcome):
    story.end(story.turn("p/a"), LOST)
    story.advance(seconds=1)
    story.end(story.latest("p/a"))
    story.advance(seconds=pause)
    second = story.turn("p/a")
    story.end(second, LOST)
    assert story.outcome(second.message.id) == outcome


@pytest.mark.limits(cause_turns=2)
def test_a_loop_of_requests_ends_when_its_cause_has_spent_its_turns(story):
    story.request("p/a")
    for asker, asked in [("p/a", "p/b"), ("p/b", "p/a")]:
        story.request(asked, story.latest(asker))
        story.end(story.latest(asker))
    again = story.turn_call(
        "Send", story.latest("p/a"), to="p/b", kind=pb.KIND_REPLY_REQUIRED, body=BODY
    )
    assert again.metadata["limit"] == "cause_turns"


# Reports and timers


def test_one_summary_comes_when_the_last_child_has_ended(story):
    story.call("Supervise", session="p/a", supervisor="p/b")
    turn = story.turn("p/a")
    story.delegate(turn, "p/one")
    story.delegate(turn, "p/two")
    story.end(story.latest("p/one"))
    assert story.turns("p/b") == []
    story.end(story.latest("p/two"), FAILED)
    assert [report.text for report in story.latest("p/b").reports] == ["1 failed, 1 ok"]


def test_with_cancel_on_failure_one_failed_child_cancels_the_others(story):
    story.call("Supervise", session="p/a", cancel_on_failure=True)
    turn = story.turn("p/a")
    story.delegate(turn, "p/one")
    other = story.delegate(turn, "p/two")
    story.end(story.latest("p/one"), FAILED)
    assert story.outcome(other) == "cancelled"


def test_a_takeover_moves_the_reports_that_are_waiting(story):
    story.delegate(story.turn("p/a"), "p/child")
    story.turn_call("ReportMilestone", story.latest("p/child"), text="half way")
    story.call("Supervise", session="p/a", supervisor="p/b")
    assert reports(story.latest("p/b")) == [pb.REPORT_KIND_MILESTONE]


def test_a_queue_that_nobody_serves_is_reported_once(story):
    story.call("Supervise", session="p/a")
    story.call("CreateSession", name="p/child", parent="p/a", agent="absent")
    story.request("p/child")
    story.advance(seconds=61)
    story.end(story.latest("p/a"))
    story.advance(seconds=120)
    assert [reports(grant) for grant in story.turns("p/a")] == [[pb.REPORT_KIND_STALL]]


def test_ticks_that_wait_for_a_turn_merge_into_one(story):
    turn = story.turn("p/a")
    story.call("SetTimer", session="p/a", name="tick", interval={"seconds": 1})
    for _ in range(3):
        story.advance(seconds=1)
    story.end(turn)
    assert reports(story.latest("p/a")) == [pb.REPORT_KIND_TIMER]


def test_a_timer_survives_a_restart_but_not_a_rollback(story):
    for name in ("p/a", "p/b"):
        story.call("SetTimer", session=name, name="alarm", delay={"seconds": 30})
    story.call("Rollback", name="p/b")
    story.world.restart()
    story.attach()
    story.advance(seconds=31)
    assert (story.triggers("p/a"), story.triggers("p/b")) == (["supervision"], [])


# Waits


def test_an_ask_that_would_close_a_cycle_is_refused_and_sends_nothing(story):
    story.turn_call("Ask", story.turn("p/a"), to="p/b", body=BODY)
    refused = story.turn_call("Ask", story.latest("p/b"), to="p/a", body=BODY)
    assert refused.metadata["cycle"] == "p/b -> p/a -> p/b"
    assert story.session("p/a").queued == 0


def test_a_wait_that_can_still_be_met_is_not_refused(story):
    turn = story.turn("p/a")
    requests = [story.request("p/a", turn), story.request("p/b", turn)]
    assert refusal(story.turn_call("Wait", turn, message_ids=requests)) == "wait_cycle"
    either = story.run(turn_op("Wait", turn, message_ids=requests, count=1))
    story.end(story.latest("p/b"))
    assert [reply.in_reply_to for reply in either.answer.replies] == requests[1:]


def test_a_yield_may_leave_a_live_confirmation_in_its_set(story):
    turn = story.turn("p/a")
    ids = [story.confirm(turn).id, story.request("p/b", turn)]
    story.turn_call("WakeWhen", turn, message_ids=ids)
    assert story.end(turn, YIELDED).turn.state == YIELDED
    story.end(story.grants[1])
    assert story.grants[-1].turn.trigger == pb.TRIGGER_RESULT


def test_a_yield_on_results_that_only_a_live_confirmation_holds_back_wakes(story):
    turn = story.turn("p/a")
    ids = [story.confirm(turn).id, story.request("p/b", turn)]
    story.turn_call("WakeWhen", turn, message_ids=ids)
    story.end(story.grants[1])
    assert story.end(turn, YIELDED).turn.state == YIELDED
    assert story.grants[-1].turn.trigger == pb.TRIGGER_RESULT


def test_a_reply_to_an_unfinished_wait_still_wakes_a_turn_that_yields(story):
    turn = story.turn("p/a")
    ids = [story.request("p/b", turn), story.request("p/box", turn)]
    story.turn_call("Wait", turn, message_ids=ids)
    story.end(story.grants[1])
    story.end(turn, YIELDED)
    assert [result.in_reply_to for result in story.grants[-1].results] == ids[:1]


def test_a_reply_to_a_wait_that_a_restart_cut_off_still_wakes(story):
    turn = story.turn("p/a")
    ids = [story.request("p/b", turn, wake=True), story.request("p/box", turn)]
    wait = story.run(turn_op("Wait", turn, message_ids=ids))
    story.end(story.grants[1])
    story.world.restart()
    story.attach(turn_ids=[turn.turn.id])
    assert wait.done
    story.end(turn)
    assert [result.in_reply_to for result in story.grants[-1].results] == ids[:1]

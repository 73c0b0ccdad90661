"""How work pauses and goes on: alarms, a retry that its handler asks for, and a drain."""

import pytest

from tests.actors.test_deletion import delete
from tests.simulation.calls import FLEET, op
from tests.simulation.story import refusal
from turnwire_actors import Gauges
from turnwire_api import v1 as pb

LOST, YIELDED = pb.TURN_STATE_LOST, pb.TURN_STATE_YIELDED


def why(story):
    return [finding.text for finding in story.call("Explain", name="p/a").findings]


def retry(story, turn, error="rate limited", **after):
    return story.end(turn, LOST, error=error, retry={"after": after} if after else {})


def test_a_sleep_ends_at_the_time_that_it_was_first_given(story):
    alarm = story.alarm(turn := story.turn("p/a"), 8)
    story.advance(5)
    turn = story.hand_back(turn)
    assert story.alarm(turn, 8) == alarm
    wait = story.wait(turn, alarm)
    assert why(story)[-1] == "sleeps for another 3 s, until its alarm nap"
    story.advance(2.9)
    assert not wait.done
    story.advance(0.2)
    assert [reply.outcome for reply in wait.answer.replies] == [pb.OUTCOME_OK]
    assert story.wait(story.hand_back(turn), alarm).done


def test_an_alarm_wakes_a_request_that_yielded_even_after_a_restart(story):
    alarm = story.alarm(turn := story.turn("p/a"), 3600)
    story.end(turn, YIELDED)
    [timer] = story.call("PreviewRecovery", scope={"session": "p/a"}).recovery.timers
    assert (timer.message_id, timer.detail) == (alarm, "the alarm nap")
    story.end(story.turn("p/a"))  # Other requests are served meanwhile.
    story.world.restart()
    story.attach()
    story.advance(3599)
    assert len(story.turns("p/a")) == 2
    story.advance(2)
    wake = story.latest("p/a")
    assert (wake.message.id, [r.in_reply_to for r in wake.results]) == (turn.message.id, [alarm])


def test_an_alarm_of_no_length_still_wakes_the_yield(story):
    story.alarm(turn := story.turn("p/a"), 0)
    story.advance(0)
    story.end(turn, YIELDED)
    assert story.triggers("p/a") == ["request", "result"]


@pytest.mark.parametrize("ending", ["complete", "fail", "cancel", "roll back"])
def test_an_alarm_ends_quietly_with_its_work(story, ending):
    alarm = story.alarm(turn := story.turn("p/a"), 5)
    if ending in ("complete", "fail"):
        story.end(turn, pb.TURN_STATE_FAILED if ending == "fail" else pb.TURN_STATE_COMPLETED)
    elif ending == "cancel":
        story.end(turn, YIELDED)
        story.call("Cancel", session="p/a")
    else:
        story.call("Rollback", name="p/a")
    assert story.outcome(alarm) == "cancelled"
    story.advance(6)
    assert (len(story.turns("p/a")), story.session("p/a").unread) == (1, 0)


def test_a_sleeping_session_can_be_deleted(story):
    story.alarm(turn := story.turn("p/a"), 5)
    story.end(turn, YIELDED)
    assert delete(story, "p/a").deleted == 1
    story.advance(6)


@pytest.mark.limits(cause_turns=2)
def test_polling_with_alarms_uses_none_of_the_cause_s_budget(story):
    turn = story.turn("p/a")
    for number in range(4):
        story.alarm(turn, 1, key=f"poll {number}")
        story.end(turn, YIELDED)
        story.advance(2)
        turn = story.latest("p/a")
    assert story.delegate(turn, "p/kid")


def test_a_bad_alarm_or_retry_is_refused(story):
    turn = story.turn("p/a")
    for answer in (
        story.turn_call("SetAlarm", turn, after={"seconds": 1}),
        story.turn_call("SetAlarm", turn, after={"seconds": -1}, key="k"),
        retry(story, turn, seconds=-1),
        story.end(turn, LOST, retry={}, stopping=True),
        story.end(turn, LOST, retry={"keep_attempt": True}),
    ):
        assert refusal(answer) == "invalid_argument"
    alarm = story.alarm(turn, 5)
    assert refusal(story.call("Reply", FLEET, message_id=alarm)) == "wrong_state"


def test_later_requests_wait_behind_a_retry(story):
    turn, later = story.turn("p/a"), story.request("p/a")
    ended = retry(story, turn, seconds=120).turn
    assert (ended.retried, ended.handed_back, ended.error) == (True, False, "rate limited")
    assert why(story)[0] == "backs off before attempt 2: rate limited (120 s to go)"
    story.world.restart()
    story.attach()
    story.advance(119)
    assert len(story.turns("p/a")) == 1
    story.advance(2)
    story.end(again := story.latest("p/a"))
    assert (again.turn.attempt, again.turn.trigger) == (2, pb.TRIGGER_REQUEST)
    assert story.served("p/a") == [turn.message.id, turn.message.id, later]


@pytest.mark.limits(attempts=4, restart_budget=1, backoff_seconds=2)
def test_retries_back_off_and_use_attempts_but_no_restart_budget(story):
    request = story.request("p/a")
    for count, pause in enumerate((2, 4, 8), 1):
        retry(story, story.latest("p/a"), f"error {count}")
        story.advance(pause - 0.1)
        assert len(story.turns("p/a")) == count
        story.advance(0.2)
    retry(story, story.latest("p/a"))
    assert story.message(request).error == "error 1 (given up after 4 attempts)"
    counts = story.world.engine.stats.counts
    assert (counts["turns_retried"], counts["turns_lost"], counts["restarts"]) == (4, 0, 0)


@pytest.mark.limits(attempts=1)
def test_a_retry_can_keep_its_attempt(story):
    request = story.request("p/a")
    for count in (1, 2, 3):
        wait = {"after": {"seconds": 60}, "keep_attempt": True}
        story.end(story.latest("p/a"), LOST, error=f"quota {count}", retry=wait)
        assert why(story)[0] == f"backs off before attempt 1: quota {count} (60 s to go)"
        story.advance(61)
    assert story.served("p/a") == [request] * 4


@pytest.mark.limits(stall_seconds=4)
def test_a_long_retry_is_no_stall(story):
    story.call("Supervise", session="p/b")
    story.delegate(parent := story.turn("p/b"), "p/kid")
    story.end(parent, YIELDED)
    retry(story, story.latest("p/kid"), seconds=3600)
    story.request("p/kid")
    for _ in range(8):
        story.advance(1)
    events = [event for event in story.events("p") if isinstance(event, pb.Event)]
    assert not any(event.HasField("report") for event in events)


def test_a_cancel_ends_the_wait_behind_a_retry(story):
    turn, later = story.turn("p/a"), story.request("p/a")
    retry(story, turn, seconds=3600)
    story.call("CancelRequest", message_id=turn.message.id)
    assert story.latest("p/a").message.id == later


def test_a_released_continuation_that_retries_still_waits(story):
    story.in_project("p", "SetContinuation", setting={"project": "p", "enabled": False})
    story.hand_back(story.turn("p/a"))
    story.call("Release", scope={"session": "p/a"})
    retry(story, story.latest("p/a"), seconds=5)
    assert len(story.turns("p/a")) == 2
    story.advance(6)
    assert len(story.turns("p/a")) == 3


def test_a_retry_is_not_deferred_when_continuation_is_off(story):
    story.in_project("p", "SetContinuation", setting={"project": "p", "enabled": False})
    story.attach(continues=True)
    retry(story, story.turn("p/a"), seconds=5)
    story.advance(6)
    assert story.triggers("p/a") == ["request", "continuation"]


def test_a_draining_worker_gets_no_new_turn_but_still_hears_of_cancels(story):
    turn = story.turn("p/a")
    story.attach(draining=True, turn_ids=[turn.turn.id])
    waiting = story.request("p/b")
    story.call("CancelRequest", message_id=turn.message.id)
    assert (story.grants, story.cancelled) == ([turn], [turn.turn.id])
    other = story.run(op("Attach", FLEET, agent="bot", worker_id="other"))
    assert other.answer.grant.message.id == waiting


@pytest.mark.limits(attempts=1, restart_budget=1)
def test_a_hand_back_uses_no_attempt_and_counts_as_no_loss(story):
    turn = first = story.turn("p/a")
    for _ in range(3):
        turn = story.hand_back(turn)
    shown = turn.turn
    assert (shown.attempt, shown.trigger) == (1, pb.TRIGGER_CONTINUATION)
    assert story.call("GetTurn", turn_id=first.turn.id).turn.handed_back
    assert not story.session("p/a").first_error
    counts = story.world.engine.stats.counts
    assert (counts["turns_handed_back"], counts["turns_lost"], counts["restarts"]) == (3, 0, 0)


def test_a_grant_that_no_handler_saw_goes_back_as_it_came(story):
    story.in_project("p", "SetContinuation", setting={"project": "p", "enabled": False})
    asked = story.confirm(turn := story.turn("p/a"), key="k")
    story.end(turn, YIELDED)
    story.call("Answer", confirmation_id=asked.id, approve=True)
    again = story.hand_back(story.latest("p/a"), unstarted=True)
    assert story.triggers("p/a") == ["request", "result", "result"]
    assert [result.outcome for result in again.results] == [pb.OUTCOME_APPROVED]
    assert story.confirm(again, key="k").id == asked.id


def test_a_result_that_a_retry_has_waited_for_wakes_no_later_yield(story):
    first = story.delegate(turn := story.turn("p/a"), "p/first", key="k")
    retry(story, turn, seconds=2)
    story.end(story.latest("p/first"))
    story.advance(3)
    turn = story.latest("p/a")
    assert story.delegate(turn, "p/first", key="k") == first
    assert story.wait(turn, first).done
    child = story.delegate(turn, "p/kid")
    story.end(turn, YIELDED)
    assert story.triggers("p/a") == ["request", "request"]
    story.end(story.latest("p/kid"))
    assert [result.in_reply_to for result in story.latest("p/a").results] == [child]


def test_a_wake_that_runs_again_can_yield_on_what_has_ended_meanwhile(story):
    story.alarm(turn := story.turn("p/a"), 1)
    story.end(turn, YIELDED)
    story.advance(2)
    child = story.delegate(wake := story.latest("p/a"), "p/kid", key="k")
    retry(story, wake, seconds=2)
    story.end(story.latest("p/kid"))
    story.advance(3)
    story.delegate(wake := story.latest("p/a"), "p/kid", key="k")
    assert story.end(wake, YIELDED).turn.state == YIELDED
    assert [result.in_reply_to for result in story.latest("p/a").results] == [child]
    assert story.end(story.latest("p/a"), YIELDED).turn.state == pb.TURN_STATE_FAILED


def test_mail_behind_a_retry_is_queued_but_not_due(story):
    def ages():
        story.world.view("p", (gauges := Gauges()).add_project)
        return gauges.oldest_age[pb.LANE_WORK, pb.DELIVERY_STATE_QUEUED], gauges.due_age

    turn = story.turn("p/a")
    story.request("p/a")
    retry(story, turn, seconds=6)
    story.advance(3)
    assert ages() == (pytest.approx(3, abs=0.1), {})
    story.advance(4)
    queued, due = ages()
    assert due == {pb.LANE_WORK: queued} and queued > 6

"""TurnOwner: which turn is due, who may act, and what becomes of a turn that is lost."""

import pytest

from tests.simulation.calls import FLEET, SERVICE
from tests.simulation.story import refusal
from turnwire_api import v1 as pb

YIELDED, FAILED, LOST = pb.TURN_STATE_YIELDED, pb.TURN_STATE_FAILED, pb.TURN_STATE_LOST


# Which turn is due


def test_a_session_has_one_turn_at_a_time(story):
    first, second = story.request("p/a"), story.request("p/a")
    assert story.served("p/a") == [first]
    story.end(story.latest("p/a"))
    assert story.served("p/a") == [first, second]


def test_a_compact_ending_has_no_turn_and_a_repeat_may_ask_for_it(story):
    story.request("p/a")
    grant = story.latest("p/a")
    assert story.end(grant, compact=True) == story.end(grant, compact=True) == pb.EndTurnResponse()
    assert story.end(grant).turn.state == pb.TURN_STATE_COMPLETED


@pytest.mark.limits(human_streak=2)
def test_humans_go_first_but_not_for_ever(story):
    running, service = story.request("p/a", SERVICE), story.request("p/a", SERVICE)
    humans = [story.request("p/a") for _ in range(3)]
    for _ in range(4):
        story.end(story.latest("p/a"))
    assert story.served("p/a") == [running, humans[0], humans[1], service, humans[2]]


def test_an_interrupt_cancels_the_running_turn_and_goes_next(story):
    turn = story.turn("p/a")
    story.request("p/a")
    urgent = story.request("p/a", mode=pb.MODE_INTERRUPT)
    assert story.cancelled == [turn.turn.id]
    story.end(turn, pb.TURN_STATE_CANCELLED)
    assert story.served("p/a") == [turn.message.id, urgent]


def test_a_result_wakes_its_request_ahead_of_new_requests(story):
    turn = story.turn("p/a")
    story.delegate(turn, "p/child")
    story.request("p/a")
    story.end(story.latest("p/child"))
    story.end(turn, YIELDED)
    assert story.triggers("p/a") == ["request", "result"]
    assert story.served("p/a") == [turn.message.id] * 2


def test_a_yield_with_nothing_to_wake_it_fails_its_request(story):
    turn = story.turn("p/a")
    story.end(turn, YIELDED)
    assert story.message(turn.message.id).error.startswith("NOTHING_PENDING")


# Who may act


def test_a_starting_turn_cannot_act_until_it_reports_the_profile(story):
    story.attach(restores=True)
    story.call("CreateSession", name="p/strict", agent="bot", model="large")
    turn = story.turn("p/strict")
    assert refusal(story.turn_call("Admit", turn, model="small")) == "not_admitted"
    assert refusal(story.turn_call("Say", turn, text="hi")) == "not_admitted"
    story.turn_call("Admit", turn, model="large")
    assert not refusal(story.turn_call("Say", turn, text="hi"))


def test_a_slow_turn_lasts_as_long_as_its_lease_is_renewed(story):
    turn = story.turn("p/a")
    for _ in range(5):
        story.advance(seconds=9)
        story.renew(turn)
    story.end(turn)
    assert story.outcome(turn.message.id) == "ok"


def test_a_turn_whose_lease_runs_out_is_fenced_and_retried(story):
    lost = story.turn("p/a")
    story.advance(seconds=11)
    story.attach()
    story.advance(seconds=1)
    retry = story.latest("p/a")
    assert (retry.message.id, retry.turn.attempt) == (lost.message.id, 2)
    assert refusal(story.end(lost)) == "stale_turn"
    assert story.outcome(lost.message.id) == "open"


@pytest.mark.limits(cancel_grace_seconds=3)
def test_a_cancelled_turn_that_does_not_end_is_fenced_after_its_grace(story):
    story.turn("p/a")
    story.call("Cancel", SERVICE, session="p/a")
    following = story.request("p/a")
    story.advance(seconds=2)
    assert story.state(following) == "queued"
    story.advance(seconds=2)
    assert story.state(following) == "delivered"


def test_an_agent_s_own_work_is_deferred_while_another_turn_runs(story):
    turn = story.turn("p/a")
    asked = story.call("RequestTurn", FLEET, session="p/a")
    story.end(turn)
    assert (asked.deferred, story.triggers("p/a")) == (True, ["request"])
    story.call("Release", scope={"session": "p/a"}, item_ids=[asked.item_id])
    assert story.triggers("p/a") == ["request", "self"]


def test_an_agent_that_acts_without_a_turn_is_stopped_and_keeps_its_first_error(story):
    story.call("ReportError", FLEET, session="p/a", error="acted alone", unowned_activity=True)
    story.call("ReportError", FLEET, session="p/a", error="then it crashed")
    request = story.request("p/a")
    assert (story.state(request), story.session("p/a").first_error) == ("held", "acted alone")
    story.call("Release", scope={"session": "p/a"})
    assert story.served("p/a") == [request]


# Retries and continuations


def test_a_failed_turn_is_not_retried(story):
    turn = story.turn("p/a")
    story.end(turn, FAILED)
    story.advance(seconds=60)
    assert (story.outcome(turn.message.id), len(story.turns("p/a"))) == ("failed", 1)


def test_later_requests_do_not_overtake_a_retry(story):
    first, _ = story.request("p/a"), story.request("p/a")
    story.end(story.latest("p/a"), LOST)
    story.advance(seconds=1)
    assert story.served("p/a") == [first, first]


def test_a_worker_that_stops_spends_no_attempt(story):
    story.end(story.turn("p/a"), LOST, stopping=True)
    again = story.latest("p/a").turn
    assert (again.trigger, again.attempt) == (pb.TRIGGER_CONTINUATION, 1)


@pytest.mark.parametrize("stopping", [False, True], ids=["retry", "continuation"])
def test_a_result_still_wakes_a_first_turn_that_runs_again_and_repeats_its_request(story, stopping):
    first = story.turn("p/a")
    delegation = story.delegate(first, "p/child", key="part")
    story.end(story.latest("p/child"))
    story.end(first, LOST, stopping=stopping)
    story.advance(seconds=1)

    again = story.latest("p/a")
    assert again.turn.previous_turn_id == first.turn.id
    assert [result.in_reply_to for result in again.results] == [delegation]
    assert story.delegate(again, "p/child", key="part") == delegation
    story.end(again, YIELDED)

    wake = story.latest("p/a")
    assert wake.turn.trigger == pb.TRIGGER_RESULT
    assert [result.in_reply_to for result in wake.results] == [delegation]


def test_a_retry_that_does_not_ask_again_consumes_the_results_that_it_was_granted(story):
    first = story.turn("p/a")
    story.delegate(first, "p/quick")
    slow = story.delegate(first, "p/slow")
    story.end(story.latest("p/quick"))
    story.end(first, LOST)
    story.advance(seconds=1)
    story.end(story.latest("p/a"), YIELDED)
    story.end(story.latest("p/slow"))
    assert story.triggers("p/a") == ["request", "request", "result"]
    assert [result.in_reply_to for result in story.latest("p/a").results] == [slow]


def test_the_retry_of_a_wake_is_granted_its_results_again(story):
    turn = story.turn("p/a")
    delegation = story.delegate(turn, "p/child")
    story.end(turn, YIELDED)
    story.end(story.latest("p/child"))
    story.end(story.latest("p/a"), LOST)
    story.advance(seconds=1)
    retry = story.latest("p/a")
    assert (retry.turn.attempt, [r.in_reply_to for r in retry.results]) == (2, [delegation])


def test_a_job_whose_worker_is_lost_fails_and_wakes_its_request(story):
    turn = story.turn("p/a")
    job = story.turn_call("StartJob", turn, name="build").message.id
    story.end(turn, YIELDED)
    story.advance(seconds=11)
    story.attach()
    (result,) = story.latest("p/a").results
    assert (result.in_reply_to, result.outcome) == (job, pb.OUTCOME_FAILED)


def test_a_retry_starts_although_the_clock_went_back_after_its_backoff(story):
    story.end(story.turn("p/a"), LOST)
    story.world.hang_up(story.stream)
    story.advance(1)
    story.world.jump(-1)
    story.attach()
    story.advance(1)
    assert story.grants[-1].turn.attempt == 2

"""Durable steps: a finished one never runs again, and each spends the approvals that it gets."""

import pytest

from tests.actors.test_deletion import delete, holding
from tests.simulation.story import refusal
from turnwire_actors import remove_old_steps
from turnwire_api import v1 as pb

LOST, YIELDED = pb.TURN_STATE_LOST, pb.TURN_STATE_YIELDED


def run(story, turn, key, text="done"):
    assert not story.begin_step(turn, key).finished
    story.finish_step(turn, key, text)


def approved(story, turn, step, **fields):
    asked = story.confirm(turn, step=step, **fields)
    story.wait(turn, asked.id)
    story.call("Answer", confirmation_id=asked.id, approve=True)
    return asked


def by_hand_back(story, turn):
    story.hand_back(turn)


def by_retry(story, turn):
    story.end(turn, LOST, retry={"after": {}})


def by_lease(story, turn):
    story.advance(11)
    story.attach()
    story.advance(1)


def by_restart(story, turn):
    story.world.restart()
    story.world.step()
    by_lease(story, turn)


def by_wake(story, turn):
    story.alarm(turn, 1, key=turn.turn.id)
    story.end(turn, YIELDED)
    story.advance(2)


@pytest.fixture(params=[by_hand_back, by_retry, by_lease, by_restart, by_wake])
def interrupt(request, story):
    """Ends a turn, and returns the next one for its request."""

    def next_turn(turn):
        request.param(story, turn)
        later = story.latest(turn.turn.session)
        assert (later.turn.previous_turn_id, later.message.id) == (turn.turn.id, turn.message.id)
        return later

    return next_turn


def test_a_finished_step_gives_its_result_to_every_later_turn(story, interrupt):
    run(story, turn := story.turn("p/a"), "charge", "paid")
    again = story.begin_step(interrupt(turn), "charge")
    assert (again.finished, again.result.text, again.attempt) == (True, "paid", 1)


def test_a_step_that_was_cut_off_runs_again_and_can_tell(story, interrupt):
    first = story.begin_step(turn := story.turn("p/a"), "charge")
    again = story.begin_step(interrupt(turn), "charge")
    assert (first.attempt, again.attempt, again.finished) == (1, 2, False)
    assert again.idempotency_key == first.idempotency_key
    assert refusal(story.finish_step(turn, "charge")) == "stale_turn"


def test_a_step_belongs_to_its_key_and_its_request(story):
    turn = story.turn("p/a")
    steps = [story.begin_step(turn, "one"), story.begin_step(turn, "two")]
    story.finish_step(turn, "one")
    story.end(turn)
    steps += [story.begin_step(story.turn(name), "one") for name in ("p/a", "p/b")]
    assert [(step.finished, step.attempt) for step in steps] == [(False, 1)] * 4
    assert len({step.idempotency_key for step in steps}) == 4


def test_a_key_is_used_once_in_a_turn_but_either_call_may_be_repeated(story):
    turn = story.turn("p/a")
    first = story.begin_step(turn, "charge", request_id="r")
    assert story.begin_step(turn, "charge", request_id="r") == first
    assert refusal(story.begin_step(turn, "charge", request_id="s")) == "request_id_reused"
    story.finish_step(turn, "charge", "first")
    assert not refusal(story.finish_step(turn, "charge", "second"))
    assert refusal(story.begin_step(turn, "charge")) == "request_id_reused"
    assert story.begin_step(story.hand_back(turn), "charge").result.text == "first"


def test_only_a_step_that_is_running_can_finish_or_ask(story):
    story.begin_step(turn := story.turn("p/a"), "earlier")
    run(story, turn := story.hand_back(turn), "over")
    assert refusal(story.finish_step(turn, "earlier")) == "wrong_state"
    for key in ("earlier", "over", "unknown"):
        asked = story.turn_call("RequestConfirmation", turn, prompt="Ship?", step=key)
        assert refusal(asked) == "wrong_state"
    assert refusal(story.begin_step(turn, "")) == "invalid_argument"


@pytest.mark.limits(open_steps=1, request_steps=2, body_bytes=100)
def test_steps_have_limits(story):
    story.begin_step(turn := story.turn("p/a"), "one")
    assert "open_steps" in story.begin_step(turn, "two").message
    assert "body_bytes" in story.finish_step(turn, "one", "x" * 101).message
    story.finish_step(turn, "one")
    run(story, turn, "two")
    assert "request_steps" in story.begin_step(story.hand_back(turn), "three").message


@pytest.mark.parametrize("key", ["", "refund"])
def test_a_step_cut_off_after_its_approval_asks_again_marked(story, interrupt, key):
    story.begin_step(turn := story.turn("p/a"), "refund")
    first = approved(story, turn, "refund", key=key)
    turn = interrupt(turn)
    story.begin_step(turn, "other")
    assert not story.confirm(turn, step="other").may_have_run
    story.begin_step(turn, "refund")
    again = story.confirm(turn, step="refund", key=key)
    assert again.id != first.id
    assert (again.may_have_run, again.outcome) == (True, pb.OUTCOME_UNSPECIFIED)


def test_the_mark_survives_a_change_of_words(story):
    story.begin_step(turn := story.turn("p/a"), "refund")
    approved(story, turn, "refund", key="k", action="refund 5")
    story.begin_step(turn := story.hand_back(turn), "refund")
    assert story.confirm(turn, step="refund", key="k", action="refund 6").may_have_run


def test_a_step_cut_off_before_its_answer_keeps_its_confirmation(story, interrupt):
    story.begin_step(turn := story.turn("p/a"), "refund")
    first = story.confirm(turn, step="refund", key="k")
    story.begin_step(turn := interrupt(turn), "refund")
    story.call("Answer", confirmation_id=first.id, approve=True)
    again = story.confirm(turn, step="refund", key="k")
    assert (again.id, again.outcome, again.may_have_run) == (first.id, pb.OUTCOME_APPROVED, False)


def test_a_finished_step_has_spent_its_approval_and_leaves_no_doubt(story, interrupt):
    story.begin_step(turn := story.turn("p/a"), "first")
    first = approved(story, turn, "first", key="k")
    story.finish_step(turn, "first")
    turn = interrupt(turn)
    assert not any(result.outcome == pb.OUTCOME_APPROVED for result in turn.results)
    second = story.confirm(turn, key="k")
    assert second.id != first.id
    assert (second.outcome, second.may_have_run) == (pb.OUTCOME_UNSPECIFIED, False)


@pytest.mark.parametrize("has_finished", [True, False])
def test_two_steps_of_one_turn_never_share_an_approval(story, has_finished):
    story.begin_step(turn := story.turn("p/a"), "first")
    approved(story, turn, "first", key="k")
    if has_finished:
        story.finish_step(turn, "first")
    story.begin_step(turn, "second")
    assert not story.confirm(turn, step="second", key="k").outcome


def test_entries_name_their_step_and_a_lost_turn_says_which_no_longer_count(story):
    turn = story.turn("p/a")
    for key, parent in ("kept", ""), ("raised", "kept"), ("cut", ""), ("inner", "cut"):
        story.begin_step(turn, key, parent=parent)
    story.question(turn, step="cut")
    said = pb.Pieces(first=1, items=[pb.Piece(text="paid", step="kept")])
    story.finish_step(turn, "kept", output=said)
    story.finish_step(turn, "inner")
    assert "in the step cut" in story.call("Explain", name="p/a").findings[0].text
    story.hand_back(turn)
    _, start, asked, text, end, answer, _ = story.call("GetTranscript", session="p/a").entries
    assert (asked.step, text.step, text.text, answer.step) == ("cut", "kept", "paid", "cut")
    assert (end.turn.state, end.turn.unfinished_steps) == (LOST, ["cut"])
    assert not (start.turn.unfinished_steps or start.turn.handed_back)


def sweep(story):
    story.advance(200)
    story.world.engine.enqueue("p", remove_old_steps)
    for _ in range(10):
        story.world.step()


@pytest.mark.limits(retention_seconds=100)
def test_retention_keeps_steps_for_as_long_as_any_turn_could_want_them(story):
    turn = story.turn("p/a")
    for number in range(40):
        run(story, turn, f"step {number}", "RESULT")
    later = story.request("p/box", turn, wake=True)
    story.end(turn)
    sweep(story)
    story.call("CancelRequest", message_id=later)
    wake = story.latest("p/a")
    assert story.begin_step(wake, "step 7").finished
    story.end(wake)
    sweep(story)
    assert holding(story, "RESULT") == holding(story, "StepGroup") == []


def test_steps_go_with_their_session_and_no_other(story):
    story.call("CreateSession", name="p/a2", agent="bot")
    run(story, kept := story.turn("p/a2"), "charge")
    turn = story.turn("p/a")
    for number in range(300):
        run(story, turn, f"SECRET {number}", "SECRET")
    story.begin_step(turn, "SECRET")
    delete(story, "p/a")
    assert holding(story, "SECRET") == []
    assert len(holding(story, "StepGroup")) == 1
    assert story.begin_step(story.hand_back(kept), "charge").finished


@pytest.mark.parametrize("child_ends", ["in the step", "after the step", "between the turns"])
def test_what_a_finished_step_sent_still_wakes_the_yield_of_a_retry(story, child_ends):
    def at(moment):
        if moment == child_ends:
            story.end(story.latest("p/early"))

    story.begin_step(turn := story.turn("p/a"), "send")
    story.wait(turn, story.delegate(turn, "p/awaited"))
    story.end(story.latest("p/awaited"))
    early = story.delegate(turn, "p/early")
    story.delegate(turn, "p/late")
    at("in the step")
    story.finish_step(turn, "send")
    at("after the step")
    story.end(turn, LOST, retry={"after": {"seconds": 1}})
    at("between the turns")
    story.advance(2)
    again = story.latest("p/a")
    assert story.begin_step(again, "send").finished
    story.end(again, YIELDED)
    assert story.triggers("p/a") == ["request", "request", "result"]
    assert [result.in_reply_to for result in story.latest("p/a").results] == [early]

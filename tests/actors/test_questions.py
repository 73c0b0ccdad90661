"""Questions: who may respond, how long one lives, and that none is taken for a confirmation."""

from dataclasses import replace

import pytest

from tests.actors.test_deletion import carry, delete, holding
from tests.simulation.calls import FLEET, HUMAN
from tests.simulation.story import refusal
from turnwire_actors import Caller, Gauges
from turnwire_api import v1 as pb

SHOP = Caller("@shop", pb.ORIGIN_SERVICE, frozenset({pb.ROLE_SEND}))
OTHER = replace(SHOP, name="@other")


def respond(story, question, bearer=HUMAN, **fields):
    return story.call("Respond", bearer, question_id=question.id, **(fields or {"text": "blue"}))


def listed(story, bearer=HUMAN, **fields):
    return [one.id for one in story.in_project("p", "ListQuestions", bearer, **fields).questions]


def test_a_response_reaches_the_turn_that_waits_and_approves_nothing(story):
    turn = story.turn("p/a")
    question = story.question(turn, options=["red", "blue"])
    wait = story.wait(turn, question.id)
    ended = respond(story, question, option="blue", text="dark", on_behalf_of="Bo").question
    assert (ended.outcome, ended.answered_by, ended.on_behalf_of) == (pb.OUTCOME_OK, "@ann", "Bo")
    [reply] = wait.answer.replies
    assert (reply.outcome, reply.option, reply.body.text) == (pb.OUTCOME_OK, "blue", "dark")


def test_a_response_must_be_what_the_question_calls_for(story):
    turn = story.turn("p/a")
    choice, text = story.question(turn, options=["red", "blue"]), story.question(turn)
    for question, fields in [
        (choice, {"option": "green"}),
        (choice, {"text": "green"}),
        (text, {"option": "red", "text": "red"}),
        (text, {"text": ""}),
    ]:
        assert refusal(respond(story, question, **fields)) == "invalid_argument"
    assert respond(story, choice, text="red").question.option == "red"


def test_only_the_first_response_counts_and_a_repeat_of_it_is_harmless(story):
    question = story.question(story.turn("p/a"))
    first = respond(story, question, text="blue", request_id="r")
    assert respond(story, question, text="blue", request_id="r") == first
    assert refusal(respond(story, question, text="red", request_id="r")) == "request_id_reused"
    assert refusal(respond(story, question, text="red")) == "already_settled"


def test_neither_call_settles_what_belongs_to_the_other(story):
    turn = story.turn("p/a")
    question, confirmation = story.question(turn, key="k"), story.confirm(turn, key="k")
    assert refusal(respond(story, confirmation)) == "message_not_found"
    for name in ("Answer", "GetConfirmation"):
        assert refusal(story.call(name, confirmation_id=question.id)) == "message_not_found"
    assert refusal(story.call("Reply", FLEET, message_id=question.id)) == "permission_denied"
    assert story.outcome(question.id) == story.outcome(confirmation.id) == "open"


def test_a_request_id_cannot_turn_a_confirmation_into_a_question(story):
    turn = story.turn("p/a")
    story.confirm(turn, request_id="r")
    again = story.turn_call("AskQuestion", turn, prompt="Ship?", request_id="r")
    assert refusal(again) == "request_id_reused"


def test_what_shows_confirmations_shows_no_question(story):
    question = story.question(story.turn("p/a"))
    session, snapshot = story.session("p/a"), story.call("Watch", project="p").snapshot
    assert (session.open_confirmations, session.open_questions) == (0, 1)
    assert (list(snapshot.confirmations), list(snapshot.questions)) == ([], [question])
    story.world.view("p", (gauges := Gauges()).add_project)
    assert (gauges.confirmations, gauges.questions) == (0, 1)
    assert not any(n for (kind, _), n in gauges.messages.items() if kind == pb.KIND_CONFIRMATION)
    assert not story.in_project("p", "ListConfirmations").confirmations
    respond(story, question)
    assert not story.in_project("p", "ListConfirmations", settled=True).confirmations
    assert (listed(story), listed(story, settled=True)) == ([], [question.id])
    events = [event for event in story.events("p") if isinstance(event, pb.Event)]
    kinds = {event[1] for event in story.events("p") if isinstance(event, tuple)}
    assert [e.question.outcome for e in events if e.HasField("question")] == [0, pb.OUTCOME_OK]
    assert not any(e.HasField("confirmation") for e in events)
    assert kinds == {pb.KIND_REPLY_REQUIRED, pb.KIND_TERMINAL}
    assert pb.KIND_CONFIRMATION not in {kind for kind, _ in story.world.engine.stats.transitions}


@pytest.mark.parametrize("child", ["p/kid", "q/kid"])
def test_the_token_that_began_the_work_may_respond_from_any_depth(story, child):
    first = story.request("p/a", SHOP)
    story.delegate(story.latest("p/a"), child)
    carry(story)
    story.delegate(story.latest(child), "p/grandchild")
    carry(story)
    question = story.question(story.latest("p/grandchild"))
    assert (question.requester, question.first_message_id) == ("@shop", first)
    assert (listed(story, SHOP), listed(story, OTHER)) == ([question.id], [])
    assert listed(story, message_id=first) == [question.id]
    assert listed(story, message_id="p:m999") == []
    assert refusal(story.call("GetQuestion", OTHER, question_id=question.id)) == "permission_denied"
    assert refusal(respond(story, question, OTHER)) == "permission_denied"
    assert refusal(respond(story, question, replace(SHOP, owner="new"))) == "message_not_found"
    assert respond(story, question, SHOP).question.answered_by == "@shop"


def test_a_token_that_spoke_as_a_session_began_nothing(story):
    story.request("p/a", SHOP, sender="p/box")
    question = story.question(story.latest("p/a"))
    assert refusal(respond(story, question, SHOP)) == "permission_denied"


def test_an_earlier_requester_cannot_respond_for_a_timer_s_work(story):
    story.request("p/a", SHOP)
    story.end(story.latest("p/a"))
    story.call("SetTimer", session="p/a", name="tick", delay={"seconds": 1})
    story.advance(2)
    assert refusal(respond(story, story.question(story.latest("p/a")), SHOP)) == "permission_denied"


def test_a_keyed_question_and_its_response_outlive_turns_and_the_server(story):
    turn = story.turn("p/a")
    question = story.question(turn, key="colour")
    turn = story.hand_back(turn)
    story.world.restart()
    story.attach(turn_ids=[turn.turn.id])
    assert story.question(turn, key="colour").id == question.id
    assert listed(story) == [question.id]
    story.wait(turn, question.id)
    respond(story, question)
    again = story.question(story.hand_back(turn), key="colour")
    assert (again.id, again.outcome, again.text) == (question.id, pb.OUTCOME_OK, "blue")


def test_a_response_wakes_the_request_that_yielded_on_it(story):
    turn = story.turn("p/a")
    question = story.question(turn, key="colour")
    story.end(turn, pb.TURN_STATE_YIELDED)
    [finding] = story.call("Explain", name="p/a").findings
    assert finding.remedy == f"turnwire respond {question.id}"
    respond(story, question)
    assert [result.body.text for result in story.latest("p/a").results] == ["blue"]


def test_a_question_ends_with_its_deadline_its_turn_or_its_request(story):
    turn = story.turn("p/a")
    timed, live = story.question(turn, deadline={"seconds": 2}), story.question(turn)
    keyed = story.question(turn, key="k")
    story.advance(3)
    turn = story.hand_back(turn)
    assert [story.outcome(one.id) for one in (timed, live, keyed)] == [
        *("expired", "withdrawn", "open")
    ]
    story.end(turn)
    assert (story.outcome(keyed.id), story.session("p/a").open_questions) == ("withdrawn", 0)


@pytest.mark.limits(open_questions=1, open_confirmations=1)
def test_questions_have_a_limit_of_their_own(story):
    turn = story.turn("p/a")
    assert story.question(turn).id
    assert story.confirm(turn).id
    assert "open_questions" in story.turn_call("AskQuestion", turn, prompt="More?").message


def test_the_transcript_has_the_question_as_asked_and_then_its_answer(story):
    question = story.question(story.turn("p/a"), options=["red", "blue"])
    respond(story, question)
    *_, asked, answer = story.call("GetTranscript", session="p/a").entries
    assert (asked.kind, asked.text, asked.question) == (pb.ENTRY_KIND_QUESTION, "Which?", question)
    assert (answer.answer.id, answer.answer.option) == (question.id, "blue")


def test_a_question_goes_with_its_session(story):
    asked = story.turn_call("AskQuestion", story.turn("p/a"), prompt="SECRET", options=["SECRET"])
    respond(story, asked.question, text="SECRET")
    delete(story, "p/a")
    assert (holding(story, "SECRET"), listed(story, settled=True)) == ([], [])
    assert "SECRET" not in repr(story.events("p"))

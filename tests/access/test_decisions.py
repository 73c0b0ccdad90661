"""Who answered a confirmation, what they said, and where that can be read afterwards."""

import itertools

import pytest

from tests.access.bearer import outcome, start_turn
from turnwire_api import v1 as pb

NUMBERS = itertools.count()


class Asker:
    def __init__(self, operator):
        self.operator, self.project = operator, f"p{next(NUMBERS)}"
        self.session = f"{self.project}/bot"
        self.grant = start_turn(operator, operator, self.session)
        self.turn = operator.holding(self.grant.turn_token)

    def ask(self, prompt="May I?", **fields):
        return self.turn.call("RequestConfirmation", prompt=prompt, **fields).confirmation

    def answer(self, asked, **fields):
        return self.operator.call("Answer", confirmation_id=asked.id, **fields).confirmation

    def list(self, **fields):
        return self.operator.call("ListConfirmations", project=self.project, **fields)

    def ids(self, **fields):
        return [one.id for one in self.list(**fields).confirmations]

    def entries(self):
        """Those after the request and the turn's beginning."""
        return self.operator.call("GetTranscript", session=self.session).entries[2:]


@pytest.fixture
def bot(operator):
    return Asker(operator)


def test_an_ended_confirmation_has_its_request_and_its_whole_answer(operator, bot):
    asked = bot.ask(options=["once", "always"])
    assert asked.message_id == bot.grant.turn.message_id
    assert not asked.HasField("answered_at")
    ended = bot.answer(asked, approve=True, text="Fine.", option="once", on_behalf_of="ada")
    assert (ended.text, ended.option) == ("Fine.", "once")
    assert (ended.answered_by, ended.on_behalf_of) == ("@operator", "ada")
    assert ended.answered_at.ToNanoseconds() >= asked.asked_at.ToNanoseconds()
    assert operator.call("GetConfirmation", confirmation_id=asked.id).confirmation == ended
    assert list(bot.list(settled=True).confirmations) == [ended]


def test_only_the_same_answer_repeats_under_its_request_id(bot):
    asked = bot.ask(options=["once", "always"])
    given = {"approve": True, "option": "once", "on_behalf_of": "ada", "request_id": "1"}
    assert bot.answer(asked, **given) == bot.answer(asked, **given)
    # As in 0.1.0, a repeat with other words succeeds, and the first ones stand.
    assert bot.answer(asked, **given | {"option": "always", "text": "x"}) == bot.answer(
        asked, **given
    )
    for change in ({"approve": False}, {"on_behalf_of": ""}):
        assert outcome(bot.answer, asked, **given | change) == "REQUEST_ID_REUSED"
    assert [entry.kind for entry in bot.entries()].count(pb.ENTRY_KIND_ANSWER) == 1


def test_a_bad_name_answers_nothing(bot):
    asked = bot.ask()
    assert outcome(bot.answer, asked, on_behalf_of="a" * 1000) == "LIMIT_EXCEEDED"
    assert outcome(bot.answer, asked, on_behalf_of="a\nb") == "INVALID_ARGUMENT"
    assert bot.ids() == [asked.id]


def test_ended_ones_are_listed_in_the_order_of_their_ends(operator, bot):
    a, b, c, still_open = (bot.ask() for _ in range(4))
    ended = [bot.answer(one) for one in (c, a, b)]
    first = bot.list(settled=True, page_size=2)
    assert [one.id for one in first.confirmations] == [c.id, a.id]
    rest = bot.list(settled=True, page_size=2, page_token=first.next_page_token)
    assert ([one.id for one in rest.confirmations], rest.next_page_token) == ([b.id], "")
    assert bot.ids(settled=True, since=ended[1].answered_at) == [a.id, b.id]
    later = bot.ask()
    assert (bot.ids(), bot.ids(since=later.asked_at)) == ([still_open.id, later.id], [later.id])
    operator.call("CreateSession", name=f"{bot.project}/other")
    assert bot.ids(settled=True, under=f"{bot.project}/other") == []
    assert len(bot.ids(settled=True, under=bot.session)) == 3
    assert outcome(bot.list, settled=True, page_token=f"{bot.project}:nan/1") == "INVALID_ARGUMENT"


def test_those_of_a_deleted_session_are_gone(operator, bot):
    asked = bot.answer(bot.ask(), text="private")
    operator.call("DeleteSession", name=bot.session)
    for _ in ("while its name is free", "when the name is used again"):
        assert bot.ids(settled=True) == []
        for name in ("GetConfirmation", "Answer"):
            assert outcome(operator.call, name, confirmation_id=asked.id) == "MESSAGE_NOT_FOUND"
        operator.call("CreateSession", name=bot.session)


ENDINGS = {
    "approved": lambda bot, asked: bot.answer(asked, approve=True),
    "denied": lambda bot, asked: bot.answer(asked),
    "expired": lambda bot, asked: bot.operator.call("Wait", message_ids=[asked.id]),
    "withdrawn with its turn": lambda bot, _: bot.turn.call("EndTurn", state=pb.TURN_STATE_FAILED),
    "withdrawn by a cancel": lambda bot, _: bot.operator.call("Cancel", session=bot.session),
    "withdrawn by a rollback": lambda bot, _: bot.operator.call("Rollback", name=bot.session),
    "withdrawn by archiving": lambda bot, _: bot.operator.call("ArchiveSession", name=bot.session),
}


@pytest.mark.parametrize("way", ENDINGS)
def test_every_end_is_one_entry_and_is_listed(bot, way):
    asked = bot.ask(deadline={"nanos": 1000} if way == "expired" else None)
    ENDINGS[way](bot, asked)
    [opened] = [entry for entry in bot.entries() if entry.HasField("confirmation")]
    [ended] = [entry for entry in bot.entries() if entry.HasField("answer")]
    asked.ClearField("deadline")  # An entry never changes, and a step of the clock moves this.
    assert opened.confirmation == asked
    expected = pb.Outcome.Value(f"OUTCOME_{way.split()[0].upper()}")
    assert (ended.answer.id, ended.answer.outcome) == (asked.id, expected)
    assert {(one.turn_id, one.message_id) for one in (opened, ended)} == {
        (bot.grant.turn.id, bot.grant.turn.message_id)
    }
    [listed] = bot.list(settled=True).confirmations
    assert (listed.outcome, listed.HasField("answered_at")) == (expected, True)


def test_one_that_is_replaced_ends_before_the_next_opens(bot):
    bot.ask("This?", key="k")
    bot.ask("That?", key="k")
    found = [entry.WhichOneof("detail") for entry in bot.entries()]
    assert found == ["confirmation", "answer", "confirmation"]


def test_carried_output_comes_first_and_once_and_a_refusal_stores_none(bot):
    def output(*texts):
        return {"first": 1, "items": [{"text": text} for text in texts]}

    asked = bot.ask(request_id="1", output=output("a"))
    assert bot.ask(request_id="1", output=output("a", "b")).id == asked.id
    refused = outcome(bot.ask, "Other?", request_id="1", output=output("a", "b", "c"))
    assert refused == "REQUEST_ID_REUSED"
    assert outcome(bot.ask, output={"items": [{"text": "d"}]}) == "INVALID_ARGUMENT"
    assert [entry.text for entry in bot.entries()] == ["a", "May I?", "b"]

"""Who sent a message, and who approved, come from the token."""

import pytest

from tests.access.bearer import ROLES, mail, outcome, start_turn
from turnwire_api import v1 as pb


@pytest.fixture(scope="module")
def grant(operator):
    operator.call("CreateSession", name="box")
    return start_turn(operator, operator, "default/bot")


def stamp(caller, **fields):
    message = caller.call("Send", **mail("box", **fields)).message
    return message.sender, message.origin


def test_sender_and_origin_come_from_the_token(operator, grant):
    service, human = operator.mint("ci"), operator.mint("ada", origin=pb.ORIGIN_HUMAN)
    assert stamp(service) == ("@ci", pb.ORIGIN_SERVICE)
    assert stamp(human) == ("@ada", pb.ORIGIN_HUMAN)
    assert stamp(human, sender="bot") == ("default/bot", pb.ORIGIN_PEER)
    assert stamp(human, turn_token=grant.turn_token) == ("default/bot", pb.ORIGIN_PEER)


@pytest.mark.parametrize("sender", ["@operator", "@turnwire", "nobody", "bot@far"])
def test_a_sender_must_be_a_session_here(operator, grant, sender):
    assert outcome(stamp, operator, sender=sender) in ("INVALID_ARGUMENT", "SESSION_NOT_FOUND")
    batch = operator.call("BatchSend", to=["box"], texts=["a"], senders=[sender])
    assert list(batch.refusals) == [0]


def test_a_turn_speaks_only_as_its_session(operator, grant):
    turn = operator.holding(grant.turn_token)
    assert outcome(stamp, turn, sender="box") == "PERMISSION_DENIED"
    batch = turn.call("BatchSend", to=["box"], texts=["a"], senders=["box"])
    assert batch.refusals[0].reason == "PERMISSION_DENIED"


def test_a_link_cannot_pass_for_a_local_sender_or_a_human(operator):
    link = operator.mint("link", [], link="far")
    operator.call("CreateSession", name="lobby")
    parcels = [
        {"message": mail("default/lobby", id=f"x:m{n}", sender=sender, origin=pb.ORIGIN_HUMAN)}
        for n, sender in enumerate(["@operator", "default/bot"], start=1)
    ]
    link.call("Forward", project="default", source_project="default", parcels=parcels)
    assert [(m.sender, m.origin) for m in operator.call("Peek", session="lobby").messages] == [
        ("@operator@far", pb.ORIGIN_SERVICE),
        ("default/bot@far", pb.ORIGIN_PEER),
    ]


def test_nothing_but_an_approver_settles_a_confirmation(operator, grant):
    turn = operator.holding(grant.turn_token)
    id = turn.call("RequestConfirmation", prompt="Ship?").confirmation.id
    others = operator.mint("others", set(ROLES) - {"approve"}, origin=pb.ORIGIN_HUMAN)
    link = operator.mint("other-link", [], link="other")
    yes = {"confirmation_id": id, "approve": True}
    for caller in (turn, others, link):
        assert outcome(caller.call, "Answer", **yes) == "PERMISSION_DENIED"
    assert outcome(others.call, "Reply", message_id=id) == "PERMISSION_DENIED"
    assert others.call("Acknowledge", message_ids=[id]).refusals
    others.call("Send", **mail("bot", "approved", pb.KIND_TERMINAL, task=id))
    reply = mail("default/bot", kind=pb.KIND_TERMINAL, id="x:m9", sender="x/a", in_reply_to=id)
    parcels = [{"message": {**reply, "outcome": pb.OUTCOME_APPROVED}}]
    assert link.call("Forward", project="default", source_project="x", parcels=parcels).refusals
    assert not operator.call("GetConfirmation", confirmation_id=id).confirmation.outcome

    answered = operator.mint("approver", ["approve"]).call("Answer", **yes).confirmation
    assert (answered.outcome, answered.answered_by) == (pb.OUTCOME_APPROVED, "@approver")


def test_another_token_cannot_pass_for_a_worker(operator, grant):
    asked = {"worker_id": grant.turn.worker_id, "ids": [grant.turn.id]}
    assert operator.mint("rival").call("RenewLeases", **asked).stale_ids == [grant.turn.id]
    assert operator.call("RenewLeases", **asked).stale_ids == []


def test_a_turns_token_ends_with_the_turn(operator, grant):
    brief = start_turn(operator, operator, "default/brief")
    operator.call("EndTurn", turn_token=brief.turn_token, state=pb.TURN_STATE_COMPLETED)
    for token in (brief.turn_token, brief.session_token):
        turn = operator.holding(token)
        assert outcome(stamp, turn) == "STALE_TURN"
        assert outcome(turn.call, "GetMessage", message_id=brief.message.id) == "STALE_TURN"
        assert outcome(turn.call, "ListSessions") == "STALE_TURN"

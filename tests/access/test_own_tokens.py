"""An own token reaches what it began, and cannot tell the rest from what does not exist."""

import contextlib
import itertools
from types import SimpleNamespace

import pytest

from tests.access.bearer import EXCHANGED, METHODS, Refused, mail, operator_of, outcome, start_turn
from turnwire.testing import LocalServer
from turnwire_api import v1 as pb

NUMBERS = itertools.count()
ASK = pb.KIND_REPLY_REQUIRED
OWN_ROLES = ("read", "send", "approve")


def guest_of(operator, name=None):
    return operator.mint(name or f"guest-{next(NUMBERS)}", OWN_ROLES, own=True)


def begin(operator, caller):
    """A session of the caller's, whose turn serves its request and has asked for a confirmation."""
    session = f"default/room-{next(NUMBERS):04}"
    grant = start_turn(caller, operator, session)
    turn = operator.holding(grant.turn_token)
    turn.call("Say", text="hello")
    return SimpleNamespace(
        session=session,
        request=grant.turn.message_id,
        turn=grant.turn.id,
        as_turn=turn,
        confirmation=turn.call("RequestConfirmation", prompt="May I?").confirmation.id,
        question=turn.call("AskQuestion", prompt="Which?").question.id,
    )


def batch(*names, **fields):
    return {"to": names, "texts": ["hello"] * len(names), **fields}


# Each call that an own token may make about a session, a message or a turn.
ABOUT = {
    "Send": lambda it: mail(it.session),
    "Ask": lambda it: {"request": mail(it.session, kind=ASK, deadline={"nanos": 1000})},
    "Wait": lambda it: {"message_ids": [it.request]},
    "Withdraw": lambda it: {"message_id": it.request},
    "CancelRequest": lambda it: {"message_id": it.request, "tree": True},
    "GetMessage": lambda it: {"message_id": it.request},
    "Answer": lambda it: {"confirmation_id": it.confirmation},
    "GetConfirmation": lambda it: {"confirmation_id": it.confirmation},
    "Respond": lambda it: {"question_id": it.question, "text": "that"},
    "GetQuestion": lambda it: {"question_id": it.question},
    "Cancel": lambda it: {"session": it.session, "turn_id": it.turn},
    "GetTurn": lambda it: {"turn_id": it.turn},
    "GetSession": lambda it: {"name": it.session},
    "WaitUntilSettled": lambda it: {"name": it.session},
    "GetTranscript": lambda it: {"session": it.session},
    "FollowTranscript": lambda it: {"session": it.session},
    "StreamReply": lambda it: {"message_id": it.request},
    "GetUsage": lambda it: {"session": it.session},
    "GetState": lambda it: {"session": it.session},
    "ListRequests": lambda it: {"session": it.session},
}
OTHERS = (
    "BatchSend",
    "CreateSession",
    "ListSessions",
    "ListConfirmations",
    "ListQuestions",
    "GetServer",
)


def ways(names):
    return [*(("call", n) for n in names), *(("exchange", n) for n in names if n in EXCHANGED)]


def refusal(call, name, /, **fields):
    with pytest.raises(Refused) as refused:
        call(name, **fields)
    return str(refused.value)


@pytest.fixture
def guest(operator):
    return guest_of(operator)


@pytest.fixture(scope="module")
def strangers(operator):
    return [begin(operator, operator), begin(operator, guest_of(operator))]


@pytest.mark.parametrize(("way", "name"), ways(sorted({*METHODS} - {*ABOUT, *OTHERS, "Exchange"})))
def test_every_other_call_is_denied(guest, way, name):
    assert outcome(getattr(guest, way), name) == "PERMISSION_DENIED"


@pytest.mark.parametrize(("way", "name"), ways(ABOUT))
def test_a_call_reaches_what_the_token_began(operator, guest, way, name):
    mine = begin(operator, guest)
    if name == "Wait":
        mine.as_turn.call("EndTurn", state=pb.TURN_STATE_COMPLETED)
    if name == "Withdraw":
        mine.request = guest.call("Send", **mail(mine.session, kind=ASK)).message.id
    assert outcome(getattr(guest, way), name, **ABOUT[name](mine)) == "OK"


@pytest.mark.parametrize(("way", "name"), ways(ABOUT))
def test_what_is_anothers_is_refused_just_as_what_does_not_exist(guest, strangers, way, name):
    nothing = SimpleNamespace(
        session="default/room-000x",
        request="default:m999998",
        confirmation="default:m999999",
        question="default:m999997",
        turn="default:t999999",
    )
    missing = refusal(getattr(guest, way), name, **ABOUT[name](nothing))
    assert missing.partition(":")[0].endswith("NOT_FOUND")
    assert missing.count("room-") <= 1
    for theirs in strangers:
        told = refusal(getattr(guest, way), name, **ABOUT[name](theirs))
        for part, spelling in vars(nothing).items():
            told = told.replace(getattr(theirs, part), spelling)
        assert told == missing


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("Send", lambda it: mail(it.session, sender=it.session)),
        ("Send", lambda it: mail(it.session, turn_token=it.as_turn.token)),
        ("Ask", lambda it: {"request": mail(it.session, kind=ASK, sender=it.session)}),
        ("Send", lambda it: mail(it.session, kind=ASK, mode=pb.MODE_STEER, deliver_at={})),
        ("CreateSession", lambda it: {"name": "child", "parent": it.session}),
        ("GetSession", lambda it: {"name": it.session, "include_recovery": True}),
        ("ListConfirmations", lambda it: {"under": it.session}),
        ("ListQuestions", lambda it: {"under": it.session}),
        ("Cancel", lambda it: {"session": it.session}),
        ("GetTranscript", lambda it: {"session": it.session, "tree": True}),
        ("FollowTranscript", lambda it: {"session": it.session, "tree": True}),
        ("GetUsage", lambda it: {"session": it.session, "tree": True}),
    ],
)
def test_it_cannot_speak_as_a_session_or_reach_a_whole_tree(operator, guest, name, fields):
    assert outcome(guest.call, name, **fields(begin(operator, guest))) == "PERMISSION_DENIED"


@pytest.mark.parametrize("way", ["call", "exchange"])
def test_a_batch_reaches_only_its_own_sessions(operator, guest, way):
    mine, theirs, room = (f"default/{name}-{way}" for name in ("mine", "theirs", "all"))
    guest.call("CreateSession", name=mine)
    operator.call("CreateSession", name=theirs)
    operator.call("UpdateRoom", name=room, add=[mine, theirs])
    send = getattr(guest, way)
    with contextlib.closing(
        operator.stream("Receive", sessions=[mine, theirs], receiver_id=way)
    ) as feed:
        next(feed)  # Small mail for a receiver that is ready takes a shorter way.
        assert len(send("BatchSend", **batch(*[theirs] * 20)).refusals) == 20
        names = (mine, theirs, room, "other/box", "default/box@far", mine)
        refusals = send("BatchSend", **batch(*names, senders=[""] * 5 + [mine])).refusals
        assert {index: one.reason for index, one in refusals.items()} == {
            **dict.fromkeys((1, 2, 3, 4), "SESSION_NOT_FOUND"),
            5: "PERMISSION_DENIED",
        }
        [delivered] = next(feed).messages
    assert guest.call("GetMessage", message_id=delivered.id).message.to == mine
    for name in (room, "default/box@far"):
        assert outcome(send, "Send", **mail(name)) == "SESSION_NOT_FOUND"


def test_it_cannot_take_over_anothers_name_or_learn_its_profile(operator, guest):
    for name in ("taken", "shelved"):
        operator.call("CreateSession", name=name, agent="secret-agent")
    operator.call("ArchiveSession", name="shelved")
    for name, agent in itertools.product(("taken", "shelved"), ("secret-agent", "other")):
        told = refusal(guest.call, "CreateSession", name=name, agent=agent)
        assert told.startswith("SESSION_EXISTS")
        assert "secret" not in told
    assert [outcome(guest.call, "CreateSession", name="twice") for _ in "12"] == ["OK", "OK"]


def test_listings_and_their_page_tokens_name_nothing_of_others(operator, guest, strangers):
    first, theirs, second = (begin(operator, caller) for caller in (guest, operator, guest))
    begin(operator, operator)
    for one in (first, theirs):
        one.as_turn.call("RequestConfirmation", prompt="Again?")
        operator.call("Answer", confirmation_id=one.confirmation)

    def listed(name, field, **fields):
        found, token = [], ""
        for _ in range(1000):
            page = guest.call(name, page_size=1, page_token=token, **fields)
            found, token = [*found, *getattr(page, field)], page.next_page_token
            assert "room-" not in token.replace(first.session, "").replace(second.session, "")
            if not token:
                return found
        raise AssertionError("the listing does not end")

    sessions = [first.session, second.session]
    assert [one.name for one in listed("ListSessions", "sessions")] == sessions
    assert [one.id for one in listed("ListRequests", "requests")] == [first.request, second.request]
    assert sorted(one.session for one in listed("ListConfirmations", "confirmations")) == sessions
    assert [one.id for one in listed("ListQuestions", "questions")] == [
        first.question,
        second.question,
    ]
    settled = listed("ListConfirmations", "confirmations", settled=True)
    assert [one.id for one in settled] == [first.confirmation]


def test_it_may_interrupt_its_own_request(operator, guest):
    mine = begin(operator, guest)
    sent = guest.call("Send", **mail(mine.session, kind=ASK, mode=pb.MODE_INTERRUPT)).message
    assert sent.interruption.message_id == mine.request


def test_anothers_request_in_its_session_is_not_its_own(operator, guest):
    guest.call("CreateSession", name="shared", agent="default-shared")
    grant = start_turn(operator, operator, "default/shared", "private")
    turn = operator.holding(grant.turn_token)
    turn.call("Say", text="private")
    asked = turn.call("RequestConfirmation", prompt="private").confirmation
    assert outcome(guest.call, "Answer", confirmation_id=asked.id) == "MESSAGE_NOT_FOUND"
    assert outcome(guest.call, "Cancel", session="shared", turn_id=grant.turn.id) == "NOT_FOUND"
    for mode in (pb.MODE_STEER, pb.MODE_INTERRUPT):
        sent = mail("shared", kind=ASK, mode=mode)
        assert outcome(guest.call, "Send", **sent) == "PERMISSION_DENIED"
    mine = guest.call("Send", **mail("shared", kind=ASK)).message.id
    turn.call("EndTurn", state=pb.TURN_STATE_COMPLETED, body={"text": "private"})
    reply = operator.call("GetMessage", message_id=grant.turn.message_id).message.reply_id
    assert outcome(guest.call, "GetMessage", message_id=reply) == "MESSAGE_NOT_FOUND"
    assert outcome(guest.call, "Wait", message_ids=[mine, reply]) == "MESSAGE_NOT_FOUND"
    for name in ("GetTranscript", "FollowTranscript"):
        assert {one.message_id for one in guest.call(name, session="shared").entries} == {mine}


def test_a_follow_passes_over_the_live_output_of_anothers_request(operator, guest):
    guest.call("CreateSession", name="live", agent="default-live")
    theirs = operator.holding(start_turn(operator, operator, "default/live").turn_token)
    responses = guest.stream("FollowTranscript", session="live")
    assert not next(responses).entries
    theirs.call("Say", text="private")
    operator.call("Send", **mail("live", "private"))
    guest.call("Send", **mail("live", "mine", ASK))
    assert next(entry.text for response in responses for entry in response.entries) == "mine"


@pytest.mark.parametrize(("was_own", "is_own"), [(True, True), (False, True), (True, False)])
def test_a_new_token_of_the_same_name_inherits_nothing(operator, was_own, is_own):
    name = f"heir-{next(NUMBERS)}"

    def work(caller, box):
        caller.call("CreateSession", name=box)
        sends = [caller.call("Send", **mail(box, request_id="1")).message.id for _ in "12"]
        for _ in "12":
            assert not caller.call("BatchSend", **batch(box, request_id="2")).refusals
        assert len(set(sends)) == 1
        assert len(operator.call("Peek", session=box).messages) == 2
        asked = begin(operator, caller).confirmation
        caller.call("Answer", confirmation_id=asked, request_id="3")
        return sends[0]

    old = work(operator.mint(name, OWN_ROLES, own=was_own), f"{name}-old")
    operator.call("RevokeToken", name=name)
    heir = operator.mint(name, OWN_ROLES, own=is_own)
    if is_own:
        assert outcome(heir.call, "GetSession", name=f"{name}-old") == "SESSION_NOT_FOUND"
        assert not heir.call("ListSessions").sessions
    refused = "MESSAGE_NOT_FOUND" if is_own else "PERMISSION_DENIED"
    assert outcome(heir.call, "Withdraw", message_id=old) == refused
    assert work(heir, f"{name}-new") != old


def test_a_retried_send_revives_nothing_after_its_session_is_deleted(operator, guest):
    guest.call("CreateSession", name="brief")
    sent = mail("brief", kind=ASK, request_id="once")
    first = guest.call("Send", **sent).message.id
    operator.call("DeleteSession", name="brief")
    operator.call("CreateSession", name="brief")
    assert guest.call("Send", **sent).message.id == first
    assert outcome(guest.call, "Send", **mail("brief")) == "SESSION_NOT_FOUND"
    assert not operator.call("Peek", session="brief").messages


def test_the_end_of_a_follow_suggests_no_other_session(operator, guest, strangers):
    mine = begin(operator, guest)
    entries = guest.stream("FollowTranscript", session=mine.session)
    next(entries)
    operator.call("DeleteSession", name=mine.session)
    with pytest.raises(Refused, match="SESSION_NOT_FOUND") as refused:
        list(entries)
    assert "room-" not in str(refused.value).replace(mine.session, "")


def test_its_dead_letter_is_still_its_own_when_an_operator_resends_it():
    with LocalServer(attempts=1, lease_seconds=0.2) as server, operator_of(server) as operator:
        guest = guest_of(operator)
        guest.call("CreateSession", name="box")
        dead = guest.call("Send", **mail("box", kind=ASK)).message.id
        with contextlib.closing(
            operator.stream("Receive", sessions=["box"], receiver_id="r")
        ) as it:
            next(it)
            guest.call("Wait", message_ids=[dead])
        assert outcome(guest.call, "Resend", message_id=dead) == "PERMISSION_DENIED"
        again = operator.call("Resend", message_id=dead).message.id
        assert outcome(guest.call, "GetMessage", message_id=again) == "OK"


def test_what_it_owns_outlives_a_restart(tmp_path):
    with LocalServer(data=tmp_path) as server, operator_of(server) as operator:
        guest, other = guest_of(operator), guest_of(operator)
        guest.call("CreateSession", name="box")
        sent = guest.call("Send", **mail("box", request_id="1")).message.id
    with LocalServer(data=tmp_path) as server, operator_of(server) as operator:
        guest, other = operator.holding(guest.token), operator.holding(other.token)
        assert guest.call("Send", **mail("box", request_id="1")).message.id == sent
        assert outcome(guest.call, "GetSession", name="box") == "OK"
        assert outcome(guest.call, "GetMessage", message_id=sent) == "OK"
        assert outcome(other.call, "GetMessage", message_id=sent) == "MESSAGE_NOT_FOUND"


@pytest.mark.parametrize("fields", [{"roles": ["work"]}, {"roles": ["operate"]}, {"link": "far"}])
def test_it_is_never_a_worker_an_operator_or_a_link(operator, fields):
    fields = {"roles": [], **fields}
    assert outcome(operator.mint, "bad", own=True, **fields) == "INVALID_ARGUMENT"


def test_its_roles_still_limit_it(operator):
    plain = operator.mint("by-default", [], own=True)
    mine = begin(operator, plain)
    assert outcome(plain.call, "Answer", confirmation_id=mine.confirmation) == "PERMISSION_DENIED"
    assert "history" in plain.call("GetServer").features

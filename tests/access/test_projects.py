"""A token for one project, and its turns, can neither see nor change another."""

from types import SimpleNamespace

import pytest

from tests.access.bearer import EXCHANGED, METHODS, Refused, mail, outcome, start_turn
from turnwire_api import v1 as pb

HIDDEN = "classified"
"""In the other project's bodies and in names that no request spells."""
BOT, BOX, ROOM = "theirs/bot", "theirs/box", "theirs/room"
REQUEST = pb.KIND_REPLY_REQUIRED
PROJECTS = ("theirs", "mine")
NOT_ABOUT_A_PROJECT = {
    *("Exchange", "RequestConfirmation", "Admit", "EndTurn", "Boundary", "OpenInbox", "Say"),
    *("StartJob", "ReportMilestone", "GetServer", "ListTokens", "ListLinks", "GetCluster"),
    *("Record", "AskQuestion", "SetAlarm", "BeginStep", "FinishStep"),
}


@pytest.fixture(scope="module")
def world(operator):
    grant = start_turn(operator, operator, BOT, HIDDEN)
    for name in (BOX, f"theirs/{HIDDEN}", "mine/box"):
        operator.call("CreateSession", name=name)
    operator.call("UpdateRoom", name=ROOM, add=[BOX, HIDDEN])
    operator.call("PlaceHold", scope={"session": BOT}, reason=HIDDEN)
    operator.call("SetContinuation", setting={"project": "theirs", "enabled": False})
    operator.call("SetPolicy", policy={"agent": "a", "project": "theirs", "attempts": 2})
    operator.mint("their-token", projects=["theirs"])
    asked = operator.call("RequestConfirmation", turn_token=grant.turn_token, prompt=HIDDEN)
    question = operator.call("AskQuestion", turn_token=grant.turn_token, prompt=HIDDEN).question
    mine = operator.mint("mine", projects=["mine"], origin=pb.ORIGIN_HUMAN)
    return SimpleNamespace(
        token=mine,
        turn=mine.holding(start_turn(mine, mine, "mine/bot").turn_token),
        link=operator.mint("link", [], link="far", projects=["mine"]),
        their_turn=grant.turn.id,
        confirmation=asked.confirmation.id,
        question=question.id,
        request=operator.call("Send", **mail(BOX, HIDDEN, REQUEST)).message.id,
        held=operator.call("Send", **mail(BOT, HIDDEN, REQUEST, sender=BOX)).message.id,
        own=mine.call("Send", **mail("mine/box", kind=REQUEST)).message.id,
    )


def attempts(w):
    scopes = [{"scope": scope} for scope in ({"session": BOT}, {"project": "theirs"})]
    everything = {"scope": {"all": True}}
    items = [{"scope": s, "item_ids": [w.held]} for s in ({"project": "mine"}, {"all": True})]
    sends = [
        mail(BOX, kind=REQUEST),
        mail("theirs/classifie", kind=REQUEST),
        mail(BOX, kind=REQUEST, sender="mine/bot"),
        mail("theirs/classifie", kind=REQUEST, sender="mine/bot"),
        mail("mine/box", kind=REQUEST, sender=BOX),
    ]
    by_id = [{"message_id": w.request}]
    waits = [{"message_ids": [w.request]}, {"message_ids": [w.own, w.request], "count": 1}]
    far = {"project": "theirs", "requests": [{"message_id": w.request, "sender": BOX}]}
    parcel = {"message": {"id": "x:m1", **mail(BOX, sender="x/a")}}
    return {
        "Send": [*sends, mail(ROOM)],
        "Ask": [{"request": send} for send in sends],
        "BatchSend": [
            {"to": [BOX], "texts": ["a"]},
            {"to": ["mine/box", BOX, "theirs/classifie"], "texts": ["a", "b", "c"]},
            {"to": ["mine/box", "mine/box"], "texts": ["a", "b"], "senders": ["mine/bot", BOX]},
            {"to": ["!", ROOM], "texts": ["a", "b"]},
        ],
        "Wait": waits,
        "WakeWhen": waits,
        "Receive": [{"sessions": s, "receiver_id": "r"} for s in ([BOX], ["mine/box", BOX])],
        "Acknowledge": [{"message_ids": ids} for ids in ([w.request], [w.own, w.request])],
        "UpdateDeliveries": [{"return_ids": [w.request]}, {"project": "theirs", "close": True}],
        "Reply": by_id,
        "Withdraw": by_id,
        "GetMessage": by_id,
        "Resend": by_id,
        "Peek": [{"session": BOX}],
        "ConsumeInbox": [{"session": BOX}],
        "ListDeadLetters": [{"project": "theirs"}],
        "Answer": [{"confirmation_id": w.confirmation, "approve": True}],
        "GetConfirmation": [{"confirmation_id": w.confirmation}],
        "ListConfirmations": [{"project": "theirs"}, {"under": BOT}],
        "Respond": [{"question_id": w.question, "text": "a"}],
        "GetQuestion": [{"question_id": w.question}],
        "ListQuestions": [{"project": "theirs"}, {"under": BOT}],
        "Attach": [{"agent": "theirs-bot", "worker_id": "w", "projects": ["theirs"]}],
        "RenewLeases": [{"worker_id": "theirs-bot", "ids": [w.their_turn]}],
        "Delegate": [{"agent": "a", "name": "theirs/child", "body": {"text": "a"}}],
        "RequestTurn": [{"session": BOT}],
        "ReportError": [{"session": BOT, "error": "e", "unowned_activity": True}],
        "Cancel": [{"session": BOT}, {"session": "mine/bot", "turn_id": w.their_turn}],
        "GetTurn": [{"turn_id": w.their_turn}],
        "CreateSession": [
            {"name": "theirs/new"},
            {"name": "theirs/new", "parent": "mine/bot"},
            {"name": "mine/new", "parent": BOT},
            {"name": "mine/new", "parent": "theirs/classifie"},
        ],
        "GetSession": [{"name": BOT, "include_recovery": True}, {"name": "theirs/classifie"}],
        "ListSessions": [{"project": "theirs"}, {"page_token": f"mine:{BOT}"}],
        "ArchiveSession": [{"name": BOT}],
        "Rollback": [{"name": BOT}, {"name": "mine/bot", "turn_id": w.their_turn}],
        "Explain": [{"name": BOT}],
        "WaitUntilSettled": [{"name": BOX}],
        "Supervise": [
            {"session": BOT, "supervisor": "mine/bot"},
            {"session": "mine/bot", "supervisor": BOT},
        ],
        "SetTimer": [{"session": BOT, "name": "t", "delay": {"seconds": 1}}],
        "UpdateRoom": [{"name": ROOM, "add": ["mine/box"]}, {"name": "mine/room", "add": [BOX]}],
        "GetRoom": [{"name": ROOM}],
        "Watch": [{"project": "theirs"}, {"session": BOT, "project": "mine", "after": 0}],
        "CancelRequest": by_id,
        "UpdateSession": [{"name": BOT, "model": "other"}],
        "DeleteSession": [{"name": BOT, "tree": True}, {"name": "theirs/classifie"}],
        "GetTranscript": [{"session": BOT}],
        "FollowTranscript": [{"session": BOT}],
        "StreamReply": by_id,
        "GetUsage": [{"session": BOT}],
        "GetState": [{"session": BOT}],
        "ListRequests": [
            {"project": "theirs"},
            {"session": BOX},
        ],
        "PreviewRecovery": scopes,
        "GetHoldStatus": scopes,
        "PlaceHold": [*scopes, everything],
        "Release": [*scopes, everything, *items],
        "Discard": [*scopes, everything, *items],
        "SetContinuation": [{"setting": s} for s in ({"project": "theirs"}, {"agent": "a"}, {})],
        "SetPolicy": [{"policy": {"agent": "a", "project": p}} for p in ("theirs", "")],
        "SetSubscription": [
            {"subscription": {"mailbox": mailbox, "events": ["TOPIC_SETTLED"]}}
            for mailbox in (BOX, "mine/box")
        ],
        "ListSubscriptions": [{}],
        "ListPolicies": [{"project": "theirs"}],
        "ListContinuation": [{"project": "theirs"}],
        "ListProgress": [{"project": "theirs"}],
        "CreateToken": [{"token": {"name": "t", "roles": ["ROLE_READ"], "projects": ["theirs"]}}],
        "RevokeToken": [{"name": "their-token"}],
        "Backup": [{}],
        "Forward": [{"project": p, "source_project": "x", "parcels": [parcel]} for p in PROJECTS],
        "Probe": [far],
        "Inspect": [far],
    }


def their_state(operator):
    """Every change is an event, but for rooms and settings."""
    return (
        operator.call("Watch", project="theirs").events[0].sequence,
        operator.call("GetRoom", name=ROOM),
        operator.call("ListContinuation"),
        operator.call("ListPolicies"),
        operator.call("ListTokens"),
    )


@pytest.mark.parametrize("name", sorted(METHODS.keys() - NOT_ABOUT_A_PROJECT))
def test_no_method_reaches_another_project(operator, world, name):
    before = their_state(operator)
    for fields in attempts(world)[name]:
        for caller in (world.token, world.turn, world.link):
            for call in (caller.call, caller.exchange)[: 1 + (name in EXCHANGED)]:
                try:
                    shown = call(name, **fields)
                except Refused as refused:
                    shown = refused
                    assert refused.reason not in ("INTERNAL", "DEADLINE_EXCEEDED"), fields
                else:
                    refusals = getattr(shown, "refusals", None) or getattr(shown, "stale_ids", None)
                    assert refusals, (fields, shown)
                assert HIDDEN not in str(shown)
    assert their_state(operator) == before


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("ListSessions", {}),
        ("ListSessions", {"page_token": "t:"}),
        ("ListConfirmations", {}),
        ("ListRequests", {}),
        ("ListContinuation", {}),
        ("ListPolicies", {}),
        ("ListTokens", {}),
        ("GetServer", {}),
        ("GetCluster", {}),
        ("GetHoldStatus", {"scope": {"all": True}}),
        ("PreviewRecovery", {"scope": {"all": True}}),
    ],
)
def test_a_listing_leaves_out_other_projects(operator, world, name, fields):
    assert "theirs" in str(operator.call(name, **fields))
    assert "theirs" not in str(world.token.call(name, **fields))


def test_a_misspelling_gets_suggestions_only_from_a_covered_project(operator, world):
    with pytest.raises(Refused, match=HIDDEN):
        operator.call("Send", **mail("theirs/classifie"))
    assert outcome(world.token.call, "Send", **mail("theirs/classifie")) == "PERMISSION_DENIED"


def test_a_worker_is_granted_no_turn_of_another_project(operator, world):
    for name in ("theirs/shared", "mine/shared"):
        operator.call("CreateSession", name=name, agent="shared")
        operator.call("Send", **mail(name, kind=REQUEST))
    events = world.token.stream("Attach", agent="shared", worker_id="w")
    grant = next(event.grant for event in events if event.HasField("grant"))
    assert grant.turn.session == "mine/shared"
    assert operator.call("GetSession", name="theirs/shared").session.turns_started == 0

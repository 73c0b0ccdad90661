"""Every method against every kind of caller."""

import re
from pathlib import Path

import pytest

from tests.access.bearer import EXCHANGED, METHODS, ROLES, outcome, request_type, start_turn

RULES = {
    "Send": "send turn",
    "BatchSend": "send turn",
    "Ask": "send turn",
    "Wait": "read send turn",
    "Receive": "work",
    "Acknowledge": "work",
    "UpdateDeliveries": "work",
    "Reply": "work",
    "Withdraw": "send operate turn",
    "GetMessage": "read turn",
    "Peek": "read",
    "ConsumeInbox": "operate",
    "ListDeadLetters": "read",
    "Resend": "operate",
    "RequestConfirmation": "turn",
    "Answer": "approve",
    "GetConfirmation": "read approve turn",
    "ListConfirmations": "read approve",
    "AskQuestion": "turn",
    "Respond": "approve send",
    "GetQuestion": "read approve send turn",
    "ListQuestions": "read approve send",
    "Attach": "work",
    "RenewLeases": "work",
    "Admit": "turn",
    "EndTurn": "turn",
    "Boundary": "turn",
    "OpenInbox": "turn",
    "Say": "turn",
    "Delegate": "turn",
    "StartJob": "turn",
    "SetAlarm": "turn",
    "BeginStep": "turn",
    "FinishStep": "turn",
    "WakeWhen": "turn",
    "ReportMilestone": "turn",
    "RequestTurn": "work",
    "ReportError": "work",
    "Cancel": "send operate turn",
    "GetTurn": "read",
    "CreateSession": "send work operate",
    "GetSession": "read turn",
    "ListSessions": "read turn",
    "ArchiveSession": "operate",
    "Rollback": "operate",
    "Explain": "read",
    "WaitUntilSettled": "read",
    "Supervise": "operate turn",
    "SetTimer": "operate turn",
    "UpdateRoom": "send operate",
    "GetRoom": "read",
    "Watch": "read",
    "CancelRequest": "send operate turn",
    "Record": "turn",
    "UpdateSession": "operate",
    "DeleteSession": "operate",
    "GetTranscript": "read",
    "FollowTranscript": "read",
    "StreamReply": "read send",
    "GetUsage": "read",
    "GetState": "read",
    "ListRequests": "read",
    "PreviewRecovery": "read",
    "PlaceHold": "operate",
    "GetHoldStatus": "read",
    "Release": "operate",
    "Discard": "operate",
    "SetSubscription": "operate",
    "ListSubscriptions": "operate",
    "SetPolicy": "operate",
    "ListPolicies": "read operate",
    "SetContinuation": "operate",
    "ListContinuation": "read",
    "GetServer": "read send work approve operate turn",
    "CreateToken": "operate",
    "ListTokens": "operate",
    "RevokeToken": "operate",
    "Backup": "operate",
    "ListLinks": "read",
    "ListProgress": "read operate",
    "GetCluster": "read",
    "Forward": "link",
    "Probe": "link",
    "Inspect": "link",
}
STRANGERS = ("no token", "unknown", "revoked", "altered turn")


@pytest.fixture(scope="module")
def callers(operator):
    callers = {role: operator.mint(role, [role]) for role in ROLES}
    grant = start_turn(operator, operator, "default/bot")
    callers |= {
        "turn": operator.holding(grant.turn_token),
        "session": operator.holding(grant.session_token),
        "link": operator.mint("link", [], link="far"),
        "no token": operator.holding(None),
        "unknown": operator.holding("tw_unknown"),
        "revoked": operator.mint("revoked"),
        "altered turn": operator.holding(grant.turn_token[:28] + grant.session_token[28:]),
    }
    operator.call("RevokeToken", name="revoked")
    return callers


def verdict(call, name, **fields):
    """The requests are empty, so one that is let in may still be refused for that."""
    found = outcome(call, name, **fields)
    assert found not in ("INTERNAL", "UNIMPLEMENTED", "UNKNOWN", "DEADLINE_EXCEEDED")
    return found if found in ("UNAUTHENTICATED", "PERMISSION_DENIED") else "let in"


def expected(name, caller):
    if caller in STRANGERS:
        return "UNAUTHENTICATED"
    allowed = caller.replace("session", "turn") in RULES[name].split()
    return "let in" if allowed else "PERMISSION_DENIED"


def test_every_method_has_a_rule():
    assert {*RULES, "Exchange"} == set(METHODS)
    assert set(EXCHANGED) <= set(RULES)


@pytest.mark.parametrize(
    ("way", "name"), [*(("call", n) for n in RULES), *(("exchange", n) for n in EXCHANGED)]
)
def test_a_method_lets_in_only_those_that_its_rule_names(callers, way, name):
    found = {who: verdict(getattr(caller, way), name) for who, caller in callers.items()}
    assert found == {who: expected(name, who) for who in callers}


@pytest.mark.parametrize(
    "name", [n for n in RULES if "turn_token" in request_type(n).DESCRIPTOR.fields_by_name]
)
def test_a_turn_token_in_a_request_is_checked_like_any_other(callers, name):
    real, altered = callers["turn"].token, callers["altered turn"].token
    assert verdict(callers["work"].call, name, turn_token=real) == "let in"
    assert verdict(callers["work"].call, name, turn_token=altered) == "UNAUTHENTICATED"
    assert verdict(callers["no token"].call, name, turn_token=real) == "UNAUTHENTICATED"
    assert verdict(callers["link"].call, name, turn_token=real) == "PERMISSION_DENIED"


def test_the_manual_gives_the_same_rules():
    page = (Path(__file__).parents[2] / "docs/access.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \|.*\| (`[A-Z].*) \|$", page, re.MULTILINE)
    shown = {(who, name) for who, names in rows for name in re.findall(r"`(\w+)`", names)}
    assert shown == {(who, name) for name, rule in RULES.items() for who in rule.split()}

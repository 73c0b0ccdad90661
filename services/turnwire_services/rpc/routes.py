"""Every call: who may make it, which project it goes to, its lane, and what runs."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from operator import attrgetter
from typing import Any

from turnwire_actors import (
    Caller,
    Refusal,
    arrivals,
    ask,
    cancelling,
    check_name,
    confirmation_service,
    invalid,
    list_links,
    mail_service,
    parse_id,
    probes,
    recovery_service,
    resolve,
    send,
    session_service,
    snapshot,
    tells,
    turn_service,
    wait_until_settled,
    wake_when,
)
from turnwire_api import internal
from turnwire_api import v1 as pb
from turnwire_services.engine.call import ATTACH, Command, Shape

Locate = Callable[[Any, Caller], str]

# Who may call. TURN is a turn's own token; LINK is a linked server's.
READ, SEND, WORK = pb.ROLE_READ, pb.ROLE_SEND, pb.ROLE_WORK
APPROVE, OPERATE = pb.ROLE_APPROVE, pb.ROLE_OPERATE
TURN, LINK = "turn", "link"
ANYONE = (READ, SEND, WORK, APPROVE, OPERATE, TURN)


@dataclass(frozen=True, slots=True)
class Route:
    name: str
    allowed: frozenset[int | str]
    command: Command | None
    """What one project does. Calls that span projects are in `spanning`, and may use this."""
    locate: Locate | None
    lane: pb.Lane


def by_session(field: str) -> Locate:
    get = attrgetter(field)

    def locate(request: Any, caller: Caller) -> str:
        return resolve(get(request), caller.home, field).project

    return locate


def by_id(field: str) -> Locate:
    get = attrgetter(field)
    return lambda request, caller: parse_id(get(request))[0] or caller.home


def by_first_id(request: Any, caller: Caller) -> str:
    return (parse_id(request.message_ids[0])[0] if request.message_ids else "") or caller.home


def by_project(request: Any, caller: Caller) -> str:
    return check_name(request.project, "project") if request.project else caller.home


def by_turn(request: Any, caller: Caller) -> str:
    return caller.home


def by_scope(request: Any, caller: Caller) -> str:
    scope = request.scope
    if scope.session:
        return resolve(scope.session, caller.home).project
    if not scope.project:
        raise invalid("scope", "is required: give a session, a project, or all")
    return check_name(scope.project, "project")


def _by_send(request: pb.SendRequest, caller: Caller) -> str:
    """Mail from a session starts in the session's project, and leaves by its outbox."""
    if request.sender:
        return resolve(request.sender, caller.home, "sender").project
    to = resolve(request.to, caller.home, "to")
    return caller.home if to.link else to.project


def _by_batch(request: pb.BatchSendRequest, caller: Caller) -> str:
    """The first address that is one decides, so that a bad one is refused alone."""
    for to, sender in zip_longest(request.to, request.senders, fillvalue=""):
        with suppress(Refusal):
            return _by_send(pb.SendRequest(to=to, sender=sender), caller)
    return caller.home


def _by_cancel(request: pb.CancelRequest, caller: Caller) -> str:
    to = resolve(request.session, caller.home)
    return caller.home if to.link else to.project


def _by_mailboxes(request: pb.ReceiveRequest, caller: Caller) -> str:
    names = request.sessions
    return resolve(names[0], caller.home, "sessions").project if names else caller.home


def _by_deliveries(request: pb.UpdateDeliveriesRequest, caller: Caller) -> str:
    ids = request.renew_ids or request.return_ids
    return (parse_id(ids[0])[0] if ids else "") or by_project(request, caller)


def _by_watch(request: pb.WatchRequest, caller: Caller) -> str:
    return _session(request, caller) if request.session else by_project(request, caller)


_session, _name, _message = by_session("session"), by_session("name"), by_id("message_id")
_question = by_id("confirmation_id")
_R, _W, _WAIT, _STREAM = Shape.READ, Shape.WRITE, Shape.WAIT, Shape.STREAM

_TABLE: list[tuple[str, tuple[int | str, ...], Callable[..., Any] | None, Shape, Locate | None]] = [
    # Mail
    ("Send", (SEND, TURN), send, _W, _by_send),
    ("BatchSend", (SEND, TURN), tells.batch_send, _W, _by_batch),
    ("Ask", (SEND, TURN), ask, _WAIT, lambda r, caller: _by_send(r.request, caller)),
    ("Wait", (READ, SEND, TURN), mail_service.wait, _WAIT, by_first_id),
    ("Receive", (WORK,), mail_service.receive, _STREAM, _by_mailboxes),
    ("Acknowledge", (WORK,), mail_service.acknowledge, _W, by_first_id),
    ("UpdateDeliveries", (WORK,), mail_service.update_deliveries, _W, _by_deliveries),
    ("Reply", (WORK,), mail_service.reply, _W, _message),
    ("Withdraw", (SEND, OPERATE, TURN), mail_service.withdraw, _W, _message),
    ("GetMessage", (READ, TURN), mail_service.get_message, _R, _message),
    ("Peek", (READ,), mail_service.peek, _R, _session),
    ("ConsumeInbox", (OPERATE,), mail_service.consume_inbox, _W, _session),
    ("ListDeadLetters", (READ,), mail_service.list_dead_letters, _R, by_project),
    ("Resend", (OPERATE,), mail_service.resend, _W, _message),
    # Confirmations
    ("RequestConfirmation", (TURN,), confirmation_service.request_confirmation, _W, by_turn),
    ("Answer", (APPROVE,), confirmation_service.answer, _W, _question),
    ("GetConfirmation", (READ, APPROVE, TURN), confirmation_service.get_confirmation, _R, _question),
    ("ListConfirmations", (READ, APPROVE), confirmation_service.list_confirmations, _R, None),
    # Turns
    ("Attach", (WORK,), None, _STREAM, None),
    ("RenewLeases", (WORK,), turn_service.renew_leases, _W, None),
    ("Admit", (TURN,), turn_service.admit, _W, by_turn),
    ("EndTurn", (TURN,), turn_service.end_turn, _W, by_turn),
    ("Boundary", (TURN,), turn_service.boundary, _W, by_turn),
    ("OpenInbox", (TURN,), turn_service.open_inbox, _W, by_turn),
    ("Say", (TURN,), turn_service.say, _W, by_turn),
    ("Delegate", (TURN,), turn_service.delegate, _W, by_turn),
    ("StartJob", (TURN,), turn_service.start_job, _W, by_turn),
    ("WakeWhen", (TURN,), wake_when, _W, by_turn),
    ("ReportMilestone", (TURN,), turn_service.report_milestone, _W, by_turn),
    ("RequestTurn", (WORK,), turn_service.request_turn, _W, _session),
    ("ReportError", (WORK,), turn_service.report_error, _W, _session),
    ("Cancel", (SEND, OPERATE, TURN), cancelling.cancel, _W, _by_cancel),
    ("GetTurn", (READ,), turn_service.get_turn, _R, by_id("turn_id")),
    # Sessions
    ("CreateSession", (SEND, WORK, OPERATE), session_service.create_session, _W, _name),
    ("GetSession", (READ, TURN), session_service.get_session, _R, _name),
    ("ListSessions", (READ, TURN), session_service.list_sessions, _R, None),
    ("ArchiveSession", (OPERATE,), session_service.archive_session, _W, _name),
    ("Rollback", (OPERATE,), session_service.rollback, _W, _name),
    ("Explain", (READ,), session_service.explain, _R, _name),
    ("WaitUntilSettled", (READ,), wait_until_settled, _WAIT, _name),
    ("Supervise", (OPERATE, TURN), session_service.supervise, _W, _session),
    ("SetTimer", (OPERATE, TURN), session_service.set_timer, _W, _session),
    ("UpdateRoom", (SEND, OPERATE), session_service.update_room, _W, _name),
    ("GetRoom", (READ,), session_service.get_room, _R, _name),
    ("Watch", (READ,), snapshot, _R, _by_watch),
    # Recovery
    ("PreviewRecovery", (READ,), recovery_service.preview_recovery, _R, by_scope),
    ("PlaceHold", (OPERATE,), recovery_service.place_hold, _W, by_scope),
    ("GetHoldStatus", (READ,), recovery_service.get_hold_status, _R, by_scope),
    ("Release", (OPERATE,), recovery_service.release, _W, by_scope),
    ("Discard", (OPERATE,), recovery_service.discard, _W, by_scope),
    ("SetContinuation", (OPERATE,), recovery_service.set_continuation, _W, None),
    ("ListContinuation", (READ,), recovery_service.list_continuation, _R, None),
    # Operations
    ("GetServer", ANYONE, None, _R, None),
    ("CreateToken", (OPERATE,), None, _W, None),
    ("ListTokens", (OPERATE,), None, _R, None),
    ("RevokeToken", (OPERATE,), None, _W, None),
    ("Backup", (OPERATE,), None, _R, None),
    ("ListLinks", (READ,), list_links, _R, None),
    ("GetCluster", (READ,), None, _R, None),
    # Links
    ("Forward", (LINK,), arrivals.forward, _W, by_project),
    ("Probe", (LINK,), probes.probe, _R, by_project),
    ("Inspect", (LINK,), probes.inspect, _R, by_project),
    # The server's own
    ("Adopt", (), session_service.adopt, _W, None),
    ("CreateChild", (), session_service.create_child, _W, None),
    ("BreakWait", (), probes.break_wait, _W, None),
    ("Touch", (), lambda project, caller, request: internal.Done(), _W, None),
]  # fmt: skip

_WORK_LANE = {"Ask", "Delegate", "RequestTurn", "Resend", "CreateSession", "CreateChild", "Adopt"}
_AMBIENT_LANE = {"BatchSend", "Say", "ReportMilestone", "UpdateRoom"}


def _lane(name: str) -> pb.Lane:
    """A Send's lane, and a Forward's, depends on what it carries."""
    if name in _WORK_LANE:
        return pb.LANE_WORK
    return pb.LANE_AMBIENT if name in _AMBIENT_LANE else pb.LANE_RESPONSE


ROUTES = {
    name: Route(
        name,
        frozenset(allowed),
        ATTACH if name == "Attach" else Command(name, run, shape) if run else None,
        locate,
        _lane(name),
    )
    for name, allowed, run, shape, locate in _TABLE
}

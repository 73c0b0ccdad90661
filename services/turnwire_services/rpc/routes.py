"""Every call: who may make it, which project it goes to, its lane, its cost, and what runs."""

import uuid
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
    deleting,
    durable_service,
    following,
    guarded,
    history_service,
    inspections,
    invalid,
    list_links,
    list_progress,
    mail_service,
    output_service,
    parse_id,
    policy_service,
    probes,
    question_service,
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
from turnwire_services.engine.call import ATTACH, Command, Cost, Shape
from turnwire_services.engine.tails import TAIL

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
    lane: pb.Lane | Callable[[Any], pb.Lane]
    """Reads have a queue of their own, and use their lane only between nodes."""
    cost: Cost
    request_id: Callable[[Any], str] | None = None
    """Gives the id to look up ahead, with the others of its batch."""
    carrier: Callable[[Any], Any] | None = None
    """Gives the part of the request that has the turn's token, if that is not the whole."""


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


def _lane_of_parcels(request: pb.ForwardRequest) -> pb.Lane:
    for parcel in request.parcels:
        if parcel.message.kind == pb.KIND_REPLY_REQUIRED:
            return pb.LANE_WORK
        if parcel.HasField("cancel") or parcel.message.in_reply_to:
            return pb.LANE_RESPONSE
    return pb.LANE_AMBIENT


def _lane_of_send(request: pb.SendRequest) -> pb.Lane:
    return pb.LANE_WORK if request.kind == pb.KIND_REPLY_REQUIRED else pb.LANE_AMBIENT


def _id_of_ask(asked: pb.AskRequest) -> str:
    """An Ask is run again if its project is reloaded while it waits, and must not send twice."""
    if not (request_id := asked.request.request_id):
        request_id = asked.request.request_id = uuid.uuid4().hex
    return request_id


def _route(
    name: str,
    allowed: tuple[int | str, ...],
    shape: Shape,
    lane: pb.Lane | Callable[[Any], pb.Lane],
    cost: Cost,
    locate: Locate | None,
    run: Callable[..., Any] | None,
    *,
    request_id: Callable[[Any], str] | None = None,
    carrier: Callable[[Any], Any] | None = None,
    **traits: Any,
) -> Route:
    command = Command(name, guarded(name, run), shape, cost, **traits) if run else None
    return Route(name, frozenset(allowed), command, locate, lane, cost, request_id, carrier)


_session, _name, _message = by_session("session"), by_session("name"), by_id("message_id")
_confirmation, _question = by_id("confirmation_id"), by_id("question_id")
READS, WRITES, WAITS, STREAMS = Shape.READ, Shape.WRITE, Shape.WAIT, Shape.STREAM
RESPONSE, WORK_LANE, AMBIENT = pb.LANE_RESPONSE, pb.LANE_WORK, pb.LANE_AMBIENT
ONE, PAGE, TREE, PROJECT = Cost.ONE, Cost.PAGE, Cost.TREE, Cost.PROJECT

_TABLE = [
    # Mail
    _route("Send", (SEND, TURN), WRITES, _lane_of_send, PAGE,
           _by_send, send, request_id=attrgetter("request_id")),
    _route("BatchSend", (SEND, TURN), WRITES, AMBIENT, PAGE,
           _by_batch, tells.batch_send, weigh=lambda request: len(request.to)),
    _route("Ask", (SEND, TURN), WAITS, WORK_LANE, ONE,
           lambda r, caller: _by_send(r.request, caller), ask,
           request_id=_id_of_ask, carrier=attrgetter("request")),
    _route("Wait", (READ, SEND, TURN), WAITS, RESPONSE, PAGE, by_first_id, mail_service.wait),
    _route("Receive", (WORK,), STREAMS, RESPONSE, PAGE,
           _by_mailboxes, mail_service.receive, bulky=True, routine=True),
    _route("Acknowledge", (WORK,), WRITES, RESPONSE, PAGE,
           by_first_id, mail_service.acknowledge, routine=True),
    _route("UpdateDeliveries", (WORK,), WRITES, RESPONSE, PAGE,
           _by_deliveries, mail_service.update_deliveries, routine=True,
           renews=lambda request: not request.return_ids),
    _route("Reply", (WORK,), WRITES, RESPONSE, ONE, _message, mail_service.reply),
    _route("Withdraw", (SEND, OPERATE, TURN), WRITES, RESPONSE, PAGE,
           _message, mail_service.withdraw),
    _route("CancelRequest", (SEND, OPERATE, TURN), WRITES, RESPONSE, TREE,
           _message, cancelling.cancel_request),
    _route("GetMessage", (READ, TURN), READS, WORK_LANE, ONE, _message, mail_service.get_message),
    _route("Peek", (READ,), READS, WORK_LANE, PAGE, _session, mail_service.peek),
    _route("ConsumeInbox", (OPERATE,), WRITES, RESPONSE, PAGE,
           _session, mail_service.consume_inbox),
    _route("ListDeadLetters", (READ,), READS, WORK_LANE, PAGE,
           by_project, mail_service.list_dead_letters),
    _route("Resend", (OPERATE,), WRITES, WORK_LANE, ONE, _message, mail_service.resend),
    # Confirmations
    _route("RequestConfirmation", (TURN,), WRITES, RESPONSE, ONE,
           by_turn, confirmation_service.request_confirmation),
    _route("Answer", (APPROVE,), WRITES, RESPONSE, ONE, _confirmation, confirmation_service.answer),
    _route("GetConfirmation", (READ, APPROVE, TURN), READS, WORK_LANE, ONE,
           _confirmation, confirmation_service.get_confirmation),
    _route("ListConfirmations", (READ, APPROVE), READS, WORK_LANE, PAGE,
           None, confirmation_service.list_confirmations),
    # Questions
    _route("AskQuestion", (TURN,), WRITES, RESPONSE, ONE, by_turn, question_service.ask_question),
    _route("Respond", (APPROVE, SEND), WRITES, RESPONSE, ONE, _question, question_service.respond),
    _route("GetQuestion", (READ, APPROVE, SEND, TURN), READS, WORK_LANE, ONE,
           _question, question_service.get_question),
    _route("ListQuestions", (READ, APPROVE, SEND), READS, WORK_LANE, PAGE,
           None, question_service.list_questions),
    # Turns
    Route("Attach", frozenset((WORK,)), ATTACH, None, RESPONSE, PAGE),
    _route("RenewLeases", (WORK,), WRITES, RESPONSE, PAGE, None, turn_service.renew_leases,
           renews=lambda request: True, routine=True),
    _route("Admit", (TURN,), WRITES, RESPONSE, ONE, by_turn, turn_service.admit),
    _route("EndTurn", (TURN,), WRITES, RESPONSE, ONE,
           by_turn, turn_service.end_turn, deferrable=True),
    _route("Boundary", (TURN,), WRITES, RESPONSE, PAGE, by_turn, turn_service.boundary),
    _route("OpenInbox", (TURN,), WRITES, RESPONSE, PAGE, by_turn, turn_service.open_inbox),
    _route("Say", (TURN,), WRITES, AMBIENT, ONE, by_turn, output_service.say),
    _route("Record", (TURN,), WRITES, AMBIENT, PAGE, by_turn, output_service.record),
    _route("Delegate", (TURN,), WRITES, WORK_LANE, ONE, by_turn, turn_service.delegate),
    _route("StartJob", (TURN,), WRITES, RESPONSE, ONE, by_turn, turn_service.start_job),
    _route("SetAlarm", (TURN,), WRITES, RESPONSE, ONE, by_turn, durable_service.set_alarm),
    _route("BeginStep", (TURN,), WRITES, RESPONSE, ONE, by_turn, durable_service.begin_step),
    _route("FinishStep", (TURN,), WRITES, RESPONSE, ONE, by_turn, durable_service.finish_step),
    _route("WakeWhen", (TURN,), WRITES, RESPONSE, PAGE, by_turn, wake_when),
    _route("ReportMilestone", (TURN,), WRITES, AMBIENT, ONE,
           by_turn, turn_service.report_milestone),
    _route("RequestTurn", (WORK,), WRITES, WORK_LANE, ONE, _session, turn_service.request_turn),
    _route("ReportError", (WORK,), WRITES, RESPONSE, ONE, _session, turn_service.report_error),
    _route("Cancel", (SEND, OPERATE, TURN), WRITES, RESPONSE, TREE, _by_cancel, cancelling.cancel),
    _route("GetTurn", (READ,), READS, WORK_LANE, ONE, by_id("turn_id"), turn_service.get_turn),
    # Sessions
    _route("CreateSession", (SEND, WORK, OPERATE), WRITES, WORK_LANE, ONE,
           _name, session_service.create_session),
    _route("GetSession", (READ, TURN), READS, WORK_LANE, ONE, _name, session_service.get_session),
    _route("ListSessions", (READ, TURN), READS, WORK_LANE, PAGE,
           None, session_service.list_sessions),
    _route("ArchiveSession", (OPERATE,), WRITES, RESPONSE, TREE,
           _name, session_service.archive_session),
    _route("UpdateSession", (OPERATE,), WRITES, WORK_LANE, ONE,
           _name, session_service.update_session),
    _route("DeleteSession", (OPERATE,), WRITES, RESPONSE, PROJECT, _name, deleting.delete_session),
    _route("Rollback", (OPERATE,), WRITES, RESPONSE, TREE, _name, session_service.rollback),
    _route("Explain", (READ,), READS, WORK_LANE, TREE, _name, session_service.explain),
    _route("WaitUntilSettled", (READ,), WAITS, RESPONSE, ONE, _name, wait_until_settled),
    _route("Supervise", (OPERATE, TURN), WRITES, RESPONSE, ONE,
           _session, session_service.supervise),
    _route("SetTimer", (OPERATE, TURN), WRITES, RESPONSE, ONE, _session, session_service.set_timer),
    _route("UpdateRoom", (SEND, OPERATE), WRITES, AMBIENT, PAGE,
           _name, session_service.update_room),
    _route("GetRoom", (READ,), READS, WORK_LANE, ONE, _name, session_service.get_room),
    _route("Watch", (READ,), READS, WORK_LANE, TREE, _by_watch, snapshot),
    _route("SetSubscription", (OPERATE,), WRITES, RESPONSE, PROJECT, None, None),
    _route("ListSubscriptions", (OPERATE,), READS, WORK_LANE, PAGE, None, None),
    # History
    _route("GetTranscript", (READ,), READS, WORK_LANE, PAGE,
           _session, history_service.get_transcript, bulky=True),
    _route("FollowTranscript", (READ,), READS, WORK_LANE, PAGE, _session, None),
    _route("StreamReply", (READ, SEND), READS, WORK_LANE, PAGE, _message, None),
    _route("GetUsage", (READ,), READS, WORK_LANE, TREE, _session, history_service.get_usage),
    _route("GetState", (READ,), READS, WORK_LANE, ONE, _session, history_service.get_state),
    _route("ListRequests", (READ,), READS, WORK_LANE, PAGE, None, history_service.list_requests),
    # Recovery
    _route("PreviewRecovery", (READ,), READS, WORK_LANE, PROJECT,
           by_scope, recovery_service.preview_recovery, on_snapshot=True),
    _route("PlaceHold", (OPERATE,), WRITES, RESPONSE, ONE, by_scope, recovery_service.place_hold),
    _route("GetHoldStatus", (READ,), READS, WORK_LANE, PROJECT,
           by_scope, recovery_service.get_hold_status),
    _route("Release", (OPERATE,), WRITES, RESPONSE, PROJECT, by_scope, recovery_service.release),
    _route("Discard", (OPERATE,), WRITES, RESPONSE, PROJECT, by_scope, recovery_service.discard),
    _route("SetContinuation", (OPERATE,), WRITES, RESPONSE, PROJECT,
           None, recovery_service.set_continuation),
    _route("ListContinuation", (READ,), READS, WORK_LANE, PAGE,
           None, recovery_service.list_continuation),
    # Policies
    _route("SetPolicy", (OPERATE,), WRITES, RESPONSE, PAGE, None, policy_service.set_policy),
    _route("ListPolicies", (READ, OPERATE), READS, WORK_LANE, PAGE,
           None, policy_service.list_policies),
    # Operations
    _route("GetServer", ANYONE, READS, WORK_LANE, PAGE, None, None),
    _route("CreateToken", (OPERATE,), WRITES, RESPONSE, ONE, None, None),
    _route("ListTokens", (OPERATE,), READS, WORK_LANE, PAGE, None, None),
    _route("RevokeToken", (OPERATE,), WRITES, RESPONSE, ONE, None, None),
    _route("Backup", (OPERATE,), READS, WORK_LANE, PROJECT, None, None),
    _route("ListLinks", (READ,), READS, WORK_LANE, PAGE, None, list_links),
    _route("ListProgress", (READ, OPERATE), READS, WORK_LANE, PAGE, None, list_progress),
    _route("GetCluster", (READ,), READS, WORK_LANE, PAGE, None, None),
    # Links
    _route("Forward", (LINK,), WRITES, _lane_of_parcels, PAGE, by_project, arrivals.forward),
    _route("Probe", (LINK,), READS, WORK_LANE, PAGE, by_project, probes.probe),
    _route("Inspect", (LINK,), READS, WORK_LANE, TREE, by_project, inspections.inspect),
    # The server's own
    _route("Adopt", (), WRITES, WORK_LANE, ONE, None, session_service.adopt),
    _route("CreateChild", (), WRITES, WORK_LANE, ONE, None, session_service.create_child),
    _route("CatchUp", (), READS, WORK_LANE, PAGE, None, following.catch_up, bulky=True),
    Route("Tail", frozenset(), TAIL, None, WORK_LANE, ONE),
    _route("ListFarChildren", (), READS, WORK_LANE, PAGE, None, deleting.list_far_children),
    _route("DeleteSubtree", (), WRITES, RESPONSE, PROJECT, None, deleting.delete_subtree),
    _route("BreakWait", (), WRITES, RESPONSE, ONE, None, probes.break_wait),
    _route("Touch", (), WRITES, RESPONSE, PROJECT,
           None, lambda project, caller, request: internal.Done()),
]  # fmt: skip

ROUTES = {route.name: route for route in _TABLE}

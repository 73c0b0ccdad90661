"""Receiving from plain mailboxes, and settling what was received."""

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.commands.waiting import reply_not_expected
from turnwire_actors.kernel import delivery, keys
from turnwire_actors.kernel.batch import Ticket
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.message import NO_TERMS, Message
from turnwire_actors.kernel.refusal import Refusal, denied, invalid
from turnwire_actors.kernel.words import word
from turnwire_actors.peer_mailbox import leases
from turnwire_actors.peer_mailbox.handovers import consume
from turnwire_actors.peer_mailbox.receivers import Receiver
from turnwire_actors.project import Project
from turnwire_actors.session.confirmations import already_settled
from turnwire_actors.session.settlement import reply_with, stamp_reply
from turnwire_actors.views.messages import fill_receipt
from turnwire_actors.views.times import duration
from turnwire_api import v1 as pb

WINDOW, MAX_WINDOW = 4096, 10_000


def receive(project: Project, caller: Caller, request: pb.ReceiveRequest, ticket: Ticket) -> None:
    if not request.sessions:
        raise invalid("sessions", "is required")
    arguments.check_ids(request.sessions, "sessions")
    seats = dict.fromkeys(lookups.session(project, name, "sessions") for name in request.sessions)
    for seat in seats:
        if seat.session.agent:
            raise _not_plain(seat.name)
    chosen = arguments.label(project.limits, request.receiver_id, "receiver_id")
    id = caller.own(arguments.required(chosen, "receiver_id"))
    window = min(request.window or WINDOW, MAX_WINDOW)
    leases.subscribe(project, id, [seat.name for seat in seats], window, ticket, request.compact)
    opening = pb.ReceiveResponse(lease=duration(project.limits.lease_seconds))
    project.batch.answers.append((ticket, opening))


def acknowledge(
    project: Project, caller: Caller, request: pb.AcknowledgeRequest
) -> pb.AcknowledgeResponse:
    arguments.check_ids(request.message_ids, "message_ids")
    response = pb.AcknowledgeResponse()
    id = caller.own(request.receiver_id)
    receiver = project.receivers.hear(id)
    held, ids = receiver.held if receiver else {}, request.message_ids[:]
    for message_id in _consume_plain(project, receiver, ids) if receiver else ids:
        message = project.ledger.find(project.number_of(message_id))
        if message is None:
            response.refusals[message_id].CopyFrom(lookups.no_such_message(message_id).encode())
        elif message not in held and (refusal := _not_acknowledgeable(project, message, id)):
            response.refusals[message_id].CopyFrom(refusal.encode())
        elif message.state != delivery.CONSUMED:
            project.receivers.forget(message)
            consume(project, message)
    return response


def _consume_plain(project: Project, receiver: Receiver, ids: list[str]) -> list[str]:
    """Consumes the plain informational mail that the receiver holds. Returns the other ids."""
    resident, held, kind = project.ledger.resident, receiver.held, pb.KIND_INFORMATIONAL
    plain = {
        id: message
        for id, message in zip(ids, map(resident.get, map(project.number_of, ids)), strict=True)
        if message and message in held and message.terms is NO_TERMS and message.kind == kind
    }
    if messages := list(plain.values()):
        project.receivers.forget_all(receiver, pb.LANE_AMBIENT, messages)
        project.ledger.consume_all(messages)
    return [id for id in ids if id not in plain]


def _not_acknowledgeable(project: Project, message: Message, receiver: str) -> Refusal | None:
    """Mail whose lease has run out can still be acknowledged, until another receiver has it."""
    if refusal := _not_in_reach(project, message, receiver):
        return refusal
    if message.state == delivery.CONSUMED or (
        message.state == delivery.QUEUED and message.delivered_at
    ):
        return None
    text = f"{project.id(message.number)} is {word(pb.DeliveryState, message.state)}"
    return Refusal(pb.REASON_WRONG_STATE, text)


def _not_in_reach(project: Project, message: Message, receiver: str) -> Refusal | None:
    seat = project.find(message.to)
    if seat is None or seat.session.agent:
        return _not_plain(message.to)
    holder = project.receivers.holder.get(message)
    if holder and holder.id != receiver:
        text = f"another receiver holds {project.id(message.number)}"
        return Refusal(pb.REASON_STALE_DELIVERY, text)
    return None


def _not_plain(name: str) -> Refusal:
    text = f"{name} is not a plain mailbox of this project: only its own turns take its mail"
    return Refusal(pb.REASON_WRONG_STATE, text)


def update_deliveries(
    project: Project, caller: Caller, request: pb.UpdateDeliveriesRequest
) -> pb.UpdateDeliveriesResponse:
    receiver = project.receivers.hear(caller.own(request.receiver_id))
    if receiver is None:
        return pb.UpdateDeliveriesResponse()
    renewed, returned = set(request.renew_ids), set(request.return_ids)
    if request.close and receiver.ticket is not None:
        project.batch.answers.append((receiver.ticket, None))
        leases.unsubscribe(project, receiver)
    for message in list(receiver.held):
        id = project.id(message.number)
        if id in returned:
            leases.give_back(project, message, "its receiver gave it back")
        elif id in renewed:
            receiver.held[message] = project.now + project.limits.lease_seconds
        elif request.close:
            leases.give_back(project, message, "", spent=False)
    return pb.UpdateDeliveriesResponse()


def reply(project: Project, caller: Caller, request: pb.ReplyRequest) -> pb.ReplyResponse:
    replier = caller.own(request.receiver_id)
    project.receivers.hear(replier)
    project.batch.silent[replier] = False  # For a job, it is a worker.
    asked = lookups.message(project, request.message_id)
    if asked.kind == pb.KIND_CONFIRMATION:
        raise denied("only an approver's Answer settles a confirmation")
    if not asked.expects_reply:
        raise reply_not_expected(project, asked)
    body = arguments.body_of(project.limits, request.body, optional=True)
    request_id = arguments.label(project.limits, request.request_id, "request_id")
    request_id = request_id and keys.reply(asked.number, request_id)
    message = project.ledger.sent(asked.to, request_id)
    if message is None:
        _check_replier(project, asked, replier)
        error = arguments.error_text(project.limits, request.error)
        outcome = pb.OUTCOME_FAILED if error else pb.OUTCOME_OK
        message = stamp_reply(project, asked, body, outcome, error, request_id=request_id)
        reply_with(project, asked, message)
        project.drain()
    response = pb.ReplyResponse()
    fill_receipt(project, response.message, message)
    return response


def _check_replier(project: Project, asked: Message, replier: str) -> None:
    if not asked.terms.job_worker:
        if refusal := _not_in_reach(project, asked, replier):
            raise refusal
    elif asked.terms.job_worker != replier:
        text = f"another worker holds the job {project.id(asked.number)}"
        raise Refusal(pb.REASON_STALE_DELIVERY, text)
    if asked.state == delivery.SCHEDULED:
        raise Refusal(pb.REASON_WRONG_STATE, f"{project.id(asked.number)} is still scheduled")
    if not asked.is_open:
        settled_by = project.ledger.find(asked.terms.reply)
        if settled_by is None or settled_by.origin != pb.ORIGIN_SYSTEM:
            raise already_settled(project, asked)

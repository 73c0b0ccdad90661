"""Reading mail, taking it back, and dead letters."""

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.commands.posting import Draft, post
from turnwire_actors.kernel import delivery, keys
from turnwire_actors.kernel.address import is_session, resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.message import Message, Terms
from turnwire_actors.kernel.refusal import Refusal, denied
from turnwire_actors.kernel.words import word
from turnwire_actors.peer_mailbox.filing import drop
from turnwire_actors.peer_mailbox.handovers import consume
from turnwire_actors.peer_mailbox.notices import unread_queues
from turnwire_actors.project import Project
from turnwire_actors.views.messages import fill_receipt, fill_record, first_page
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def get_message(
    project: Project, caller: Caller, request: pb.GetMessageRequest
) -> pb.GetMessageResponse:
    lookups.check_reader(project, caller)
    response = pb.GetMessageResponse()
    fill_record(project, response.message, lookups.message(project, request.message_id))
    return response


def peek(project: Project, caller: Caller, request: pb.PeekRequest) -> pb.PeekResponse:
    seat = lookups.session(project, request.session, archived=True)
    after = arguments.page_number(request.page_token)
    mail = project.ledger.queues.scan(seat.name, unread_queues(seat), after)
    page, more = first_page(mail, arguments.page_size(request.page_size))
    response = pb.PeekResponse(next_page_token=str(page[-1].number) if more else "")
    for message in page:
        fill_record(project, response.messages.add(), message)
    return response


def consume_inbox(
    project: Project, caller: Caller, request: pb.ConsumeInboxRequest
) -> pb.ConsumeInboxResponse:
    seat = lookups.session(project, request.session)
    mail = project.ledger.queues.scan(seat.name, unread_queues(seat))
    page, _ = first_page((m for m in mail if not m.is_open), arguments.page_size(request.page_size))
    response = pb.ConsumeInboxResponse()
    for message in page:
        consume(project, message)
        fill_record(project, response.messages.add(), message)
    project.send(signals.RetireNotice(session=seat.name))
    return response


def withdraw(project: Project, caller: Caller, request: pb.WithdrawRequest) -> pb.WithdrawResponse:
    lookups.check_reader(project, caller)
    message = lookups.message(project, request.message_id)
    speaks_for = is_session(message.sender) and pb.ROLE_SEND in caller.roles
    if not (message.sender == caller.name or speaks_for or pb.ROLE_OPERATE in caller.roles):
        raise denied(f"only its sender, or an operator, can withdraw {request.message_id}")
    mail = list(filter(None, map(project.ledger.find, message.terms.copies))) or [message]
    waiting = [one for one in mail if can_withdraw(one)]
    reason = f"withdrawn by {caller.name}"
    if message.is_open and message.state == delivery.DELIVERED and not project.is_local(message.to):
        stop = pb.ParcelCancel(message_id=request.message_id, sender=message.sender, reason=reason)
        stop.if_waiting = True
        project.outbox.add_cancel(message.to, stop)
    elif waiting:
        for one in waiting:
            drop(project, one, delivery.WITHDRAWN, pb.OUTCOME_CANCELLED, reason)
        project.drain()
    elif all(one.state != delivery.WITHDRAWN for one in mail):
        what = f"{word(pb.Kind, message.kind)}, {word(pb.DeliveryState, message.state)}"
        text = f"{request.message_id} ({what}) cannot be withdrawn: only waiting mail can"
        raise Refusal(pb.REASON_WRONG_STATE, text)
    response = pb.WithdrawResponse()
    fill_receipt(project, response.message, message)
    return response


def can_withdraw(message: Message) -> bool:
    return message.state in delivery.WAITING and message.lane != pb.LANE_RESPONSE


def list_dead_letters(
    project: Project, caller: Caller, request: pb.ListDeadLettersRequest
) -> pb.ListDeadLettersResponse:
    size = arguments.page_size(request.page_size)
    letters = project.shelf.dead_letters(arguments.page_number(request.page_token), size + 1)
    page, more = first_page(letters, size)
    response = pb.ListDeadLettersResponse(next_page_token=str(page[-1].number) if more else "")
    for message in page:
        fill_record(project, response.messages.add(), message)
    return response


def resend(project: Project, caller: Caller, request: pb.ResendRequest) -> pb.ResendResponse:
    dead = lookups.message(project, request.message_id)
    if dead.state != delivery.DEAD:
        text = f"{request.message_id} is {word(pb.DeliveryState, dead.state)}, not a dead letter"
        raise Refusal(pb.REASON_WRONG_STATE, text)
    request_id = keys.resend(dead.number)
    message = project.ledger.sent(dead.sender, request_id) or _copy(project, dead, request_id)
    response = pb.ResendResponse()
    fill_receipt(project, response.message, message)
    return response


def _copy(project: Project, dead: Message, request_id: str) -> Message:
    old, body = dead.terms, project.ledger.body(dead)
    terms = Terms(
        wake=old.wake and project.is_local(dead.sender if dead.expects_reply else dead.to)
    )
    if not old.in_reply_to:
        task = "" if dead.task == old.source else dead.task  # The failure closed its own task.
        draft = Draft(dead.kind, dead.sender, dead.origin, body, request_id, task, "", terms)
        return post(project, draft, resolve(dead.to, ""))
    lookups.session(project, dead.to)
    terms.in_reply_to, terms.outcome, terms.error = old.in_reply_to, old.outcome, old.error
    terms.stale = old.stale
    if old.outcome >= pb.OUTCOME_APPROVED:
        raise Refusal(pb.REASON_WRONG_STATE, "an approver's answer counts once, and is not resent")
    reply = project.ledger.stamp(
        dead.kind, dead.sender, dead.to, dead.origin, body, terms, request_id
    )
    project.send(signals.Post(message=reply.number))
    project.drain()
    return reply

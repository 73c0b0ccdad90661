"""MailService: sending, receiving, waiting for and reading mail."""

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.commands.drafts import draft_of, repeated
from turnwire_actors.commands.lookups import awaited, reply_not_expected
from turnwire_actors.kernel.address import TURN, Address, is_session, resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.changes import OpenCall
from turnwire_actors.kernel.refusal import Refusal, denied, invalid
from turnwire_actors.kernel.times import duration
from turnwire_actors.kernel.words import word
from turnwire_actors.mail import delivery, keys
from turnwire_actors.mail.message import Details, Message
from turnwire_actors.mail.outcomes import reply_with, stamp_reply
from turnwire_actors.peer_mailbox import leases
from turnwire_actors.peer_mailbox.acknowledgements import (
    _not_acknowledgeable,
    consume_plain,
    not_in_reach,
    not_plain,
)
from turnwire_actors.peer_mailbox.filing import drop
from turnwire_actors.peer_mailbox.handovers import consume
from turnwire_actors.peer_mailbox.leases import hang_up
from turnwire_actors.peer_mailbox.posting import Draft, post
from turnwire_actors.peer_mailbox.queries import can_withdraw, unread_queues
from turnwire_actors.project import Project
from turnwire_actors.session.queries import already_settled
from turnwire_actors.supervisor import waits
from turnwire_actors.supervisor.state import Wait
from turnwire_actors.supervisor.wait_graph import check_wait
from turnwire_actors.turn_owner.interruptions import note_no_turns
from turnwire_actors.views.messages import fill_receipt, fill_record, first_page
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

WINDOW, MAX_WINDOW = 4096, 10_000


def get_message(
    project: Project, caller: Caller, request: pb.GetMessageRequest
) -> pb.GetMessageResponse:
    lookups.check_reader(project, caller)
    response = pb.GetMessageResponse()
    fill_record(project, response.message, lookups.message(project, request.message_id))
    return response


def peek(project: Project, caller: Caller, request: pb.PeekRequest) -> pb.PeekResponse:
    actors = lookups.session(project, request.session, archived=True)
    after = arguments.page_number(request.page_token)
    mail = project.messages.queues.scan(actors.name, unread_queues(actors), after)
    page, more = first_page(mail, arguments.page_size(request.page_size))
    response = pb.PeekResponse(next_page_token=str(page[-1].number) if more else "")
    for message in page:
        fill_record(project, response.messages.add(), message)
    return response


def consume_inbox(
    project: Project, caller: Caller, request: pb.ConsumeInboxRequest
) -> pb.ConsumeInboxResponse:
    actors = lookups.session(project, request.session)
    mail = project.messages.queues.scan(actors.name, unread_queues(actors))
    page, _ = first_page((m for m in mail if not m.is_open), arguments.page_size(request.page_size))
    response = pb.ConsumeInboxResponse()
    for message in page:
        consume(project, message)
        fill_record(project, response.messages.add(), message)
    project.send(signals.RetireNotice(session=actors.name))
    return response


def withdraw(project: Project, caller: Caller, request: pb.WithdrawRequest) -> pb.WithdrawResponse:
    lookups.check_reader(project, caller)
    message = lookups.message(project, request.message_id)
    speaks_for = is_session(message.sender) and pb.ROLE_SEND in caller.roles
    if not (message.sender == caller.name or speaks_for or pb.ROLE_OPERATE in caller.roles):
        raise denied(f"only its sender, or an operator, can withdraw {request.message_id}")
    mail = list(filter(None, map(project.messages.find, message.details.copies))) or [message]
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


def list_dead_letters(
    project: Project, caller: Caller, request: pb.ListDeadLettersRequest
) -> pb.ListDeadLettersResponse:
    size = arguments.page_size(request.page_size)
    letters = project.reader.dead_letters(arguments.page_number(request.page_token), size + 1)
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
    message = project.messages.sent(dead.sender, request_id) or _copy(project, dead, request_id)
    response = pb.ResendResponse()
    fill_receipt(project, response.message, message)
    return response


def _copy(project: Project, dead: Message, request_id: str) -> Message:
    old, body = dead.details, project.messages.body(dead)
    details = Details(
        wake=old.wake and project.is_local(dead.sender if dead.expects_reply else dead.to)
    )
    if not old.in_reply_to:
        task = "" if dead.task == old.source else dead.task  # The failure closed its own task.
        draft = Draft(dead.kind, dead.sender, dead.origin, body, request_id, task, "", details)
        return post(project, draft, resolve(dead.to, ""))
    lookups.session(project, dead.to)
    details.in_reply_to, details.outcome, details.error = old.in_reply_to, old.outcome, old.error
    details.stale = old.stale
    if old.outcome >= pb.OUTCOME_APPROVED:
        raise Refusal(pb.REASON_WRONG_STATE, "an approver's answer counts once, and is not resent")
    reply = project.messages.stamp(
        dead.kind, dead.sender, dead.to, dead.origin, body, details, request_id
    )
    project.send(signals.Post(message=reply.number))
    project.drain()
    return reply


def receive(project: Project, caller: Caller, request: pb.ReceiveRequest, call: OpenCall) -> None:
    if not request.sessions:
        raise invalid("sessions", "is required")
    arguments.check_ids(request.sessions, "sessions")
    sessions = dict.fromkeys(
        lookups.session(project, name, "sessions") for name in request.sessions
    )
    for actors in sessions:
        if actors.session.agent:
            raise not_plain(actors.name)
    chosen = arguments.label(project.limits, request.receiver_id, "receiver_id")
    id = caller.own(arguments.required(chosen, "receiver_id"))
    window = min(request.window or WINDOW, MAX_WINDOW)
    leases.subscribe(
        project, id, [actors.name for actors in sessions], window, call, request.compact
    )
    opening = pb.ReceiveResponse(lease=duration(project.limits.lease_seconds))
    project.changes.answers.append((call, opening))


def acknowledge(
    project: Project, caller: Caller, request: pb.AcknowledgeRequest
) -> pb.AcknowledgeResponse:
    arguments.check_ids(request.message_ids, "message_ids")
    response = pb.AcknowledgeResponse()
    id = caller.own(request.receiver_id)
    receiver = project.receivers.hear(id)
    held, ids = receiver.held if receiver else {}, request.message_ids[:]
    for message_id in consume_plain(project, receiver, ids) if receiver else ids:
        message = project.messages.find(project.number_of(message_id))
        if message is None:
            response.refusals[message_id].CopyFrom(lookups.no_such_message(message_id).encode())
        elif message not in held and (refusal := _not_acknowledgeable(project, message, id)):
            response.refusals[message_id].CopyFrom(refusal.encode())
        elif message.state != delivery.CONSUMED:
            project.receivers.forget(message)
            consume(project, message)
    return response


def update_deliveries(
    project: Project, caller: Caller, request: pb.UpdateDeliveriesRequest
) -> pb.UpdateDeliveriesResponse:
    receiver = project.receivers.hear(caller.own(request.receiver_id))
    if receiver is None:
        return pb.UpdateDeliveriesResponse()
    renewed, returned = set(request.renew_ids), set(request.return_ids)
    if request.close and receiver.call is not None:
        project.changes.answers.append((receiver.call, None))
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
    project.changes.silent[replier] = False  # For a job, it is a worker.
    asked = lookups.message(project, request.message_id)
    if asked.kind == pb.KIND_CONFIRMATION:
        raise denied("only an approver's Answer settles a confirmation")
    if not asked.expects_reply:
        raise reply_not_expected(project, asked)
    body = arguments.body_of(project.limits, request.body, optional=True)
    request_id = arguments.label(project.limits, request.request_id, "request_id")
    request_id = request_id and keys.reply(asked.number, request_id)
    message = project.messages.sent(asked.to, request_id)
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
    if not asked.details.job_worker:
        if refusal := not_in_reach(project, asked, replier):
            raise refusal
    elif asked.details.job_worker != replier:
        text = f"another worker holds the job {project.id(asked.number)}"
        raise Refusal(pb.REASON_STALE_DELIVERY, text)
    if asked.state == delivery.SCHEDULED:
        raise Refusal(pb.REASON_WRONG_STATE, f"{project.id(asked.number)} is still scheduled")
    if not asked.is_open:
        settled_by = project.messages.find(asked.details.reply)
        if settled_by is None or settled_by.origin != pb.ORIGIN_SYSTEM:
            raise already_settled(project, asked)


def wait(project: Project, caller: Caller, request: pb.WaitRequest, call: OpenCall) -> None:
    requests, count = awaited(project, request.message_ids, request.count)
    turn = None
    if caller.is_turn:
        only_questions = all(message.kind == pb.KIND_CONFIRMATION for message in requests)
        turn = lookups.acting(project, caller, starting=only_questions)[1]
        check_wait(project, turn, [project.id(message.number) for message in requests], count)
    waits.check_space(project)
    numbers = tuple(message.number for message in requests)
    waits.begin(project, Wait(call, numbers, count, project.now, False), requests, turn)


def abandon(project: Project, call: OpenCall) -> None:
    """The caller of a wait or a Receive has gone."""
    if found := project.waits.by_call.get(call):
        waits.end(project, found, None)
    elif receiver := project.receivers.by_call.get(call):
        hang_up(project, receiver)
    else:
        settling = project.waits.until_settled
        for session in [name for name, calls in settling.items() if call in calls]:
            settling[session].remove(call)
            if not settling[session]:
                del settling[session]


def send(project: Project, caller: Caller, request: pb.SendRequest) -> pb.SendResponse:
    turn = lookups.acting(project, caller)[1] if caller.is_turn else None
    draft, to = draft_of(project, caller, turn, request, request.kind)
    message = repeated(project, draft, to.full) or _post_as(project, request.sender, draft, to)
    response = pb.SendResponse()
    fill_receipt(project, response.message, message)
    return response


def ask(project: Project, caller: Caller, asked: pb.AskRequest, call: OpenCall) -> None:
    request = asked.request
    if request.kind not in (pb.KIND_UNSPECIFIED, pb.KIND_REPLY_REQUIRED):
        raise invalid("kind", "must be reply-required, or left out")
    turn = lookups.acting(project, caller)[1] if caller.is_turn else None
    draft, to = draft_of(project, caller, turn, request, pb.KIND_REPLY_REQUIRED)
    waits.check_space(project)
    message = repeated(project, draft, to.full)
    if message is None:
        if turn and (recipient := project.find(to.full)) and recipient.owner.turn:
            check_wait(project, turn, [project.id(recipient.owner.turn.number, TURN)], 1)
        message = _post_as(project, request.sender, draft, to)
    elif turn and message.is_open:
        check_wait(project, turn, [project.id(message.number)], 1)
    waits.begin(project, Wait(call, (message.number,), 1, project.now, True), [message], turn)


def _post_as(project: Project, sender: str, draft: Draft, to: Address) -> Message:
    if sender:
        lookups.session(project, draft.sender, "sender")
    message = post(project, draft, to)
    if draft.details.mode == pb.MODE_INTERRUPT:
        note_no_turns(project, message)
        project.drain()  # The receipt says what was interrupted.
    return message

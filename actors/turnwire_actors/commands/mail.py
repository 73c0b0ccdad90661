"""MailService: sending, receiving, waiting for and reading mail."""

from collections.abc import Callable, Iterable
from functools import partial

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.commands.drafts import draft_of, repeated
from turnwire_actors.commands.first_message import post_creating
from turnwire_actors.commands.lookups import awaited, reply_not_expected
from turnwire_actors.context import Context
from turnwire_actors.kernel.address import TURN, Address, is_session
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.changes import OpenCall
from turnwire_actors.kernel.intents import Progress
from turnwire_actors.kernel.refusal import Refusal, denied, invalid
from turnwire_actors.kernel.steps import SIGNALS, Steps
from turnwire_actors.kernel.times import duration
from turnwire_actors.kernel.words import word
from turnwire_actors.mail import delivery, keys
from turnwire_actors.mail.message import REQUEST_QUEUES, Message
from turnwire_actors.mail.outcomes import reply_with, stamp_reply
from turnwire_actors.peer_mailbox import acknowledgements, leases, withdrawing
from turnwire_actors.peer_mailbox.acknowledgements import not_plain
from turnwire_actors.peer_mailbox.handovers import consume
from turnwire_actors.peer_mailbox.leases import hang_up
from turnwire_actors.peer_mailbox.posting import Draft, copied, post
from turnwire_actors.peer_mailbox.queries import unread_queues
from turnwire_actors.supervisor import waits
from turnwire_actors.supervisor.state import Wait
from turnwire_actors.supervisor.wait_graph import check_wait
from turnwire_actors.turn_owner import inputs
from turnwire_actors.turn_owner.interruptions import note_no_turns
from turnwire_actors.views.messages import each_in_page, fill_receipt, fill_record
from turnwire_actors.views.trails import fill_trail
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

WINDOW, MAX_WINDOW = 4096, 10_000
_LETTERS_READ = 40


def get_message(
    context: Context, caller: Caller, request: pb.GetMessageRequest
) -> pb.GetMessageResponse:
    lookups.check_reader(context, caller)
    response = pb.GetMessageResponse()
    message = lookups.message(context, request.message_id)
    fill_record(context, response.message, message)
    fill_trail(context, response, message)
    return response


def peek(context: Context, caller: Caller, request: pb.PeekRequest) -> Steps[pb.PeekResponse]:
    actors = lookups.session(context, request.session, archived=True)
    unread = partial(context.messages.queues.scan, actors.name, unread_queues(actors))
    response = pb.PeekResponse()
    response.next_page_token = yield from _list(context, unread, request, response)
    return response


def _list(
    context: Context,
    fetch: Callable[[int], Iterable[Message]],
    request: pb.PeekRequest | pb.ListDeadLettersRequest,
    response: pb.PeekResponse | pb.ListDeadLettersResponse,
) -> Steps[str]:
    after, size = arguments.page_number(request.page_token), arguments.page_size(request.page_size)
    return each_in_page(
        context, fetch, after, size, lambda m: fill_record(context, response.messages.add(), m)
    )


def consume_inbox(
    context: Context, caller: Caller, request: pb.ConsumeInboxRequest
) -> Steps[pb.ConsumeInboxResponse]:
    actors = lookups.session(context, request.session)
    queues = [queue for queue in unread_queues(actors) if queue not in REQUEST_QUEUES]
    unread, response = (
        partial(context.messages.queues.scan, actors.name, queues),
        pb.ConsumeInboxResponse(),
    )

    def take(message: Message) -> None:
        consume(context, message)
        fill_record(context, response.messages.add(), message)

    context.send(signals.RetireNotice(session=actors.name))
    yield from each_in_page(context, unread, 0, arguments.page_size(request.page_size), take)
    return response


def withdraw(
    context: Context, caller: Caller, request: pb.WithdrawRequest
) -> Steps[pb.WithdrawResponse]:
    lookups.check_reader(context, caller)
    message = lookups.message(context, request.message_id)
    speaks_for = is_session(message.sender) and pb.ROLE_SEND in caller.roles and not caller.owner
    is_sender = (message.sender, message.details.owner) == (caller.name, caller.owner)
    if not (is_sender or speaks_for or pb.ROLE_OPERATE in caller.roles):
        raise denied(f"only its sender, or an operator, can withdraw {request.message_id}")
    command = context.intents.begin(Progress("withdraw", message.to, caller.name, context.now))
    withdrawing.withdraw(context, message, f"withdrawn by {caller.name}")
    yield from command.finish()
    response = pb.WithdrawResponse()
    fill_receipt(context, response.message, message)
    return response


def list_dead_letters(
    context: Context, caller: Caller, request: pb.ListDeadLettersRequest
) -> Steps[pb.ListDeadLettersResponse]:
    response = pb.ListDeadLettersResponse()
    letters = partial(context.reader.dead_letters, limit=_LETTERS_READ)
    response.next_page_token = yield from _list(context, letters, request, response)
    return response


def resend(context: Context, caller: Caller, request: pb.ResendRequest) -> Steps[pb.ResendResponse]:
    dead = lookups.message(context, request.message_id)
    if dead.state != delivery.DEAD:
        text = f"{request.message_id} is {word(pb.DeliveryState, dead.state)}, not a dead letter"
        raise Refusal(pb.REASON_WRONG_STATE, text)
    if dead.erased or (dead.details.sender_deleted and dead.expects_reply):
        text = f"{request.message_id} belonged to a session that has been deleted"
        raise Refusal(pb.REASON_WRONG_STATE, text)
    request_id = keys.resend(dead.number)
    message = context.messages.sent(dead.sender, request_id)
    if message is None:
        if dead.details.in_reply_to:
            lookups.session(context, dead.to)
        message = yield from withdrawing.resend(context, dead, request_id)
    response = pb.ResendResponse()
    fill_receipt(context, response.message, message)
    return response


def receive(
    context: Context, caller: Caller, request: pb.ReceiveRequest, call: OpenCall
) -> Steps[None]:
    if not request.sessions:
        raise invalid("sessions", "is required")
    arguments.check_ids(request.sessions, "sessions")
    names: dict[str, None] = {}
    for name in request.sessions:
        if names:
            yield from context.pace()
        actors = lookups.session(context, name, "sessions")
        if actors.session.agent:
            raise not_plain(actors.name)
        names[actors.name] = None
    chosen = arguments.label(context.limits, request.receiver_id, "receiver_id")
    id = caller.own(arguments.required(chosen, "receiver_id"))
    window = min(request.window or WINDOW, MAX_WINDOW)
    leases.subscribe(context, id, list(names), window, call, request.compact)
    opening = pb.ReceiveResponse(lease=duration(context.limits.lease_seconds))
    context.changes.answers.append((call, opening))


def acknowledge(
    context: Context, caller: Caller, request: pb.AcknowledgeRequest
) -> Steps[pb.AcknowledgeResponse]:
    arguments.check_ids(request.message_ids, "message_ids")
    response = pb.AcknowledgeResponse()
    refusals = yield from acknowledgements.acknowledge(
        context, caller.own(request.receiver_id), request.message_ids[:]
    )
    for id, refusal in refusals:
        response.refusals[id].CopyFrom(refusal.encode())
    return response


def update_deliveries(
    context: Context, caller: Caller, request: pb.UpdateDeliveriesRequest
) -> pb.UpdateDeliveriesResponse:
    if receiver := context.receivers.hear(caller.own(request.receiver_id)):
        acknowledgements.update(context, receiver, request)
    return pb.UpdateDeliveriesResponse()


def reply(context: Context, caller: Caller, request: pb.ReplyRequest) -> Steps[pb.ReplyResponse]:
    replier = caller.own(request.receiver_id)
    context.receivers.hear(replier)
    context.changes.silent[replier] = False  # For a job, it is a worker.
    asked = lookups.message(context, request.message_id)
    if asked.is_question:
        raise denied("only Respond settles a question")
    if asked.kind == pb.KIND_CONFIRMATION:
        raise denied("only an approver's Answer settles a confirmation")
    if not asked.expects_reply:
        raise reply_not_expected(context, asked)
    body = arguments.body_of(context.limits, request.body, optional=True)
    request_id = arguments.label(context.limits, request.request_id, "request_id")
    request_id = request_id and keys.reply(asked.number, request_id)
    message = context.messages.sent(asked.to, request_id)
    if message is None:
        acknowledgements.check_replier(context, asked, replier)
        error = arguments.error_text(context.limits, request.error)
        outcome = pb.OUTCOME_FAILED if error else pb.OUTCOME_OK
        message = stamp_reply(context, asked, body, outcome, error, request_id=request_id)
        reply_with(context, asked, message)
        yield SIGNALS
    response = pb.ReplyResponse()
    fill_receipt(context, response.message, message)
    return response


def wait(
    context: Context, caller: Caller, request: pb.WaitRequest, call: OpenCall
) -> Steps[None] | None:
    requests, count = awaited(context, request.message_ids, request.count)
    turn = None
    if caller.is_turn:
        only_questions = all(message.kind == pb.KIND_CONFIRMATION for message in requests)
        turn = lookups.acting(context, caller, starting=only_questions)[1]
        check_wait(context, turn, [context.id(message.number) for message in requests], count)
    waits.check_space(context)
    numbers = tuple(message.number for message in requests)
    return waits.begin(context, Wait(call, numbers, count, context.now, False), requests, turn)


def abandon(context: Context, call: OpenCall) -> None:
    """The caller of a wait, a Receive or a Tail has gone."""
    context.followers.remove(call)
    if receiver := context.receivers.by_call.get(call):
        hang_up(context, receiver)
    else:
        waits.abandon(context, call)


def send(context: Context, caller: Caller, request: pb.SendRequest) -> Steps[pb.SendResponse]:
    turn = lookups.acting(context, caller)[1] if caller.is_turn else None
    draft, to = draft_of(context, caller, turn, request, request.kind)
    message = repeated(context, draft, to.full)
    if message is None:
        message = _post_as(context, request, draft, to)
        if draft.details.mode == pb.MODE_INTERRUPT:
            yield SIGNALS  # The receipt says what was interrupted.
    elif turn and request.wake:
        inputs.rearm(context, turn, [message])
    if context.intents.commands:
        message = yield from copied(context, message)
    response = pb.SendResponse()
    fill_receipt(context, response.message, message)
    return response


def ask(
    context: Context, caller: Caller, asked: pb.AskRequest, call: OpenCall
) -> Steps[None] | None:
    request = asked.request
    if request.kind not in (pb.KIND_UNSPECIFIED, pb.KIND_REPLY_REQUIRED):
        raise invalid("kind", "must be reply-required, or left out")
    turn = lookups.acting(context, caller)[1] if caller.is_turn else None
    draft, to = draft_of(context, caller, turn, request, pb.KIND_REPLY_REQUIRED)
    waits.check_space(context)
    message = repeated(context, draft, to.full)
    if message is None:
        if turn and (recipient := context.find(to.full)) and recipient.owner.turn:
            check_wait(context, turn, [context.id(recipient.owner.turn.number, TURN)], 1)
        message = _post_as(context, request, draft, to)
    elif turn and message.is_open:
        check_wait(context, turn, [context.id(message.number)], 1)
    return waits.begin(
        context, Wait(call, (message.number,), 1, context.now, True), [message], turn
    )


def _post_as(context: Context, request: pb.SendRequest, draft: Draft, to: Address) -> Message:
    if request.sender:
        lookups.session(context, draft.sender, "sender")
    if request.create:
        message = post_creating(context, draft, to, request.create)
    else:
        message = post(context, draft, to)
    if draft.details.mode == pb.MODE_INTERRUPT:
        note_no_turns(context, message)
    return message


def look_up(context: Context, request_ids: list[str]) -> None:
    """Reads the request ids of a batch's sends in one query, ahead of the sends."""
    context.messages.look_up(request_ids)

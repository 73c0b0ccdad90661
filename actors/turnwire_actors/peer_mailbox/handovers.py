"""Mail going to a turn, coming back from one, and ending."""

from itertools import chain, islice

from turnwire_actors.context import Context
from turnwire_actors.kernel import steps
from turnwire_actors.mail import delivery
from turnwire_actors.mail import message as places
from turnwire_actors.mail.message import Message
from turnwire_actors.mail.queues import HEAD
from turnwire_actors.peer_mailbox.filing import arrive, drop, enqueue, keeps_results
from turnwire_actors.peer_mailbox.queries import held_from, is_closed, replies_for
from turnwire_actors.peer_mailbox.tasks import sweep_task
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def consume(context: Context, message: Message) -> None:
    context.messages.file(
        message, delivery.CONSUMED, places.OPEN if message.is_open else places.DONE
    )


def on_move(context: Context, signal: signals.Move) -> None:
    messages, state, one = context.messages, signal.state, signal.message
    for number in [one] if one else signal.messages[:]:
        message = messages.find(number)
        if message is None or message.state == state or not delivery.TRANSITIONS[message.state]:
            continue  # Its outcome came first, or an earlier turn has consumed it.
        if state in (delivery.CLAIMED, delivery.DELIVERED):
            messages.hand_over(message, state)
        elif state == delivery.CONSUMED:
            consume(context, message)
        elif state in delivery.WAITING:
            message.attempts -= signal.unspent
            messages.file(message, state, places.IN_HAND)  # Kept for its retry.
        else:
            messages.file(message, state, places.DONE)


def on_return(context: Context, signal: signals.Return) -> None:
    for message in filter(None, map(context.messages.find, signal.messages)):
        if message.queue == places.IN_HAND:
            message.attempts -= signal.unspent
            enqueue(context, context.actors(message.to), message)


def on_retire(context: Context, signal: signals.Retire) -> None:
    request = context.messages[signal.request]
    state = signal.state
    if request.state == delivery.CONSUMED:
        # Watchers have already seen this state, but the outcome is new, so emit an event.
        context.messages.announce(request)
        state = delivery.CONSUMED
    elif state not in delivery.TRANSITIONS[request.state]:
        state = delivery.CONSUMED  # It was delivered, so it can no longer be taken back.
    context.receivers.forget(request)
    context.messages.file(request, state, places.DONE)
    if (
        request.kind == pb.KIND_REPLY_REQUIRED
        and not request.task
        and context.messages.queues.total
    ):
        task, reply = context.id(request.number), request.details.reply
        sweep_task(context, request.to, request.sender, task, reply)


def on_miss_steering(context: Context, signal: signals.MissSteering) -> None:
    for request in filter(None, map(context.messages.find, signal.requests)):
        if request.is_open:
            request.details.mode, request.details.steer_missed = pb.MODE_QUEUE, True
            context.messages.touch(request)


def on_arm_replies(context: Context, signal: signals.ArmReplies) -> None:
    messages, actors = context.messages, context.actors(signal.session)
    numbers, more = context.take(signal.open_requests)
    for request in filter(None, map(messages.find, numbers)):
        # It may have been answered since, with the reply still on its way here.
        armed = request if request.is_open else messages[request.details.reply]
        if not armed.details.wake and (armed is request or armed.state == delivery.NEW):
            armed.details.wake = True
            messages.touch(armed)
    del signal.open_requests[: len(numbers)]
    if more:
        context.later(signal, actors.name)
        return
    named = set(signal.requests)
    replies = replies_for(context, actors.name, places.REPLIES, signal.scope, signal.after)
    taken, more = context.take(replies)
    for reply in taken:
        signal.after = reply.number
        if not named or reply.details.in_reply_to in named:
            reply.details.wake = True
            enqueue(context, actors, reply)
    if more:
        context.later(signal, actors.name)


def on_disarm_results(context: Context, signal: signals.DisarmResults) -> None:
    actors = context.actors(signal.session)
    results = replies_for(context, actors.name, places.RESULTS, signal.scope, signal.after)
    taken, more = context.take(results)
    for result in taken:
        signal.after = result.number
        if result.details.in_reply_to <= signal.before:
            result.details.stale = True
            enqueue(context, actors, result)
    if more:
        context.later(signal, actors.name)


def on_park_stale_results(context: Context, signal: signals.ParkStaleResults) -> None:
    actors = context.actors(signal.session)
    if keeps_results(context, actors) or context.intents.fencing([actors.name], type(signal)):
        return
    # Later ones are looked at when they near the front.
    first = islice(context.messages.queues.scan(actors.name, [places.RESULTS]), HEAD)
    stale, more = context.take(result for result in first if result.details.stale)
    for result in stale:
        enqueue(context, actors, result)
    if more:
        context.later(signal, actors.name)


def on_empty_mailbox(context: Context, signal: signals.EmptyMailbox) -> None:
    # Between two slices, a receiver may have acknowledged a request, which has then started.
    waiting = context.messages.queues.scan(signal.session, (*places.WAITING_QUEUES, places.OPEN))
    mail, more = context.take(chain(waiting, held_from(context, signal.session)))
    for message in mail:
        drop(context, message, delivery.DISCARDED, pb.OUTCOME_CANCELLED, signal.reason)
    if more or context.intents.fencing([signal.session], signals.FinishMail):
        context.later(signal, signal.session)


def on_finish_mail(context: Context, signal: signals.FinishMail) -> None:
    numbers, size = signal.messages[:], 4 * steps.SLICE_ITEMS
    for start in range(size, len(numbers), size):
        rest = signals.FinishMail(session=signal.session, messages=numbers[start : start + size])
        rest.consumed, rest.unspent = signal.consumed, signal.unspent
        context.later(rest, signal.session)
    context.spend(min(len(numbers), size) // 4)
    if signal.consumed:
        on_move(context, signals.Move(messages=numbers[:size], state=delivery.CONSUMED))
    else:
        on_return(context, signals.Return(messages=numbers[:size], unspent=signal.unspent))


def on_message_due(context: Context, signal: signals.MessageDue) -> None:
    message = context.messages.find(signal.message)
    if message is None or not 0 < message.due_at <= context.now:
        return
    details = message.details
    if message.kind == pb.KIND_CONFIRMATION:
        drop(context, message, delivery.EXPIRED, pb.OUTCOME_EXPIRED, "nobody answered in time")
    elif details.alarm:
        drop(context, message, delivery.CONSUMED, pb.OUTCOME_OK, "")
    elif message.is_open and 0 < details.deadline <= context.now:
        drop(context, message, delivery.EXPIRED, pb.OUTCOME_TIMED_OUT, "its deadline passed")
    elif message.queue != places.SCHEDULED or 0 < details.expires_at <= context.now:
        drop(context, message, delivery.EXPIRED, pb.OUTCOME_TIMED_OUT, "its ttl passed")
    elif message.is_open and is_closed(context, message.sender, message.to, message.task):
        drop(context, message, delivery.WITHDRAWN, pb.OUTCOME_CANCELLED, "its task was closed")
    else:
        details.stale = details.stale or is_closed(
            context, message.sender, message.to, message.task
        )
        message.enqueued_at = context.now
        arrive(context, context.actors(message.to), message)


def postpone_retention(context: Context, message: Message, ended_at: float) -> None:
    if message.queue == places.DONE:
        message.ended_at = ended_at
        context.messages.touch(message)


def mark_forwarded(context: Context, message: Message) -> None:
    """Another project has accepted it."""
    message.attempts, message.delivered_at = 1, context.now
    place = places.OPEN if message.is_open else places.DONE
    context.messages.file(message, delivery.DELIVERED, place)


def on_discard_mail(context: Context, signal: signals.DiscardMail) -> None:
    message = context.messages[signal.message]
    if message.state in delivery.WAITING:
        drop(context, message, delivery.DISCARDED, pb.OUTCOME_CANCELLED, signal.reason)


def move_times(context: Context, message: Message, step: float) -> None:
    """After the clock has stepped back."""
    details = message.details
    before = (details.deadline, details.expires_at, details.deliver_at)
    details.deadline = details.deadline and details.deadline - step
    # The ttl of mail that is still to be delivered counts from its `deliver_at`.
    if message.queue != places.SCHEDULED and details.deliver_at <= context.now + step:
        details.expires_at = details.expires_at and details.expires_at - step
        details.deliver_at = details.deliver_at and details.deliver_at - step
    if before != (details.deadline, details.expires_at, details.deliver_at):
        context.messages.touch(message)

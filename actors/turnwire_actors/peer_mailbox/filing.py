"""Where arriving and returning mail goes."""

from turnwire_actors.context import Context
from turnwire_actors.mail import delivery
from turnwire_actors.mail import message as places
from turnwire_actors.mail.message import Message
from turnwire_actors.peer_mailbox.state import OFFERS_PER_EFFORT
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.queries import is_paused
from turnwire_actors.transcripts import note_mail, note_posted
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def accept(context: Context, actors: SessionActors, message: Message) -> None:
    """Files new mail with its recipient."""
    if actors.session.agent:
        note_mail(context, actors, message)
    if message.supersede and not message.details.stale:
        for older in context.messages.progress(actors.name, message.sender, message.supersede):
            if older is not message:
                supersede(context, older, message.number)
    if message.details.deliver_at > context.now:
        context.messages.file(message, delivery.SCHEDULED, places.SCHEDULED)
    else:
        arrive(context, actors, message)


def arrive(context: Context, actors: SessionActors, message: Message) -> None:
    enqueue(context, actors, message)
    if message.kind == pb.KIND_REPLY_REQUIRED:
        if actors.session.agent and context.holds.in_force and message.human_request:
            context.send(signals.RequestUnderHold(request=message.number))
        if actors.session.agent and message.details.mode > pb.MODE_QUEUE:
            context.send(signals.UrgentRequest(request=message.number))
    elif message.state == delivery.PARKED:
        context.changes.counts["wakes_avoided"] += 1
    if message.kind == pb.KIND_TERMINAL and not message.details.in_reply_to:
        close_task(context, message)


def close_task(context: Context, terminal: Message) -> None:
    context.send(
        signals.CloseTask(
            one=terminal.sender, other=terminal.to, task=terminal.task, terminal=terminal.number
        )
    )


def enqueue(context: Context, actors: SessionActors, message: Message) -> None:
    """Puts a message in the queue where it waits. Only queued mail can start a turn."""
    details, agent = message.details, actors.session.agent
    state = delivery.QUEUED
    if message.kind == pb.KIND_REPLY_REQUIRED:
        place = places.HUMAN if message.origin == pb.ORIGIN_HUMAN else places.WORK
    elif not agent:
        place = places.RESULTS if details.in_reply_to else places.AMBIENT
    elif details.wake and (not details.stale or keeps_results(context, actors)):
        place = places.RESULTS
    elif details.stale:
        state, place = delivery.PARKED, places.STALE
    else:
        state, place = delivery.PARKED, places.REPLIES if details.in_reply_to else places.AMBIENT
        actors.mailbox.generation += 1
        context.records.put(actors.mailbox)
    context.messages.file(message, state, place)
    if not agent:
        offer(context, message)
    elif state == delivery.QUEUED:
        context.changed[actors.name] = None


def offer(context: Context, message: Message) -> None:
    """For mail that waits in a plain mailbox."""
    offers = context.receivers.offer(message)
    context.effort += offers // OFFERS_PER_EFFORT
    if not offers:
        context.ready[""].setdefault(message.to, context.now)


def keeps_results(context: Context, actors: SessionActors) -> bool:
    """Whether results are being kept for the human request that follows a cancel."""
    return bool(actors.owner.resuming_request) or is_paused(context, actors)


def supersede(context: Context, message: Message, by: int) -> None:
    message.own_details().superseded_by = by
    context.messages.file(message, delivery.SUPERSEDED, places.DONE)


def drop(
    context: Context, message: Message, state: pb.DeliveryState, outcome: pb.Outcome, reason: str
) -> None:
    """Ends a message without delivering it. A requester is told `outcome`."""
    if message.is_open:
        settle = signals.Settle(request=message.number, outcome=outcome, error=reason, state=state)
        context.send(settle)
        return
    context.send(signals.Undelivered(message=message.number, error=reason))
    context.receivers.forget(message)
    context.messages.file(message, state, places.DONE)


def on_post(context: Context, signal: signals.Post) -> None:
    """Files a reply, or mail from the system. Neither is refused when its lane is full."""
    messages = context.messages
    message = messages[signal.message]
    details = message.details
    actors = context.find(message.to)
    note_posted(context, actors, message)
    if details.return_to:
        answered = pb.Message(in_reply_to=messages[details.in_reply_to].details.source)
        context.outbox.add_mail(message, details.return_to, pb.Parcel(message=answered))
    elif actors is None:
        messages.file(message, delivery.CONSUMED, places.DONE)  # Its requester reads it by waiting.
    elif actors.session.archived:
        messages.file(message, delivery.DISCARDED, places.DONE)
    elif context.waits.is_taken(details.in_reply_to) and not details.stale:
        messages.hand_over(message, delivery.DELIVERED)
    elif details.outcome == pb.OUTCOME_WITHDRAWN or (details.alarm and details.stale):
        messages.file(message, delivery.CONSUMED, places.DONE)  # Nobody is left to tell.
    elif details.live_answer:
        messages.hand_over(message, delivery.DELIVERED)  # Its turn may not have begun to wait yet.
        turn = messages[details.in_reply_to].details.turn
        context.send(signals.Take(session=actors.name, turn=turn, replies=[message.number]))
    else:
        enqueue(context, actors, message)

"""Mail going to a turn, coming back from one, and ending."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.mail import delivery
from turnwire_actors.mail import message as places
from turnwire_actors.mail.message import Message
from turnwire_actors.mail.queues import HEAD
from turnwire_actors.peer_mailbox.filing import arrive, drop, enqueue, keeps_results
from turnwire_actors.peer_mailbox.queries import is_closed
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project


def consume(project: Project, message: Message) -> None:
    project.messages.file(
        message, delivery.CONSUMED, places.OPEN if message.is_open else places.DONE
    )


@handles(signals.Move)
def on_move(project: Project, signal: signals.Move) -> None:
    messages, state = project.messages, signal.state
    for message in filter(None, map(messages.find, signal.messages)):
        if message.state == state or not delivery.TRANSITIONS[message.state]:
            continue  # Its outcome came first, or an earlier turn has consumed it.
        if state in (delivery.CLAIMED, delivery.DELIVERED):
            messages.hand_over(message, state)
        elif state == delivery.CONSUMED:
            consume(project, message)
        elif state in delivery.WAITING:
            message.attempts -= signal.unspent
            messages.file(message, state, places.IN_HAND)  # Kept for its retry.
        else:
            messages.file(message, state, places.DONE)


@handles(signals.Return)
def on_return(project: Project, signal: signals.Return) -> None:
    for message in filter(None, map(project.messages.find, signal.messages)):
        if message.queue == places.IN_HAND:
            message.attempts -= signal.unspent
            enqueue(project, project.actors(message.to), message)


@handles(signals.Retire)
def on_retire(project: Project, signal: signals.Retire) -> None:
    request = project.messages[signal.request]
    state = signal.state
    if request.state == delivery.CONSUMED:
        project.messages.announce(request)  # Its outcome is news, though its state is not.
        state = delivery.CONSUMED
    elif state not in delivery.TRANSITIONS[request.state]:
        state = delivery.CONSUMED  # It was delivered, so it can no longer be taken back.
    project.receivers.forget(request)
    project.messages.file(request, state, places.DONE)


@handles(signals.MissSteering)
def on_miss_steering(project: Project, signal: signals.MissSteering) -> None:
    for request in filter(None, map(project.messages.find, signal.requests)):
        if request.is_open:
            request.details.mode, request.details.steer_missed = pb.MODE_QUEUE, True
            project.messages.touch(request)


@handles(signals.ArmReplies)
def on_arm_replies(project: Project, signal: signals.ArmReplies) -> None:
    for reply in project.messages.queues.scan(signal.session, [places.REPLIES]):
        named = not signal.requests or reply.details.in_reply_to in signal.requests
        if named and reply.details.scope == signal.scope:
            reply.details.wake = True
            enqueue(project, project.actors(signal.session), reply)


@handles(signals.DisarmResults)
def on_disarm_results(project: Project, signal: signals.DisarmResults) -> None:
    for result in project.messages.queues.scan(signal.session, [places.RESULTS]):
        if signal.scope in (0, result.details.scope):
            result.details.stale = True
            enqueue(project, project.actors(signal.session), result)


@handles(signals.ParkStaleResults)
def on_park_stale_results(project: Project, signal: signals.ParkStaleResults) -> None:
    actors = project.actors(signal.session)
    if keeps_results(project, actors):
        return
    fresh = 0
    for result in project.messages.queues.scan(actors.name, [places.RESULTS]):
        if result.details.stale:
            enqueue(project, actors, result)
        elif (fresh := fresh + 1) == HEAD:
            break  # The rest get their turn as the queue moves.


@handles(signals.EmptyMailbox)
def on_empty_mailbox(project: Project, signal: signals.EmptyMailbox) -> None:
    waiting = project.messages.queues.scan(signal.session, places.WAITING_QUEUES)
    for message in (*waiting, *project.receivers.held_from(signal.session)):
        drop(project, message, delivery.DISCARDED, pb.OUTCOME_CANCELLED, signal.reason)


@handles(signals.MessageDue)
def on_message_due(project: Project, signal: signals.MessageDue) -> None:
    message = project.messages.find(signal.message)
    if message is None or not 0 < message.due_at <= project.now:
        return
    details = message.details
    if message.kind == pb.KIND_CONFIRMATION:
        drop(project, message, delivery.EXPIRED, pb.OUTCOME_EXPIRED, "nobody answered in time")
    elif message.is_open and 0 < details.deadline <= project.now:
        drop(project, message, delivery.EXPIRED, pb.OUTCOME_TIMED_OUT, "its deadline passed")
    elif message.queue != places.SCHEDULED or 0 < details.expires_at <= project.now:
        drop(project, message, delivery.EXPIRED, pb.OUTCOME_TIMED_OUT, "its ttl passed")
    elif message.is_open and is_closed(project, message.sender, message.to, message.task):
        drop(project, message, delivery.WITHDRAWN, pb.OUTCOME_CANCELLED, "its task was closed")
    else:
        details.stale = details.stale or is_closed(
            project, message.sender, message.to, message.task
        )
        message.enqueued_at = project.now
        arrive(project, project.actors(message.to), message)

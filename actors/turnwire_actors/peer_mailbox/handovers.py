"""Mail going to a turn, coming back from one, and ending."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel import delivery
from turnwire_actors.kernel import message as places
from turnwire_actors.kernel.message import Message
from turnwire_actors.kernel.queues import HEAD
from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.peer_mailbox.filing import arrive, drop, enqueue, is_gathering
from turnwire_actors.peer_mailbox.tasks import is_closed
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project


def consume(project: Project, message: Message) -> None:
    project.ledger.file(message, delivery.CONSUMED, places.OPEN if message.is_open else places.DONE)


@handles(signals.Move)
def on_move(project: Project, signal: signals.Move) -> None:
    ledger, state = project.ledger, signal.state
    for message in filter(None, map(ledger.find, signal.messages)):
        if message.state == state or not delivery.TRANSITIONS[message.state]:
            continue  # Its outcome came first, or an earlier turn has consumed it.
        if state in (delivery.CLAIMED, delivery.DELIVERED):
            ledger.hand_over(message, state)
        elif state == delivery.CONSUMED:
            consume(project, message)
        elif state in delivery.WAITING:
            message.attempts -= signal.unspent
            ledger.file(message, state, places.IN_HAND)  # Kept for its retry.
        else:
            ledger.file(message, state, places.DONE)


@handles(signals.Return)
def on_return(project: Project, signal: signals.Return) -> None:
    for message in filter(None, map(project.ledger.find, signal.messages)):
        if message.queue == places.IN_HAND:
            message.attempts -= signal.unspent
            enqueue(project, project.seat(message.to), message)


@handles(signals.Retire)
def on_retire(project: Project, signal: signals.Retire) -> None:
    request = project.ledger[signal.request]
    state = signal.state
    if request.state == delivery.CONSUMED:
        project.ledger.announce(request)  # Its outcome is news, though its state is not.
        state = delivery.CONSUMED
    elif state not in delivery.TRANSITIONS[request.state]:
        state = delivery.CONSUMED  # It was delivered, so it can no longer be taken back.
    project.receivers.forget(request)
    project.ledger.file(request, state, places.DONE)


@handles(signals.MissSteering)
def on_miss_steering(project: Project, signal: signals.MissSteering) -> None:
    for request in filter(None, map(project.ledger.find, signal.requests)):
        if request.is_open:
            request.terms.mode, request.terms.steer_missed = pb.MODE_QUEUE, True
            project.ledger.touch(request)


@handles(signals.ArmReplies)
def on_arm_replies(project: Project, signal: signals.ArmReplies) -> None:
    for reply in project.ledger.queues.scan(signal.session, [places.REPLIES]):
        named = not signal.requests or reply.terms.in_reply_to in signal.requests
        if named and reply.terms.scope == signal.scope:
            reply.terms.wake = True
            enqueue(project, project.seat(signal.session), reply)


@handles(signals.DisarmResults)
def on_disarm_results(project: Project, signal: signals.DisarmResults) -> None:
    for result in project.ledger.queues.scan(signal.session, [places.RESULTS]):
        if signal.scope in (0, result.terms.scope):
            result.terms.stale = True
            enqueue(project, project.seat(signal.session), result)


@handles(signals.ParkStaleResults)
def on_park_stale_results(project: Project, signal: signals.ParkStaleResults) -> None:
    seat = project.seat(signal.session)
    if is_gathering(project, seat):
        return
    fresh = 0
    for result in project.ledger.queues.scan(seat.name, [places.RESULTS]):
        if result.terms.stale:
            enqueue(project, seat, result)
        elif (fresh := fresh + 1) == HEAD:
            break  # The rest get their turn as the queue moves.


@handles(signals.EmptyMailbox)
def on_empty_mailbox(project: Project, signal: signals.EmptyMailbox) -> None:
    waiting = project.ledger.queues.scan(signal.session, places.WAITING_QUEUES)
    for message in (*waiting, *project.receivers.held_from(signal.session)):
        drop(project, message, delivery.DISCARDED, pb.OUTCOME_CANCELLED, signal.reason)


@handles(signals.MessageDue)
def on_message_due(project: Project, signal: signals.MessageDue) -> None:
    message = project.ledger.find(signal.message)
    if message is None or not 0 < message.due_at <= project.now:
        return
    terms = message.terms
    if message.kind == pb.KIND_CONFIRMATION:
        drop(project, message, delivery.EXPIRED, pb.OUTCOME_EXPIRED, "nobody answered in time")
    elif message.is_open and 0 < terms.deadline <= project.now:
        drop(project, message, delivery.EXPIRED, pb.OUTCOME_TIMED_OUT, "its deadline passed")
    elif message.queue != places.SCHEDULED or 0 < terms.expires_at <= project.now:
        drop(project, message, delivery.EXPIRED, pb.OUTCOME_TIMED_OUT, "its ttl passed")
    elif message.is_open and is_closed(project, message.sender, message.to, message.task):
        drop(project, message, delivery.WITHDRAWN, pb.OUTCOME_CANCELLED, "its task was closed")
    else:
        terms.stale = terms.stale or is_closed(project, message.sender, message.to, message.task)
        message.enqueued_at = project.now
        arrive(project, project.seat(message.to), message)

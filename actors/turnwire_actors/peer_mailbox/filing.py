"""Where arriving and returning mail goes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel import delivery
from turnwire_actors.kernel import message as places
from turnwire_actors.kernel.message import Message
from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.supervisor.holds import is_paused
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.seat import Seat

_LANE_QUEUES = {
    pb.LANE_RESPONSE: (places.RESULTS, places.REPLIES),
    pb.LANE_WORK: (places.HUMAN, places.WORK, places.SCHEDULED),
    pb.LANE_AMBIENT: (places.AMBIENT, places.STALE, places.SCHEDULED),
}


def room_in(project: Project, to: str, lane: pb.Lane) -> int:
    """How many more messages a lane takes. Scheduled mail counts against work and ambient."""
    return project.limits.lane_messages - project.ledger.queues.depth(to, *_LANE_QUEUES[lane])


def has_room(project: Project, to: str, lane: pb.Lane) -> bool:
    # No lane can be full while the whole project holds fewer messages than one lane takes.
    return (
        project.ledger.queues.total < project.limits.lane_messages or room_in(project, to, lane) > 0
    )


def accept(project: Project, seat: Seat, message: Message) -> None:
    """Files new mail with its recipient."""
    if message.supersede and not message.terms.stale:
        for older in project.ledger.waiting(seat.name, message.sender, supersede=message.supersede):
            if older is not message:
                supersede(project, older, message.number)
    if message.terms.deliver_at > project.now:
        project.ledger.file(message, delivery.SCHEDULED, places.SCHEDULED)
    else:
        arrive(project, seat, message)


def arrive(project: Project, seat: Seat, message: Message) -> None:
    enqueue(project, seat, message)
    if message.kind == pb.KIND_REPLY_REQUIRED:
        if seat.session.agent and project.supervisor.holds and message.mandate:
            project.send(signals.RequestUnderHold(request=message.number))
        if seat.session.agent and message.terms.mode > pb.MODE_QUEUE:
            project.send(signals.UrgentRequest(request=message.number))
    elif message.state == delivery.PARKED:
        project.batch.counts["wakes_avoided"] += 1
    if message.kind == pb.KIND_TERMINAL and not message.terms.in_reply_to:
        close_task(project, message)


def close_task(project: Project, terminal: Message) -> None:
    project.send(
        signals.CloseTask(
            one=terminal.sender, other=terminal.to, task=terminal.task, terminal=terminal.number
        )
    )


def enqueue(project: Project, seat: Seat, message: Message) -> None:
    """Puts a message in the queue where it waits. Only queued mail can start a turn."""
    terms, agent = message.terms, seat.session.agent
    state = delivery.QUEUED
    if message.kind == pb.KIND_REPLY_REQUIRED:
        place = places.HUMAN if message.origin == pb.ORIGIN_HUMAN else places.WORK
    elif not agent:
        place = places.RESULTS if terms.in_reply_to else places.AMBIENT
    elif terms.wake and (not terms.stale or is_gathering(project, seat)):
        place = places.RESULTS
    elif terms.stale:
        state, place = delivery.PARKED, places.STALE
    else:
        state, place = delivery.PARKED, places.REPLIES if terms.in_reply_to else places.AMBIENT
        seat.mailbox.generation += 1
        project.records.put(seat.mailbox)
    project.ledger.file(message, state, place)
    if not agent:
        project.receivers.offer(project, message)
    elif state == delivery.QUEUED:
        project.changed[seat.name] = None


def is_gathering(project: Project, seat: Seat) -> bool:
    """Whether results are being kept for the human request that follows a cancel."""
    return bool(seat.owner.gather) or is_paused(project, seat)


def supersede(project: Project, message: Message, by: int) -> None:
    message.own_terms().superseded_by = by
    project.ledger.file(message, delivery.SUPERSEDED, places.DONE)


def drop(
    project: Project, message: Message, state: pb.DeliveryState, outcome: pb.Outcome, reason: str
) -> None:
    """Ends a message without delivering it. A requester is told `outcome`."""
    if message.is_open:
        settle = signals.Settle(request=message.number, outcome=outcome, error=reason, state=state)
        project.send(settle)
        return
    if not (message.terms.error or message.terms.in_reply_to):  # A reply's error is its request's.
        message.own_terms().error = reason
    project.receivers.forget(message)
    project.ledger.file(message, state, places.DONE)


@handles(signals.Post)
def on_post(project: Project, signal: signals.Post) -> None:
    """Files a reply, or mail from the system. Neither is ever refused for lack of room."""
    ledger = project.ledger
    message = ledger[signal.message]
    terms = message.terms
    seat = project.find(message.to)
    if terms.return_to:
        answered = pb.Message(in_reply_to=ledger[terms.in_reply_to].terms.source)
        project.outbox.add_mail(message, terms.return_to, pb.Parcel(message=answered))
    elif seat is None:
        ledger.file(message, delivery.CONSUMED, places.DONE)  # Its requester reads it by waiting.
    elif seat.session.archived:
        ledger.file(message, delivery.DISCARDED, places.DONE)
    elif project.waits.is_taken(terms.in_reply_to) and not terms.stale:
        ledger.hand_over(message, delivery.DELIVERED)
    elif terms.outcome == pb.OUTCOME_WITHDRAWN:
        ledger.file(message, delivery.CONSUMED, places.DONE)  # Nobody is left to tell.
    elif terms.live_answer:
        ledger.hand_over(message, delivery.DELIVERED)  # Its turn may not have begun to wait yet.
        turn = ledger[terms.in_reply_to].terms.turn
        project.send(signals.Take(session=seat.name, turn=turn, replies=[message.number]))
    else:
        enqueue(project, seat, message)

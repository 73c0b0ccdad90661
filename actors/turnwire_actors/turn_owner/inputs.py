"""What reaches a turn while it runs: replies that it waits for, steering, and its inbox."""

from bisect import insort
from collections.abc import Iterable

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import TURN
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import PARKED_QUEUES, REQUEST_QUEUES, Message
from turnwire_actors.peer_mailbox.queries import pending_notice
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.turn_owner.endings import stop
from turnwire_actors.turn_owner.interruptions import note_interruption
from turnwire_actors.turn_owner.state import Turn
from turnwire_actors.views.messages import first_page
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

TAKEN_KEPT = 256
"""How many of the replies that a turn has waited for stay in its hand until it ends."""


def take_steering(context: Context, actors: SessionActors, turn: Turn, call: str) -> list[Message]:
    found = filter(None, map(context.messages.find, turn.steering))
    requests, _ = first_page((m for m in found if m.queue in REQUEST_QUEUES), len(turn.steering))
    if numbers := _give(context, actors, turn, call, requests):
        turn.steering = [number for number in turn.steering if number > numbers[-1]]
        turn.steered += numbers
        context.send(signals.Steered(request=turn.work.request, steering_requests=numbers))
    return requests


def take_inbox(
    context: Context, actors: SessionActors, turn: Turn, call: str, size: int
) -> list[Message]:
    mail, _ = first_page(context.messages.queues.scan(actors.name, PARKED_QUEUES), size)
    turn.inbox += _give(context, actors, turn, call, mail)
    context.send(signals.RetireNotice(session=actors.name))
    return mail


def given_before(context: Context, turn: Turn, call: str) -> list[Message] | None:
    """What a call handed over, if this is a retry of it."""
    if call and call == turn.last_call:
        return [context.messages[number] for number in turn.last_given]
    return None


def _give(
    context: Context, actors: SessionActors, turn: Turn, call: str, mail: list[Message]
) -> list[int]:
    numbers = [message.number for message in mail]
    if numbers:
        turn.last_call, turn.last_given = call, tuple(numbers)
        context.save(actors.owner)
        context.send(signals.Move(messages=numbers, state=delivery.DELIVERED))
    return numbers


def on_take(context: Context, signal: signals.Take) -> None:
    actors = context.actors(signal.session)
    turn = actors.owner.turn
    if turn is None or turn.number != signal.turn:
        # The turn has ended since this signal was sent.
        context.send(signals.Return(messages=signal.replies, unspent=True))
        return
    turn.results += [number for number in signal.replies if number not in turn.results]
    context.send(signals.Move(messages=signal.replies, state=delivery.DELIVERED))
    if turn.rearmed:  # What it has waited for, it does not expect at a wake.
        turn.rearmed = tuple(number for number in turn.rearmed if number not in signal.replies)
    if len(turn.results) > turn.granted + TAKEN_KEPT:
        _consume_oldest(context, turn)
    context.save(actors.owner)


def _consume_oldest(context: Context, turn: Turn) -> None:
    """Keeps a long turn's record short. A retry still finds these replies by waiting for them."""
    oldest = slice(turn.granted, turn.granted + max(TAKEN_KEPT // 8, 1))
    replies = [context.messages[number] for number in turn.results[oldest]]
    del turn.results[oldest]
    approvals = (r.details.in_reply_to for r in replies if r.details.outcome == pb.OUTCOME_APPROVED)
    turn.recalled += tuple(approvals)
    context.send(signals.Move(messages=[r.number for r in replies], state=delivery.CONSUMED))


def on_urgent_request(context: Context, signal: signals.UrgentRequest) -> None:
    request = context.messages[signal.request]
    actors = context.actors(request.to)
    owner, turn, mode = actors.owner, actors.owner.turn, request.details.mode
    if signal.resuming_request:
        owner.resuming_request = request.number
        owner.next.append(request.number)
    elif signal.exempt:
        insort(owner.exempt, request.number)
    elif mode == pb.MODE_INTERRUPT:
        owner.next.append(request.number)
        note_interruption(context, actors, request)
        if turn:
            stop(context, actors, turn, f"interrupted by {context.id(request.number)}")
    elif turn and turn.steers and turn.work.request and not turn.cancelled:
        turn.steering.append(request.number)
        nudge = pb.AttachResponse(steer_turn_id=context.id(turn.number, TURN))
        context.changes.to_workers.append((turn.worker, nudge))
    else:
        context.send(signals.MissSteering(requests=[request.number]))
    context.save(owner)


def recall(context: Context, actors: SessionActors, turn: Turn, asked: Message) -> None:
    """Notes that a turn asked again and saw an approval. If the turn is lost, that is spent."""
    if asked.details.outcome == pb.OUTCOME_APPROVED and asked.number not in turn.recalled:
        turn.recalled += (asked.number,)
        context.save(actors.owner)


def note_saved_state(context: Context, actors: SessionActors, turn: Turn) -> None:
    turn.state_turn = turn.number
    context.save(actors.owner)


def show_notice(context: Context, actors: SessionActors) -> pb.Notice | None:
    if notice := pending_notice(context, actors):
        context.send(signals.RetireNotice(session=actors.name))
    return notice


def rearm(context: Context, turn: Turn, requests: Iterable[Message]) -> None:
    """A retry is granted the results that came while it was away, although none woke it.

    If it repeats their requests, or asks to be woken for them, it is doing its first part again and
    expects them at its wake. Its yield must then leave them queued.
    """
    work = turn.work
    if work.resumes and work.first_trigger not in (pb.TRIGGER_RESULT, pb.TRIGGER_UNSPECIFIED):
        replies = {request.details.reply for request in requests}.difference(turn.rearmed)
        if granted := sorted(replies.intersection(turn.results)):
            turn.rearmed += tuple(granted)
            context.save(context.actors(turn.session).owner)

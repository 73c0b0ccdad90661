"""What reaches a turn while it runs: replies that it waits for, steering, and its inbox."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel.address import TURN
from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import PARKED_QUEUES, REQUEST_QUEUES, Message
from turnwire_actors.turn_owner.endings import stop
from turnwire_actors.turn_owner.interruptions import note_interruption
from turnwire_actors.views.messages import first_page
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.session_actors import SessionActors
    from turnwire_actors.turn_owner.state import Turn


def take_steering(project: Project, actors: SessionActors, turn: Turn, call: str) -> list[Message]:
    found = filter(None, map(project.messages.find, turn.steering))
    requests, _ = first_page((m for m in found if m.queue in REQUEST_QUEUES), len(turn.steering))
    if numbers := _give(project, actors, turn, call, requests):
        turn.steering = [number for number in turn.steering if number > numbers[-1]]
        turn.steered += numbers
        project.send(signals.Steered(request=turn.work.request, steering_requests=numbers))
    return requests


def take_inbox(
    project: Project, actors: SessionActors, turn: Turn, call: str, size: int
) -> list[Message]:
    mail, _ = first_page(project.messages.queues.scan(actors.name, PARKED_QUEUES), size)
    turn.inbox += _give(project, actors, turn, call, mail)
    project.send(signals.RetireNotice(session=actors.name))
    return mail


def given_before(project: Project, turn: Turn, call: str) -> list[Message] | None:
    """What a call handed over, if this is a retry of it."""
    if call and call == turn.last_call:
        return [project.messages[number] for number in turn.last_given]
    return None


def _give(
    project: Project, actors: SessionActors, turn: Turn, call: str, mail: list[Message]
) -> list[int]:
    numbers = [message.number for message in mail]
    if numbers:
        turn.last_call, turn.last_given = call, tuple(numbers)
        project.save(actors, actors.owner)
        project.send(signals.Move(messages=numbers, state=delivery.DELIVERED))
    return numbers


@handles(signals.Take)
def on_take(project: Project, signal: signals.Take) -> None:
    actors = project.actors(signal.session)
    turn = actors.owner.turn
    if turn is None or turn.number != signal.turn:
        # It ended in the command that brought these.
        project.send(signals.Return(messages=signal.replies, unspent=True))
        return
    turn.results += [number for number in signal.replies if number not in turn.results]
    project.send(signals.Move(messages=signal.replies, state=delivery.DELIVERED))
    project.save(actors, actors.owner)


@handles(signals.UrgentRequest)
def on_urgent_request(project: Project, signal: signals.UrgentRequest) -> None:
    request = project.messages[signal.request]
    actors = project.actors(request.to)
    owner, turn, mode = actors.owner, actors.owner.turn, request.details.mode
    if signal.resuming_request:
        owner.resuming_request = request.number
        owner.next.append(request.number)
    elif signal.exempt:
        owner.exempt.append(request.number)
    elif mode == pb.MODE_INTERRUPT:
        owner.next.append(request.number)
        note_interruption(project, actors, request)
        if turn:
            stop(project, actors, turn, f"interrupted by {project.id(request.number)}")
    elif turn and turn.steers and turn.work.request and not turn.cancelled:
        turn.steering.append(request.number)
        nudge = pb.AttachResponse(steer_turn_id=project.id(turn.number, TURN))
        project.changes.to_workers.append((turn.worker, nudge))
    else:
        project.send(signals.MissSteering(requests=[request.number]))
    project.save(actors, owner)

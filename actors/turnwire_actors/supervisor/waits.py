"""Open waits. They last as long as their calls, and are not stored."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel.address import TURN
from turnwire_actors.kernel.changes import Answer
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import Message
from turnwire_actors.mail.messages import RESIDENT_BODY_BYTES
from turnwire_actors.session.queries import has_delegated_work
from turnwire_actors.supervisor.state import Wait
from turnwire_actors.views.messages import fill_message, fill_within
from turnwire_actors.views.sessions import session_view
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.session_actors import SessionActors
    from turnwire_actors.turn_owner.state import Turn


def check_space(project: Project) -> None:
    project.limits.check("open_waits", len(project.waits.by_call) + 1, "the open waits")


def begin(project: Project, wait: Wait, requests: list[Message], turn: Turn | None) -> None:
    waits, messages = project.waits, project.messages
    if turn:
        wait.session, wait.turn = turn.session, turn.number
        # A reply that another open request has yielded for stays, to wake that request.
        wait.takes = frozenset(
            request.number
            for request in requests
            if request.sender == turn.session
            and (
                request.details.scope == turn.work.scope
                or not messages.is_open(request.details.scope)
            )
        )
    wait.open = {request.number for request in requests if request.is_open}
    if wait.missing <= 0:
        _take(project, wait)
        project.drain()
        project.changes.answers.append((wait.call, _response(project, wait)))
        return
    waits.by_call[wait.call] = wait
    for number in wait.open:
        waits.by_request.setdefault(number, {})[wait] = None
    if turn:
        waits.by_turn.setdefault(turn.number, []).append(wait)
        project.send(signals.Waiting(turn=turn.number))


def end(project: Project, wait: Wait, answer: Answer) -> None:
    waits = project.waits
    del waits.by_call[wait.call]
    for number in wait.open:
        del waits.by_request[number][wait]
        if not waits.by_request[number]:
            del waits.by_request[number]
    if wait.turn:
        waits.by_turn[wait.turn].remove(wait)
        if not waits.by_turn[wait.turn]:
            del waits.by_turn[wait.turn]
            project.send(signals.Waiting(turn=wait.turn))
    project.changes.answers.append((wait.call, answer))


def end_settled_waits(project: Project, actors: SessionActors) -> None:
    if actors.name in project.waits.until_settled and not has_delegated_work(project, actors):
        response = pb.WaitUntilSettledResponse(session=session_view(project, actors))
        for call in project.waits.until_settled.pop(actors.name):
            project.changes.answers.append((call, response))


def _take(project: Project, wait: Wait, last: int = 0) -> None:
    """Only a wait that is met takes replies: one that never is would consume them unseen."""
    find = project.messages.find
    for request in filter(None, map(find, sorted(wait.takes - wait.open))):
        reply = find(request.details.reply)
        in_hand = delivery.DELIVERED if request.number == last else delivery.CLAIMED
        if reply and (reply.state == in_hand or reply.state in delivery.WAITING):
            project.changes.counts["wakes_avoided"] += reply.details.wake
            project.send(signals.Take(session=wait.session, turn=wait.turn, replies=[reply.number]))


def _response(project: Project, wait: Wait) -> Answer:
    find, replies, size = project.messages.find, [], 0
    for number in wait.requests:
        # One that ended in this very command may not have been filed, or taken, yet.
        request = None if number in wait.open else find(number)
        if request and (reply := find(request.details.reply)):
            replies.append(reply)
            size += reply.size
    if len(replies) < wait.count:
        return Refusal(pb.REASON_MESSAGE_NOT_FOUND, "retention has removed the reply")
    if size <= RESIDENT_BODY_BYTES:
        return _render(project, wait, replies)
    rendered, key = project.changes.rendered, (wait.is_ask, *((r.number, r.state) for r in replies))
    if key not in rendered:
        rendered[key] = _render(project, wait, replies)
    return rendered[key]


def _render(
    project: Project, wait: Wait, replies: list[Message]
) -> pb.AskResponse | pb.WaitResponse:
    if wait.is_ask:
        asked = pb.AskResponse()
        fill_message(project, asked.reply, replies[0])
        return asked
    response = pb.WaitResponse()
    response.truncated_ids.extend(fill_within(project, response.replies, replies))
    return response


@handles(signals.Answered)
def on_answered(project: Project, signal: signals.Answered) -> None:
    request = project.messages[signal.request]
    for wait in project.waits.by_request.pop(request.number, ()):
        wait.open.remove(request.number)
        if wait.missing <= 0:
            if wait.takes:
                _take(project, wait, request.number)
            end(project, wait, _response(project, wait))


@handles(signals.EndWaits)
def on_end_waits(project: Project, signal: signals.EndWaits) -> None:
    message = f"turn {project.id(signal.turn, TURN)} waits no longer: {signal.reason}"
    for wait in list(project.waits.by_turn.get(signal.turn, ())):
        end(project, wait, Refusal(pb.REASON_STALE_TURN, message))

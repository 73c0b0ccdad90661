"""Open waits. They last as long as their calls, and are not stored."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from turnwire_actors.kernel import delivery
from turnwire_actors.kernel.address import TURN
from turnwire_actors.kernel.batch import Answer, Ticket
from turnwire_actors.kernel.ledger import RESIDENT_BODY_BYTES
from turnwire_actors.kernel.message import Message
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.session.errands import has_delegated_work
from turnwire_actors.views.messages import fill_message, fill_within
from turnwire_actors.views.sessions import session_view
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.seat import Seat
    from turnwire_actors.turn_owner.state import Turn


@dataclass(slots=True, eq=False)
class Wait:
    ticket: Ticket
    requests: tuple[int, ...]
    count: int
    since: float
    is_ask: bool
    session: str = ""
    turn: int = 0
    open: set[int] = field(default_factory=set)
    takes: frozenset[int] = frozenset()
    """The requests whose replies it consumes. For the others it is a pure read."""

    @property
    def missing(self) -> int:
        return self.count - (len(self.requests) - len(self.open))


class Waits:
    def __init__(self) -> None:
        self.by_ticket: dict[Ticket, Wait] = {}
        self.by_request: dict[int, dict[Wait, None]] = {}
        self.by_turn: dict[int, list[Wait]] = {}
        self.until_settled: dict[str, list[Ticket]] = {}

    def is_taken(self, request: int) -> bool:
        """Whether this request's reply meets a wait that consumes it."""
        waits = self.by_request.get(request, ())
        return any(request in wait.takes and wait.missing == 1 for wait in waits)


def check_room(project: Project) -> None:
    project.limits.check("open_waits", len(project.waits.by_ticket) + 1, "the open waits")


def begin(project: Project, wait: Wait, requests: list[Message], turn: Turn | None) -> None:
    waits, ledger = project.waits, project.ledger
    if turn:
        wait.session, wait.turn = turn.session, turn.number
        # A reply that another open request has yielded for stays, to wake that request.
        wait.takes = frozenset(
            request.number
            for request in requests
            if request.sender == turn.session
            and (request.terms.scope == turn.work.scope or not ledger.is_open(request.terms.scope))
        )
    wait.open = {request.number for request in requests if request.is_open}
    if wait.missing <= 0:
        _take(project, wait)
        project.drain()
        project.batch.answers.append((wait.ticket, _response(project, wait)))
        return
    waits.by_ticket[wait.ticket] = wait
    for number in wait.open:
        waits.by_request.setdefault(number, {})[wait] = None
    if turn:
        waits.by_turn.setdefault(turn.number, []).append(wait)
        project.send(signals.Waiting(turn=turn.number))


def end(project: Project, wait: Wait, answer: Answer) -> None:
    waits = project.waits
    del waits.by_ticket[wait.ticket]
    for number in wait.open:
        del waits.by_request[number][wait]
        if not waits.by_request[number]:
            del waits.by_request[number]
    if wait.turn:
        waits.by_turn[wait.turn].remove(wait)
        if not waits.by_turn[wait.turn]:
            del waits.by_turn[wait.turn]
            project.send(signals.Waiting(turn=wait.turn))
    project.batch.answers.append((wait.ticket, answer))


def end_settled_waits(project: Project, seat: Seat) -> None:
    if seat.name in project.waits.until_settled and not has_delegated_work(project, seat):
        response = pb.WaitUntilSettledResponse(session=session_view(project, seat))
        for ticket in project.waits.until_settled.pop(seat.name):
            project.batch.answers.append((ticket, response))


def _take(project: Project, wait: Wait, last: int = 0) -> None:
    """Only a wait that is met takes replies: one that never is would consume them unseen."""
    find = project.ledger.find
    for request in filter(None, map(find, sorted(wait.takes - wait.open))):
        reply = find(request.terms.reply)
        in_hand = delivery.DELIVERED if request.number == last else delivery.CLAIMED
        if reply and (reply.state == in_hand or reply.state in delivery.WAITING):
            project.batch.counts["wakes_avoided"] += reply.terms.wake
            project.send(signals.Take(session=wait.session, turn=wait.turn, replies=[reply.number]))


def _response(project: Project, wait: Wait) -> Answer:
    find, replies, size = project.ledger.find, [], 0
    for number in wait.requests:
        # One that ended in this very command may not have been filed, or taken, yet.
        request = None if number in wait.open else find(number)
        if request and (reply := find(request.terms.reply)):
            replies.append(reply)
            size += reply.size
    if len(replies) < wait.count:
        return Refusal(pb.REASON_MESSAGE_NOT_FOUND, "retention has removed the reply")
    if size <= RESIDENT_BODY_BYTES:
        return _render(project, wait, replies)
    rendered, key = project.batch.rendered, (wait.is_ask, *((r.number, r.state) for r in replies))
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
    request = project.ledger[signal.request]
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

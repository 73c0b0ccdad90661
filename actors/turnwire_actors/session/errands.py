"""What a session has asked of others, and which answers will wake it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel import delivery
from turnwire_actors.kernel.message import REPLIES, RESULTS, Message
from turnwire_actors.kernel.refusal import invalid
from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.session.settlement import cancel
from turnwire_actors.session.state import WakeGroup
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.seat import Seat


def errands(project: Project, seat: Seat, scope: int = 0) -> list[Message]:
    """Its open requests and confirmations: those of one scope, or with 0 all."""
    session = seat.session
    asked = map(project.ledger.__getitem__, (*session.errands, *session.confirmations))
    return [message for message in asked if message.is_open and scope in (0, message.terms.scope)]


def outstanding(project: Project, seat: Seat, scope: int) -> list[Message]:
    """What a yield would wait for. A live confirmation ends with its turn, so it does not count."""
    return [
        message
        for message in errands(project, seat, scope)
        if message.terms.question is None or message.terms.question.keyed
    ]


def unseen_replies(project: Project, seat: Seat, scope: int) -> list[Message]:
    replies = project.ledger.queues.scan(seat.name, (RESULTS, REPLIES))
    return [reply for reply in replies if reply.terms.scope == scope and not reply.terms.stale]


def has_delegated_work(project: Project, seat: Seat) -> bool:
    return bool(seat.session.children) or any(m.terms.job_worker for m in errands(project, seat))


def wake_when(
    project: Project, seat: Seat, scope: int, requests: list[Message], count: int
) -> None:
    for request in requests:
        if request.sender != seat.name or request.terms.scope != scope:
            problem = f"has {project.id(request.number)}, which was not sent for this request"
            raise invalid("message_ids", problem)
    session = seat.session
    numbers = tuple(request.number for request in requests)
    others = [group for group in session.groups if set(group.requests).isdisjoint(numbers)]
    missing = count - sum(not request.is_open for request in requests)
    session.groups = [*others, WakeGroup(scope, numbers, missing)] if missing > 0 else others
    project.save(seat, session)
    arm(project, [request for request in requests if request.is_open])
    project.send(signals.ArmReplies(session=seat.name, scope=scope, requests=numbers))


def arm(project: Project, requests: list[Message]) -> None:
    for request in requests:
        if not request.terms.wake:
            request.terms.wake = True
            project.ledger.touch(request)


def is_undelivered(errand: Message) -> bool:
    return errand.state in delivery.WAITING and not errand.attempts


def abandon(project: Project, seat: Seat, scope: int) -> None:
    """Withdraws what is undelivered and disarms the rest: for one scope, or with 0 for all."""
    reason = "the work that sent it has ended"
    for errand in errands(project, seat, scope):
        errand.terms.disarmed = True
        project.ledger.touch(errand)
        if errand.kind == pb.KIND_CONFIRMATION:
            withdraw_confirmation(project, errand, reason)
        elif is_undelivered(errand):
            cancel(project, errand.number, reason)
        elif not project.is_local(errand.to):
            stop = pb.ParcelCancel(
                message_id=project.id(errand.number), sender=seat.name, reason=reason
            )
            stop.if_waiting = True
            project.outbox.add_cancel(errand.to, stop)
    session = seat.session
    if session.groups:
        session.groups = [group for group in session.groups if scope not in (0, group.scope)]
        project.save(seat, session)
    project.send(signals.DisarmResults(session=seat.name, scope=scope))


def withdraw_confirmation(project: Project, confirmation: Message, reason: str) -> None:
    project.send(
        signals.Settle(
            request=confirmation.number,
            outcome=pb.OUTCOME_WITHDRAWN,
            error=reason,
            state=delivery.WITHDRAWN,
        )
    )


@handles(signals.ErrandSent)
def on_errand_sent(project: Project, signal: signals.ErrandSent) -> None:
    request = project.ledger[signal.request]
    seat = project.seat(request.sender)
    session = seat.session
    session.errands.append(request.number)
    if request.terms.delegation:
        session.children[request.to] = session.children.get(request.to, 0) + 1
    project.save(seat, session)


@handles(signals.ErrandEnded)
def on_errand_ended(project: Project, signal: signals.ErrandEnded) -> None:
    request = project.ledger[signal.request]
    seat = project.seat(request.sender)
    session = seat.session
    if request.kind == pb.KIND_REPLY_REQUIRED:
        session.errands.remove(request.number)
    if request.terms.delegation:
        session.children[request.to] -= 1
        if not session.children[request.to]:
            del session.children[request.to]
    for group in session.groups:
        group.missing -= request.number in group.requests
    session.groups = [group for group in session.groups if group.missing]
    project.save(seat, session)
    if request.terms.delegation or request.terms.job_worker:
        project.send(signals.DelegationEnded(request=request.number))


@handles(signals.ScopeEnded)
def on_scope_ended(project: Project, signal: signals.ScopeEnded) -> None:
    seat = project.seat(signal.session)
    if signal.abandoned:
        abandon(project, seat, signal.scope)
        return
    for confirmation in map(project.ledger.__getitem__, seat.session.confirmations):
        if confirmation.terms.scope == signal.scope:
            withdraw_confirmation(project, confirmation, "the work that asked it has ended")


@handles(signals.TurnEnded)
def on_turn_ended(project: Project, signal: signals.TurnEnded) -> None:
    ledger, seat = project.ledger, project.seat(signal.session)
    for confirmation in map(ledger.__getitem__, seat.session.confirmations):
        question = confirmation.terms.question
        if question and not question.keyed and confirmation.terms.turn == signal.turn:
            withdraw_confirmation(project, confirmation, "its turn ended")
    for confirmation in filter(None, map(ledger.find, signal.spent)):
        assert confirmation.terms.question
        confirmation.terms.question.spent = True
        ledger.touch(confirmation)
    if signal.state == pb.TURN_STATE_YIELDED:
        arm(project, outstanding(project, seat, signal.scope))
        project.send(signals.ArmReplies(session=seat.name, scope=signal.scope))

"""Every request ends here, exactly once, and takes its work with it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel import delivery
from turnwire_actors.kernel.message import OPEN, Message, Terms
from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.views.sessions import confirmation_view
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project


def stamp_reply(
    project: Project,
    request: Message,
    body: bytes,
    outcome: pb.Outcome,
    error: str = "",
    *,
    sender: str = "",
    origin: pb.Origin = pb.ORIGIN_PEER,
    request_id: str = "",
) -> Message:
    asked = request.terms
    terms = Terms(
        in_reply_to=request.number,
        outcome=outcome,
        error=error,
        stale=asked.disarmed or not request.is_open,
        wake=asked.wake and request.is_open,
        cause=asked.cause,
        mandate=asked.mandate,
        mandate_at=asked.mandate_at,
        scope=asked.scope,
        trace_parent=asked.trace_parent,
        trace_state=asked.trace_state,
        return_to=asked.return_to,
        live_answer=bool(asked.question and not asked.question.keyed),
        interruption=asked.interruption,
    )
    return project.ledger.stamp(
        pb.KIND_TERMINAL, sender or request.to, request.sender, origin, body, terms, request_id
    )


def reply_with(project: Project, request: Message, reply: Message) -> None:
    """Settles a request with a stamped reply, or keeps a late one as stale."""
    if request.is_open:
        project.send(
            signals.Settle(request=request.number, reply=reply.number, state=delivery.CONSUMED)
        )
    else:
        project.send(signals.Post(message=reply.number))


def cancel(project: Project, request: int, reason: str) -> None:
    project.send(
        signals.Settle(
            request=request, outcome=pb.OUTCOME_CANCELLED, error=reason, state=delivery.WITHDRAWN
        )
    )


@handles(signals.Settle)
def on_settle(project: Project, signal: signals.Settle) -> None:
    ledger = project.ledger
    request = ledger.find(signal.request)
    if request is None or not request.is_open:
        assert not signal.reply
        return  # An earlier outcome stands.
    terms = request.terms
    if signal.reply:
        reply = ledger[signal.reply]
    else:
        reply = stamp_reply(
            project, request, b"", signal.outcome, signal.error, origin=pb.ORIGIN_SYSTEM
        )
    terms.outcome, terms.error, terms.reply = reply.terms.outcome, reply.terms.error, reply.number
    ledger.touch(request)
    project.send(signals.Retire(request=request.number, state=signal.state))

    if request.kind == pb.KIND_CONFIRMATION:
        _close_confirmation(project, request)
    else:
        _end_work(project, request, reply)
    project.send(signals.Post(message=reply.number))
    project.send(signals.Answered(request=request.number))


def _close_confirmation(project: Project, confirmation: Message) -> None:
    seat = project.seat(confirmation.to)
    seat.session.confirmations.remove(confirmation.number)
    project.save(seat, seat.session)
    project.announce(seat.name, confirmation=confirmation_view(project, confirmation))
    if seat.session.groups:
        project.send(signals.ErrandEnded(request=confirmation.number))


def _end_work(project: Project, request: Message, reply: Message) -> None:
    terms, number = request.terms, request.number
    seat = project.find(request.to)
    if seat is None:
        if reply.origin == pb.ORIGIN_SYSTEM and not reply.terms.source:
            stop = pb.ParcelCancel(
                message_id=project.id(number), sender=request.sender, reason=terms.error
            )
            project.outbox.add_cancel(request.to, stop)
    elif seat.session.agent and not terms.job_worker:
        if seat.owner.turn or seat.owner.pending or seat.owner.gather:
            project.send(signals.RequestEnded(request=number))
        abandoned = terms.outcome != pb.OUTCOME_OK
        if seat.session.confirmations or (abandoned and request.delivered_at):
            project.send(signals.ScopeEnded(session=seat.name, scope=number, abandoned=abandoned))
    for rider in filter(None, map(project.ledger.find, terms.riders)):
        if rider.is_open:
            _share(project, rider, reply)
    if request.task in ("", terms.source):
        task = request.task or project.id(number)
        project.send(
            signals.CloseTask(
                one=request.to,
                other=request.sender,
                task=task,
                terminal=reply.number,
                by_its_reply=not request.task,
            )
        )
    if is_errand(project, request):
        project.send(signals.ErrandEnded(request=number))


def _share(project: Project, rider: Message, reply: Message) -> None:
    body, terms = project.ledger.body(reply), reply.terms
    shared = stamp_reply(project, rider, body, terms.outcome, terms.error, origin=reply.origin)
    # Called at once: a Settle that is already on its way must find the rider settled.
    on_settle(
        project, signals.Settle(request=rider.number, reply=shared.number, state=delivery.CONSUMED)
    )


def is_errand(project: Project, request: Message) -> bool:
    terms = request.terms
    return bool(terms.turn or terms.wake or terms.delegation) and project.is_local(request.sender)


@handles(signals.Steered)
def on_steered(project: Project, signal: signals.Steered) -> None:
    ledger = project.ledger
    request = ledger[signal.request]
    others = tuple(number for number in request.terms.riders if number not in signal.riders)
    request.terms.riders = others if signal.undo else (*others, *signal.riders)
    ledger.touch(request)
    for rider in filter(None, map(ledger.find, signal.riders)):
        if rider.is_open:
            rider.terms.steered_into = 0 if signal.undo else request.number
            ledger.touch(rider)


def started_requests(project: Project, session: str) -> list[int]:
    """Requests that a turn has yielded on, or that a receiver has acknowledged."""
    return [request.number for request in project.ledger.queues.scan(session, [OPEN])]

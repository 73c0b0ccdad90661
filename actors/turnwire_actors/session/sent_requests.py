"""What a session has asked of others, and which answers will wake it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel.refusal import invalid
from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.mail.message import Message
from turnwire_actors.mail.outcomes import cancel_request, withdraw_confirmation
from turnwire_actors.session.queries import is_undelivered, outstanding, sent_requests
from turnwire_actors.session.state import WakeGroup
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.session_actors import SessionActors


def wake_when(
    project: Project, actors: SessionActors, scope: int, requests: list[Message], count: int
) -> None:
    for request in requests:
        if request.sender != actors.name or request.details.scope != scope:
            problem = f"has {project.id(request.number)}, which was not sent for this request"
            raise invalid("message_ids", problem)
    session = actors.session
    numbers = tuple(request.number for request in requests)
    others = [group for group in session.groups if set(group.requests).isdisjoint(numbers)]
    missing = count - sum(not request.is_open for request in requests)
    session.groups = [*others, WakeGroup(scope, numbers, missing)] if missing > 0 else others
    project.save(actors, session)
    arm(project, [request for request in requests if request.is_open])
    project.send(signals.ArmReplies(session=actors.name, scope=scope, requests=numbers))


def arm(project: Project, requests: list[Message]) -> None:
    for request in requests:
        if not request.details.wake:
            request.details.wake = True
            project.messages.touch(request)


def abandon(project: Project, actors: SessionActors, scope: int) -> None:
    """Withdraws what is undelivered and disarms the rest: for one scope, or with 0 for all."""
    reason = "the work that sent it has ended"
    for sent in sent_requests(project, actors, scope):
        sent.details.disarmed = True
        project.messages.touch(sent)
        if sent.kind == pb.KIND_CONFIRMATION:
            withdraw_confirmation(project, sent, reason)
        elif is_undelivered(sent):
            cancel_request(project, sent.number, reason)
        elif not project.is_local(sent.to):
            stop = pb.ParcelCancel(
                message_id=project.id(sent.number), sender=actors.name, reason=reason
            )
            stop.if_waiting = True
            project.outbox.add_cancel(sent.to, stop)
    session = actors.session
    if session.groups:
        session.groups = [group for group in session.groups if scope not in (0, group.scope)]
        project.save(actors, session)
    project.send(signals.DisarmResults(session=actors.name, scope=scope))


@handles(signals.RequestSent)
def on_request_sent(project: Project, signal: signals.RequestSent) -> None:
    request = project.messages[signal.request]
    actors = project.actors(request.sender)
    session = actors.session
    session.sent_requests.append(request.number)
    if request.details.delegation:
        session.children[request.to] = session.children.get(request.to, 0) + 1
    project.save(actors, session)


@handles(signals.SentRequestEnded)
def on_sent_request_ended(project: Project, signal: signals.SentRequestEnded) -> None:
    request = project.messages[signal.request]
    actors = project.actors(request.sender)
    session = actors.session
    if request.kind == pb.KIND_REPLY_REQUIRED:
        session.sent_requests.remove(request.number)
    if request.details.delegation:
        session.children[request.to] -= 1
        if not session.children[request.to]:
            del session.children[request.to]
    for group in session.groups:
        group.missing -= request.number in group.requests
    session.groups = [group for group in session.groups if group.missing]
    project.save(actors, session)
    if request.details.delegation or request.details.job_worker:
        project.send(signals.DelegationEnded(request=request.number))


@handles(signals.ScopeEnded)
def on_scope_ended(project: Project, signal: signals.ScopeEnded) -> None:
    actors = project.actors(signal.session)
    if signal.abandoned:
        abandon(project, actors, signal.scope)
        return
    for confirmation in map(project.messages.__getitem__, actors.session.confirmations):
        if confirmation.details.scope == signal.scope:
            withdraw_confirmation(project, confirmation, "the work that asked it has ended")


@handles(signals.TurnEnded)
def on_turn_ended(project: Project, signal: signals.TurnEnded) -> None:
    messages, actors = project.messages, project.actors(signal.session)
    for confirmation in map(messages.__getitem__, actors.session.confirmations):
        question = confirmation.details.question
        if question and not question.keyed and confirmation.details.turn == signal.turn:
            withdraw_confirmation(project, confirmation, "its turn ended")
    for confirmation in filter(None, map(messages.find, signal.spent)):
        assert confirmation.details.question
        confirmation.details.question.spent = True
        messages.touch(confirmation)
    if signal.state == pb.TURN_STATE_YIELDED:
        arm(project, outstanding(project, actors, signal.scope))
        project.send(signals.ArmReplies(session=actors.name, scope=signal.scope))

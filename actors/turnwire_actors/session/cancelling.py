"""Cancels, rollbacks and archiving: the ways that a session's work is stopped from outside."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.mail.outcomes import cancel_request
from turnwire_actors.session.queries import sent_requests, started_requests
from turnwire_actors.session.saved_state import restore
from turnwire_actors.session.sent_requests import abandon
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.session_actors import SessionActors


def cancel_tree(project: Project, root: str, reason: str) -> None:
    """Stops a session and its descendants in one commit, so that none can delegate meanwhile."""
    if not project.is_local(root):
        return
    below = (actors.name for actors in project.active() if root in actors.session.ancestors)
    for name in (root, *below):
        project.send(signals.CancelSession(session=name, reason=reason, tree=True))


def cancel_child(project: Project, parent: str, child: str, reason: str) -> None:
    if project.is_local(child):
        cancel_tree(project, child, reason)
    else:
        project.outbox.add_cancel(child, pb.ParcelCancel(child=child, sender=parent, reason=reason))


def reset(project: Project, actors: SessionActors, reason: str) -> None:
    """Ends all that the present generation has started, and begins the next."""
    actors.session.generation = project.counters.generation_after(actors.session.generation)
    project.save(actors, actors.session)
    abandon(project, actors, 0)
    for sent in sent_requests(project, actors):
        if sent.details.job_worker:
            cancel_request(project, sent.number, reason)
    for request in started_requests(project, actors.name):
        cancel_request(project, request, reason)
    project.send(signals.StopWork(session=actors.name, reason=reason, fence=True))
    project.send(signals.SessionReset(session=actors.name))


def roll_back(project: Project, actors: SessionActors, state_turn: int, reason: str) -> None:
    restore(project, actors, state_turn)
    reset(project, actors, reason)


def archive(project: Project, actors: SessionActors, reason: str) -> None:
    actors.session.archived = True
    restore(project, actors, 0)
    reset(project, actors, reason)
    project.drain()  # The fenced turn gives its mail back first.
    project.send(signals.EmptyMailbox(session=actors.name, reason=reason))


@handles(signals.CancelSession)
def on_cancel_session(project: Project, signal: signals.CancelSession) -> None:
    actors = project.actors(signal.session)
    for request in started_requests(project, actors.name):
        cancel_request(project, request, signal.reason)
    project.send(signals.StopWork(session=actors.name, reason=signal.reason))
    if not signal.tree:
        return
    for sent in sent_requests(project, actors):
        if sent.details.delegation or sent.details.job_worker:
            sent.details.disarmed = True
            cancel_request(project, sent.number, signal.reason)
    project.send(signals.DisarmResults(session=actors.name))
    for child in actors.session.far_children:
        cancel_child(project, actors.name, child, signal.reason)


@handles(signals.CancelDelegations)
def on_cancel_delegations(project: Project, signal: signals.CancelDelegations) -> None:
    for sent in sent_requests(project, project.actors(signal.session)):
        if sent.details.delegation:
            cancel_request(project, sent.number, signal.reason)

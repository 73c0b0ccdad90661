"""Cancels, rollbacks and archiving: the ways that a session's work is stopped from outside."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.session.errands import abandon, errands
from turnwire_actors.session.saved_state import restore
from turnwire_actors.session.settlement import cancel, started_requests
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.seat import Seat


def cancel_tree(project: Project, root: str, reason: str) -> None:
    """Stops a session and its descendants in one commit, so that none can delegate meanwhile."""
    if not project.is_local(root):
        return
    below = (seat.name for seat in project.active() if root in seat.session.ancestors)
    for name in (root, *below):
        project.send(signals.CancelSession(session=name, reason=reason, tree=True))


def cancel_child(project: Project, parent: str, child: str, reason: str) -> None:
    if project.is_local(child):
        cancel_tree(project, child, reason)
    else:
        project.outbox.add_cancel(child, pb.ParcelCancel(child=child, sender=parent, reason=reason))


def reset(project: Project, seat: Seat, reason: str) -> None:
    """Ends all that the present generation has started, and begins the next."""
    seat.session.generation = project.counters.generation_after(seat.session.generation)
    project.save(seat, seat.session)
    abandon(project, seat, 0)
    for errand in errands(project, seat):
        if errand.terms.job_worker:
            cancel(project, errand.number, reason)
    for request in started_requests(project, seat.name):
        cancel(project, request, reason)
    project.send(signals.StopWork(session=seat.name, reason=reason, fence=True))
    project.send(signals.SessionReset(session=seat.name))


def roll_back(project: Project, seat: Seat, state_turn: int, reason: str) -> None:
    restore(project, seat, state_turn)
    reset(project, seat, reason)


def archive(project: Project, seat: Seat, reason: str) -> None:
    seat.session.archived = True
    restore(project, seat, 0)
    reset(project, seat, reason)
    project.drain()  # The fenced turn gives its mail back first.
    project.send(signals.EmptyMailbox(session=seat.name, reason=reason))


@handles(signals.CancelSession)
def on_cancel_session(project: Project, signal: signals.CancelSession) -> None:
    seat = project.seat(signal.session)
    for request in started_requests(project, seat.name):
        cancel(project, request, signal.reason)
    project.send(signals.StopWork(session=seat.name, reason=signal.reason))
    if not signal.tree:
        return
    for errand in errands(project, seat):
        if errand.terms.delegation or errand.terms.job_worker:
            errand.terms.disarmed = True
            cancel(project, errand.number, signal.reason)
    project.send(signals.DisarmResults(session=seat.name))
    for child in seat.session.far_children:
        cancel_child(project, seat.name, child, signal.reason)


@handles(signals.CancelDelegations)
def on_cancel_delegations(project: Project, signal: signals.CancelDelegations) -> None:
    for errand in errands(project, project.seat(signal.session)):
        if errand.terms.delegation:
            cancel(project, errand.number, signal.reason)

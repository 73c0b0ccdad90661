"""Supervision of a session's children: activation, takeover, and each batch's summary."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel.address import SYSTEM
from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.kernel.words import word
from turnwire_actors.supervisor.queries import is_orphaned, supervisor_of
from turnwire_actors.supervisor.reports import add_report, drop_report, report
from turnwire_actors.supervisor.timers import HEARTBEAT, set_timer
from turnwire_actors.supervisor.waits import end_settled_waits
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.session_actors import SessionActors


def supervise(
    project: Project,
    parent: SessionActors,
    new: SessionActors,
    *,
    cancel_on_failure: bool,
    heartbeat: float,
) -> None:
    supervision = parent.supervision
    old = supervisor_of(project, parent) or parent
    supervision.supervisor, supervision.supervisor_generation = new.name, new.session.generation
    supervision.cancel_on_failure = cancel_on_failure
    while supervision.orphans:
        add_report(project, new, supervision.orphans.pop(0))
    project.save(parent, supervision)
    beating = supervision.timers.get(HEARTBEAT)
    if (beating.interval if beating else 0.0) != heartbeat:
        set_timer(project, parent, HEARTBEAT, heartbeat, heartbeat, "its children are working")
    if old is new:
        return
    for pending in [told for told in old.supervision.reports if told.group == parent.name]:
        drop_report(project, old, pending.number)
        add_report(project, new, pending)
    if not old.session.archived:
        text = f"{new.name} has taken over the supervision of the children of {parent.name}"
        body = pb.Body(text=text).SerializeToString()
        told = project.messages.stamp(
            pb.KIND_INFORMATIONAL, SYSTEM, old.name, pb.ORIGIN_SYSTEM, body
        )
        project.send(signals.Post(message=told.number))


@handles(signals.DelegationEnded)
def on_delegation_ended(project: Project, signal: signals.DelegationEnded) -> None:
    request = project.messages[signal.request]
    parent = project.actors(request.sender)
    end_settled_waits(project, parent)
    supervision, details = parent.supervision, request.details
    if not (
        details.delegation and (supervisor_of(project, parent) or is_orphaned(project, parent))
    ):
        return
    outcome = word(pb.Outcome, details.outcome)
    supervision.outcomes[outcome] = supervision.outcomes.get(outcome, 0) + 1
    project.save(parent, supervision)
    failed = details.outcome in (pb.OUTCOME_FAILED, pb.OUTCOME_TIMED_OUT)
    if failed and supervision.cancel_on_failure and parent.session.children:
        reason = f"{request.to} {outcome}: {details.error}"
        project.send(signals.CancelDelegations(session=parent.name, reason=reason))
    elif not parent.session.children:
        # Others that ended in this command are still on their way here, and belong to the batch.
        project.send(signals.ChildGroupSettled(session=parent.name, abandoned=details.disarmed))


@handles(signals.ChildGroupSettled)
def on_child_group_settled(project: Project, signal: signals.ChildGroupSettled) -> None:
    parent = project.actors(signal.session)
    outcomes, parent.supervision.outcomes = parent.supervision.outcomes, {}
    if outcomes:
        project.save(parent, parent.supervision)
        text = ", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items()))
        supervisor = supervisor_of(project, parent)
        wake = None if signal.abandoned and supervisor is parent else supervisor
        report(project, pb.REPORT_KIND_SUMMARY, parent.name, text, wake=wake, group=parent.name)

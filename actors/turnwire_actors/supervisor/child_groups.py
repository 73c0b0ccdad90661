"""Supervision of a session's children: activation, takeover, and each group's summary."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import SYSTEM
from turnwire_actors.kernel.words import word
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.queries import is_orphaned, supervisor_of
from turnwire_actors.supervisor.reports import add_report, drop_report, report
from turnwire_actors.supervisor.timers import HEARTBEAT, set_timer
from turnwire_actors.supervisor.waits import end_settled_waits
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def supervise(
    context: Context,
    parent: SessionActors,
    new: SessionActors,
    *,
    cancel_on_failure: bool,
    heartbeat: float,
) -> None:
    supervision = parent.supervision
    old = supervisor_of(context, parent) or parent
    supervision.supervisor, supervision.supervisor_generation = new.name, new.session.generation
    supervision.cancel_on_failure = cancel_on_failure
    while supervision.orphans:
        add_report(context, new, supervision.orphans.pop(0))
    context.save(supervision)
    beating = supervision.timers.get(HEARTBEAT)
    if (beating.interval if beating else 0.0) != heartbeat:
        set_timer(context, parent, HEARTBEAT, heartbeat, heartbeat, "its children are working")
    if old is new:
        return
    for pending in [told for told in old.supervision.reports if told.group == parent.name]:
        drop_report(context, old, pending.number)
        add_report(context, new, pending)
    if not old.session.archived:
        text = f"{new.name} has taken over the supervision of the children of {parent.name}"
        body = pb.Body(text=text).SerializeToString()
        told = context.messages.stamp(
            pb.KIND_INFORMATIONAL, SYSTEM, old.name, pb.ORIGIN_SYSTEM, body
        )
        context.send(signals.Post(message=told.number))


def on_delegation_ended(context: Context, signal: signals.DelegationEnded) -> None:
    request = context.messages[signal.request]
    parent = context.actors(request.sender)
    end_settled_waits(context, parent)
    supervision, details = parent.supervision, request.details
    if not (
        details.delegation and (supervisor_of(context, parent) or is_orphaned(context, parent))
    ):
        return
    outcome = word(pb.Outcome, details.outcome)
    supervision.outcomes[outcome] = supervision.outcomes.get(outcome, 0) + 1
    context.save(supervision)
    failed = details.outcome in (pb.OUTCOME_FAILED, pb.OUTCOME_TIMED_OUT)
    if failed and supervision.cancel_on_failure and parent.session.children:
        reason = f"{request.to} {outcome}: {details.error}"
        context.send(signals.CancelDelegations(session=parent.name, reason=reason))
    elif not parent.session.children:
        # Others that ended in this command are still on their way here, and belong to the group.
        context.send(signals.ChildGroupSettled(session=parent.name, abandoned=details.disarmed))


def on_child_group_settled(context: Context, signal: signals.ChildGroupSettled) -> None:
    parent = context.actors(signal.session)
    outcomes, parent.supervision.outcomes = parent.supervision.outcomes, {}
    if outcomes:
        context.save(parent.supervision)
        text = ", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items()))
        supervisor = supervisor_of(context, parent)
        wake = None if signal.abandoned and supervisor is parent else supervisor
        report(context, pb.REPORT_KIND_SUMMARY, parent.name, text, wake=wake, group=parent.name)

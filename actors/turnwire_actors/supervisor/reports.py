"""Reports: events for watchers, which may also wake a session."""

from turnwire_actors.context import Context
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.queries import is_orphaned, supervisor_of
from turnwire_actors.supervisor.state import Report
from turnwire_actors.views.turns import report_view
from turnwire_api import v1 as pb


def report(
    context: Context,
    kind: pb.ReportKind,
    session: str,
    text: str,
    *,
    wake: SessionActors | None = None,
    group: str = "",
    name: str = "",
) -> None:
    """Tells watchers, and wakes a session if one is given."""
    told = Report(context.next_number(), kind, session, group, text, name, context.now)
    context.announce(session, report=report_view(told))
    if wake and wake.session.agent and not wake.session.archived:
        add_report(context, wake, told)
    elif wake is None:
        keep_for_takeover(context, told)


def keep_for_takeover(context: Context, told: Report) -> None:
    parent = context.find(told.group) if told.group else None
    if parent and told.kind != pb.REPORT_KIND_TIMER and is_orphaned(context, parent):
        supervision = parent.supervision
        supervision.orphans = [*supervision.orphans, told][-context.limits.list_items :]
        context.save(supervision)


def report_upward(context: Context, kind: pb.ReportKind, actors: SessionActors, text: str) -> None:
    parent = context.find(actors.session.parent)
    wake = supervisor_of(context, parent) if parent else None
    report(context, kind, actors.name, text, wake=wake, group=actors.session.parent)


def report_milestone(context: Context, parent: SessionActors | None, child: str, text: str) -> None:
    wake = (supervisor_of(context, parent) or parent) if parent else None
    group = parent.name if parent else ""
    report(context, pb.REPORT_KIND_MILESTONE, child, text, wake=wake, group=group)


def add_report(context: Context, actors: SessionActors, new: Report) -> None:
    reports = actors.supervision.reports
    if new.name and any((old.session, old.name) == (new.session, new.name) for old in reports):
        return  # Ticks that wait for a turn merge into one.
    reports.append(new)
    if len(reports) > context.limits.list_items:
        milestones = (old for old in reports if old.kind == pb.REPORT_KIND_MILESTONE)
        reports.remove(next(milestones, reports[0]))
    context.save(actors.supervision)


def drop_report(context: Context, actors: SessionActors, number: int) -> None:
    supervision = actors.supervision
    supervision.reports = [told for told in supervision.reports if told.number != number]
    context.save(supervision)

"""What the supervisor tells, and whom it wakes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.supervisor.queries import is_orphaned, supervisor_of
from turnwire_actors.supervisor.state import Report
from turnwire_actors.views.turns import report_view
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.session_actors import SessionActors


def report(
    project: Project,
    kind: pb.ReportKind,
    session: str,
    text: str,
    *,
    wake: SessionActors | None = None,
    group: str = "",
    name: str = "",
) -> None:
    """Tells watchers, and wakes a session if one is given."""
    told = Report(project.next_number(), kind, session, group, text, name, project.now)
    project.announce(session, report=report_view(told))
    if wake and wake.session.agent and not wake.session.archived:
        add_report(project, wake, told)
    elif wake is None:
        keep_for_takeover(project, told)


def keep_for_takeover(project: Project, told: Report) -> None:
    parent = project.find(told.group) if told.group else None
    if parent and told.kind != pb.REPORT_KIND_TIMER and is_orphaned(project, parent):
        supervision = parent.supervision
        supervision.orphans = [*supervision.orphans, told][-project.limits.list_items :]
        project.save(parent, supervision)


def report_upward(project: Project, kind: pb.ReportKind, actors: SessionActors, text: str) -> None:
    parent = project.find(actors.session.parent)
    wake = supervisor_of(project, parent) if parent else None
    report(project, kind, actors.name, text, wake=wake, group=actors.session.parent)


def report_milestone(project: Project, parent: SessionActors | None, child: str, text: str) -> None:
    wake = (supervisor_of(project, parent) or parent) if parent else None
    group = parent.name if parent else ""
    report(project, pb.REPORT_KIND_MILESTONE, child, text, wake=wake, group=group)


def add_report(project: Project, actors: SessionActors, new: Report) -> None:
    reports = actors.supervision.reports
    if new.name and any((old.session, old.name) == (new.session, new.name) for old in reports):
        return  # Ticks that wait for a turn merge into one.
    reports.append(new)
    if len(reports) > project.limits.list_items:
        milestones = (old for old in reports if old.kind == pb.REPORT_KIND_MILESTONE)
        reports.remove(next(milestones, reports[0]))
    project.save(actors, actors.supervision)


def drop_report(project: Project, actors: SessionActors, number: int) -> None:
    supervision = actors.supervision
    supervision.reports = [told for told in supervision.reports if told.number != number]
    project.save(actors, supervision)

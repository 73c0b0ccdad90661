"""What the supervisor tells, and whom it wakes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.supervisor.state import Report
from turnwire_actors.views.turns import report_view
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.seat import Seat


def supervisor_of(project: Project, parent: Seat) -> Seat | None:
    """Who supervises this session's children, if that has been activated and is not stale."""
    supervision = parent.supervision
    seat = project.find(supervision.supervisor) if supervision.supervisor else None
    return seat if seat and seat.session.generation == supervision.supervisor_generation else None


def report(
    project: Project,
    kind: pb.ReportKind,
    session: str,
    text: str,
    *,
    wake: Seat | None = None,
    batch: str = "",
    name: str = "",
) -> None:
    """Tells watchers, and wakes a session if one is given."""
    told = Report(project.next_number(), kind, session, batch, text, name, project.now)
    project.announce(session, report=report_view(told))
    if wake and wake.session.agent and not wake.session.archived:
        add_report(project, wake, told)
    elif wake is None:
        keep_for_takeover(project, told)


def is_orphaned(project: Project, parent: Seat) -> bool:
    """Whether another session supervised this one's children, and has gone stale."""
    by_another = parent.supervision.supervisor not in ("", parent.name)
    return by_another and supervisor_of(project, parent) is None


def keep_for_takeover(project: Project, told: Report) -> None:
    parent = project.find(told.batch) if told.batch else None
    if parent and told.kind != pb.REPORT_KIND_TIMER and is_orphaned(project, parent):
        supervision = parent.supervision
        supervision.orphans = [*supervision.orphans, told][-project.limits.list_items :]
        project.save(parent, supervision)


def report_upward(project: Project, kind: pb.ReportKind, seat: Seat, text: str) -> None:
    parent = project.find(seat.session.parent)
    wake = supervisor_of(project, parent) if parent else None
    report(project, kind, seat.name, text, wake=wake, batch=seat.session.parent)


def report_milestone(project: Project, parent: Seat | None, child: str, text: str) -> None:
    wake = (supervisor_of(project, parent) or parent) if parent else None
    batch = parent.name if parent else ""
    report(project, pb.REPORT_KIND_MILESTONE, child, text, wake=wake, batch=batch)


def add_report(project: Project, seat: Seat, new: Report) -> None:
    reports = seat.supervision.reports
    if new.name and any((old.session, old.name) == (new.session, new.name) for old in reports):
        return  # Ticks that wait for a turn merge into one.
    reports.append(new)
    if len(reports) > project.limits.list_items:
        milestones = (old for old in reports if old.kind == pb.REPORT_KIND_MILESTONE)
        reports.remove(next(milestones, reports[0]))
    project.save(seat, seat.supervision)


def drop_report(project: Project, seat: Seat, number: int) -> None:
    supervision = seat.supervision
    supervision.reports = [told for told in supervision.reports if told.number != number]
    project.save(seat, supervision)

"""Turns and their grants."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel.address import TURN
from turnwire_actors.kernel.limits import MIB
from turnwire_actors.peer_mailbox.notices import unread
from turnwire_actors.session.saved_state import saved_state
from turnwire_actors.views.messages import fill_message, fill_within
from turnwire_actors.views.times import timestamp
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.seat import Seat
    from turnwire_actors.supervisor.state import Report
    from turnwire_actors.turn_owner.state import Turn

_GRANT_BYTES = 3 * MIB


def turn_view(project: Project, turn: Turn) -> pb.Turn:
    return pb.Turn(
        id=project.id(turn.number, TURN),
        session=turn.session,
        epoch=turn.epoch,
        trigger=turn.work.trigger,
        attempt=turn.work.attempt,
        state=turn.state,
        message_id=project.id(turn.work.request),
        worker_id=turn.worker.partition("/")[2],
        generation=turn.generation,
        started_at=timestamp(turn.started_at),
        ended_at=timestamp(turn.ended_at),
        error=turn.error,
        previous_turn_id=project.id(turn.previous, TURN),
    )


def grant_view(project: Project, seat: Seat, turn: Turn, notice: pb.Notice | None) -> pb.Grant:
    """All but the tokens, which the server signs."""
    session, work, ledger = seat.session, turn.work, project.ledger
    grant = pb.Grant(
        turn=turn_view(project, turn),
        model=session.model,
        permissions=session.permissions,
        worktree=session.worktree,
        labels=session.labels,
        reports=map(report_view, work.reports),
        unread=unread(project, seat),
        notice=notice,
        note=work.note,
    )
    if state := saved_state(project, session.state_turn):
        grant.state.MergeFromString(state)
    if work.request:
        fill_message(project, grant.message, ledger[work.request])
    if turn.results:
        results = map(ledger.__getitem__, turn.results)
        room = _GRANT_BYTES - grant.ByteSize()
        grant.truncated_ids.extend(fill_within(project, grant.results, results, room))
    return grant


def report_view(report: Report) -> pb.Report:
    return pb.Report(
        kind=report.kind,
        session=report.session,
        text=report.text,
        reported_at=timestamp(report.at),
        name=report.name,
    )

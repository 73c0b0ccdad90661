"""Which turn, if any, is due. Nothing else decides that, and this changes nothing."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from turnwire_actors.kernel.message import HUMAN, REQUEST_QUEUES, RESULTS, WORK, Message
from turnwire_actors.supervisor.holds import hold_mark
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.seat import Seat
    from turnwire_actors.turn_owner.state import Work

RESULTS_PER_TURN = 1000


class Due(NamedTuple):
    trigger: pb.Trigger
    work: Work | None = None
    """Set if it resumes work, or starts work that was asked for earlier."""
    request: Message | None = None
    results: tuple[Message, ...] = ()


def due(project: Project, seat: Seat, now: float) -> Due | None:
    session, owner = seat.session, seat.owner
    if not session.agent or session.archived or owner.turn or owner.stopped:
        return None
    mark = hold_mark(project, seat)

    def passes(mandate: int) -> bool:
        return not mark or mandate > mark

    for request in _still_queued(project, owner.next) if owner.next else ():
        if passes(request.mandate):
            return Due(pb.TRIGGER_REQUEST, None, request, _given(project, seat, request.number))

    for work in owner.pending:
        if not work.deferred and passes(work.mandate):
            if work.not_before > now:
                return None  # Later mail must not overtake a retry.
            return Due(work.trigger, work, None, _given(project, seat, work.scope))

    if project.ledger.queues.depth(seat.name, RESULTS):
        reserved = {work.scope for work in owner.pending}
        for result in _results(project, seat):
            if result.terms.scope not in reserved and passes(result.mandate):
                return Due(pb.TRIGGER_RESULT, None, None, _given(project, seat, result.terms.scope))

    if mark:
        exempt = (r for r in _still_queued(project, owner.exempt) if passes(r.mandate))
        return next((Due(pb.TRIGGER_REQUEST, None, request) for request in exempt), None)

    human = project.ledger.queues.first(seat.name, HUMAN)
    other = project.ledger.queues.first(seat.name, WORK)
    reports = seat.supervision.reports
    if human and (owner.human_streak < project.limits.human_streak or not (other or reports)):
        return Due(pb.TRIGGER_REQUEST, None, human)
    if reports and (other is None or reports[0].number < other.number):
        return Due(pb.TRIGGER_SUPERVISION)
    return Due(pb.TRIGGER_REQUEST, None, other) if other else None


def _still_queued(project: Project, numbers: list[int]) -> Iterator[Message]:
    return (m for m in map(project.ledger.find, numbers) if m and m.queue in REQUEST_QUEUES)


def _results(project: Project, seat: Seat) -> Iterator[Message]:
    """Results that may wake the session: not stale, and not waiting for others of their set."""
    gated = {number for group in seat.session.groups for number in group.requests}
    for result in project.ledger.queues.scan(seat.name, [RESULTS]):
        if not result.terms.stale and result.terms.in_reply_to not in gated:
            yield result


def _given(project: Project, seat: Seat, scope: int) -> tuple[Message, ...]:
    """The results that a turn for this scope is given."""
    if scope and scope == seat.owner.gather:
        results = project.ledger.queues.scan(seat.name, [RESULTS])
        # One for a request that is still open must stay, to wake that request.
        chosen = (r for r in results if not project.ledger.is_open(r.terms.scope))
    else:
        chosen = (r for r in _results(project, seat) if r.terms.scope == scope)
    return tuple(islice(chosen, RESULTS_PER_TURN))

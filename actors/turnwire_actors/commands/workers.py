"""What a worker does outside any one turn."""

from collections.abc import Collection

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.kernel import keys
from turnwire_actors.kernel.address import TURN, WORK
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.refusal import invalid
from turnwire_actors.project import Project
from turnwire_actors.seat import Seat
from turnwire_actors.supervisor.holds import holds_back
from turnwire_actors.turn_owner import endings, pending
from turnwire_actors.turn_owner.admission import profile_mismatch
from turnwire_actors.turn_owner.errors import record_error
from turnwire_actors.turn_owner.leases import renew_job, renew_turn
from turnwire_actors.turn_owner.state import Work
from turnwire_actors.views.turns import grant_view
from turnwire_api import v1 as pb


def reattach(project: Project, worker: str, kept_ids: Collection[str]) -> None:
    """Tells a worker that has reconnected what it missed: grants, and cancels."""
    for number, seat in list(project.turns.items()):
        turn = seat.owner.turn
        if turn is None or turn.worker != worker:
            continue
        has_it = project.id(number, TURN) in kept_ids
        if renew_turn(project, number, worker):
            if not has_it:
                project.batch.to_workers.append((worker, grant_view(project, seat, turn, None)))
        elif has_it:
            endings.tell_worker(project, turn, turn.cancelled)
        else:
            endings.end_cancelled(project, seat, turn)


def renew_leases(
    project: Project, caller: Caller, request: pb.RenewLeasesRequest
) -> pb.RenewLeasesResponse:
    arguments.check_ids(request.ids, "ids")
    worker = caller.own(request.worker_id)
    project.batch.silent[worker] = False
    return pb.RenewLeasesResponse(
        stale_ids=[
            id
            for id in request.ids
            if not renew_turn(project, project.number_of(id, TURN), worker)
            and not renew_job(project, project.number_of(id), worker)
        ]
    )


def request_turn(
    project: Project, caller: Caller, request: pb.RequestTurnRequest
) -> pb.RequestTurnResponse:
    seat, limits = _agent_session(project, request.session), project.limits
    note = arguments.text(limits, request.note, "note")
    request_id = arguments.label(limits, request.request_id, "request_id")
    receipt, repeated = lookups.receipt(project, caller, keys.REQUEST_TURN, seat.name, request_id)
    if not repeated:
        limits.check("deferred_work", len(seat.owner.pending) + 1, f"pending work of {seat.name}")
        receipt.text = _obstacle(project, seat, request)
        number = project.next_number()
        work = Work(number, pb.TRIGGER_SELF, number, note=note, cause=project.id(number, WORK))
        pending.keep(project, seat, work)
        if receipt.text:
            pending.defer(project, seat, work, receipt.text)
        receipt.numbers = (number,)
        lookups.keep_receipt(project, receipt)
    item_id = project.id(receipt.numbers[0], WORK)
    return pb.RequestTurnResponse(item_id=item_id, deferred=bool(receipt.text), reason=receipt.text)


def _obstacle(project: Project, seat: Seat, request: pb.RequestTurnRequest) -> str:
    if holds_back(project, seat, 0):
        return "the session is stopped" if seat.owner.stopped else "the session is held"
    if turn := seat.owner.turn:
        return f"turn {project.id(turn.number, TURN)} owns the session"
    permissions = request.permissions.names if request.HasField("permissions") else None
    return profile_mismatch(seat, request.model or None, permissions)


def report_error(
    project: Project, caller: Caller, request: pb.ReportErrorRequest
) -> pb.ReportErrorResponse:
    seat = _agent_session(project, request.session)
    error = arguments.error_text(project.limits, arguments.required(request.error, "error"))
    record_error(project, seat, error, stops=request.unowned_activity)
    if request.unowned_activity and (turn := seat.owner.turn):
        endings.tell_worker(project, turn, error)
        endings.lose(project, seat, turn, error)
    return pb.ReportErrorResponse()


def _agent_session(project: Project, name: str) -> Seat:
    seat = lookups.session(project, name)
    if not seat.session.agent:
        raise invalid("session", f"{seat.name} is a plain mailbox, and has no turns")
    return seat

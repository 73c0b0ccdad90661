"""A turn's own calls."""

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.kernel import keys
from turnwire_actors.kernel.address import TURN
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.refusal import invalid
from turnwire_actors.peer_mailbox.notices import show_notice, unread
from turnwire_actors.project import Project
from turnwire_actors.seat import Seat
from turnwire_actors.session.errands import outstanding, unseen_replies
from turnwire_actors.session.saved_state import save_state
from turnwire_actors.supervisor.wait_graph import check_yield
from turnwire_actors.turn_owner import admission, endings, inputs
from turnwire_actors.turn_owner.state import CANCELLED, COMPLETED, FAILED, LOST, YIELDED, Turn
from turnwire_actors.views.messages import fill_message
from turnwire_actors.views.turns import fill_turn
from turnwire_api import v1 as pb

NOTHING_PENDING = "NOTHING_PENDING: the turn yielded with nothing outstanding to wake it"


def admit(project: Project, caller: Caller, request: pb.AdmitRequest) -> pb.AdmitResponse:
    seat, turn = lookups.acting(project, caller, starting=True)
    state = _state_of(project, request)
    admission.admit(project, seat, turn, request.model, request.permissions)
    _save(project, seat, turn, state)
    return pb.AdmitResponse()


def end_turn(project: Project, caller: Caller, request: pb.EndTurnRequest) -> pb.EndTurnResponse:
    if request.state not in (COMPLETED, YIELDED, FAILED, CANCELLED, LOST):
        raise invalid("state", "must be completed, yielded, failed, cancelled or lost")
    live = lookups.live_turn(project, caller)
    if live is None:
        ended = project.records.get(Turn, keys.of_number(caller.turn))
        if ended:
            project.batch.silent[ended.worker] = False
        if ended is None or not ended.ended_by_worker:
            raise lookups.stale_turn(project, caller)
        return _ended(project, ended)
    seat, turn = live
    project.batch.silent[turn.worker] = False
    body = arguments.body_of(project.limits, request.body, optional=True)
    error = arguments.error_text(project.limits, request.error)
    if turn.cancelled:
        endings.end_cancelled(project, seat, turn, body if request.state == COMPLETED else b"")
    elif request.state == CANCELLED:
        endings.stop(project, seat, turn, error or "its worker cancelled it")
        endings.end_cancelled(project, seat, turn)
    elif request.state == FAILED:
        endings.fail(project, seat, turn, error or "its handler failed")
    elif request.state == LOST:
        why = "its worker stopped" if request.stopping else "its worker gave it up"
        endings.lose(project, seat, turn, error or why, stopping=request.stopping)
    else:
        lookups.acting(project, caller)
        _commit(project, seat, turn, request, body)
    turn.ended_by_worker = True
    return _ended(project, turn)


def _ended(project: Project, turn: Turn) -> pb.EndTurnResponse:
    response = pb.EndTurnResponse()
    fill_turn(project, response.turn, turn)
    return response


def _commit(
    project: Project, seat: Seat, turn: Turn, request: pb.EndTurnRequest, body: bytes
) -> None:
    state, scope = _state_of(project, request), turn.work.scope
    may_yield = request.state == YIELDED or (request.yield_if_outstanding and turn.work.request)
    if may_yield and (outstanding(project, seat, scope) or unseen_replies(project, seat, scope)):
        check_yield(project, seat, turn)
        _save(project, seat, turn, state)
        endings.yield_(project, seat, turn)
    elif request.state == YIELDED:
        endings.fail(project, seat, turn, NOTHING_PENDING)
    else:
        _save(project, seat, turn, state)
        endings.complete(project, seat, turn, body)


def _state_of(project: Project, request: pb.AdmitRequest | pb.EndTurnRequest) -> bytes | None:
    if not request.HasField("saved_state"):
        return None
    return arguments.body_of(
        project.limits, request.saved_state, limit="state_bytes", optional=True
    )


def _save(project: Project, seat: Seat, turn: Turn, state: bytes | None) -> None:
    if state is not None:
        turn.state_turn = turn.number
        project.save(seat, seat.owner)
        save_state(project, seat, turn.number, state)


def boundary(project: Project, caller: Caller, request: pb.BoundaryRequest) -> pb.BoundaryResponse:
    seat, turn = lookups.acting(project, caller)
    call = arguments.label(project.limits, request.request_id, "request_id")
    steering = inputs.given_before(project, turn, call)
    if steering is None:
        steering = inputs.take_steering(project, seat, turn, call)
    response = pb.BoundaryResponse(notice=show_notice(project, seat))
    project.drain()
    for message in steering:
        fill_message(project, response.steering.add(), message)
    return response


def open_inbox(
    project: Project, caller: Caller, request: pb.OpenInboxRequest
) -> pb.OpenInboxResponse:
    seat, turn = lookups.acting(project, caller)
    call = arguments.label(project.limits, request.request_id, "request_id")
    mail = inputs.given_before(project, turn, call)
    if mail is None:
        mail = inputs.take_inbox(project, seat, turn, call, arguments.page_size(request.page_size))
    project.drain()
    response = pb.OpenInboxResponse(unread=unread(project, seat))
    for message in mail:
        fill_message(project, response.messages.add(), message)
    return response


def say(project: Project, caller: Caller, request: pb.SayRequest) -> pb.SayResponse:
    seat, turn = lookups.acting(project, caller)
    size = len(request.text.encode())
    project.limits.check("body_bytes", size, "the bytes of the output")
    output = pb.Output(
        turn_id=project.id(turn.number, TURN),
        message_id=project.id(turn.work.request),
        text=request.text,
    )
    project.announce(seat.name, output=output)
    return pb.SayResponse()


def get_turn(project: Project, caller: Caller, request: pb.GetTurnRequest) -> pb.GetTurnResponse:
    turn = lookups.turn(project, request.turn_id)
    response = pb.GetTurnResponse()
    fill_turn(project, response.turn, turn)
    if turn.result:
        response.turn.result.MergeFromString(turn.result)
    return response

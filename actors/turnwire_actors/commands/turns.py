"""TurnService: a worker's calls, and a turn's own."""

from collections.abc import Callable

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.commands.drafts import check_covered, details_of_turn, repeated, request_id_of
from turnwire_actors.commands.lookups import awaited
from turnwire_actors.commands.sessions import check_profile
from turnwire_actors.context import Context
from turnwire_actors.kernel.address import TURN, WORK, Address, resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.refusal import invalid
from turnwire_actors.kernel.steps import SIGNALS, Steps
from turnwire_actors.mail import keys
from turnwire_actors.mail.message import Message
from turnwire_actors.peer_mailbox.posting import Draft, check_requester, post
from turnwire_actors.peer_mailbox.queries import unread
from turnwire_actors.session import creation, sent_requests
from turnwire_actors.session.creation import note_unnamed
from turnwire_actors.session.saved_state import save_state
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor import reports
from turnwire_actors.supervisor.wait_graph import check_yield
from turnwire_actors.transcripts import check_pieces, write_pieces
from turnwire_actors.turn_owner import admission, endings, inputs, jobs, workers
from turnwire_actors.turn_owner.inputs import show_notice
from turnwire_actors.turn_owner.jobs import renew_job
from turnwire_actors.turn_owner.leases import renew_turn
from turnwire_actors.turn_owner.state import (
    CANCELLED,
    COMPLETED,
    FAILED,
    LOST,
    STARTING,
    YIELDED,
    Turn,
)
from turnwire_actors.views.messages import fill_message, fill_receipt
from turnwire_actors.views.turns import ending_view, fill_turn
from turnwire_api import v1 as pb

NOTHING_PENDING = "NOTHING_PENDING: the turn yielded with nothing outstanding to wake it"


def delegate(context: Context, caller: Caller, request: pb.DelegateRequest) -> pb.DelegateResponse:
    parent, turn = lookups.acting(context, caller)
    limits = context.limits
    arguments.name(limits, arguments.required(request.agent, "agent"), "agent")
    details = details_of_turn(turn)
    details.wake = details.delegation = True
    details.trace_parent = arguments.label(limits, request.trace_parent, "trace_parent")
    details.trace_state = arguments.trace_state(request.trace_state)
    if request.HasField("deadline"):
        details.deadline = context.now + arguments.seconds(request.deadline, "deadline")
    request_id = request_id_of(context, turn, request.key, request.request_id)
    body = arguments.body_of(limits, request.body)
    draft = Draft(pb.KIND_REPLY_REQUIRED, parent.name, pb.ORIGIN_PEER, body, request_id)
    draft.details = details
    to = resolve(request.name or _fresh_name(context, request.agent), context.name, "name")
    check_covered(context, caller, to)
    message = repeated(context, draft, to.full if request.name else None)
    if message:
        inputs.rearm(context, turn, [message])
    response = pb.DelegateResponse()
    fill_receipt(
        context, response.message, message or _to_child(context, parent, request, draft, to)
    )
    return response


def _to_child(
    context: Context, parent: SessionActors, request: pb.DelegateRequest, draft: Draft, to: Address
) -> Message:
    session = parent.session
    inherited = [name for name in session.permissions if name in session.ceiling]
    chosen = request.permissions if request.HasField("permissions") else None
    child = pb.CreateSessionRequest(
        name=f"{to.project}/{to.name}",
        agent=request.agent,
        model=request.model,
        permissions=chosen.names if chosen else inherited,
        ceiling=chosen,
        worktree=request.worktree or session.worktree,
    )
    check_profile(context.limits, child)
    ancestors = creation.check_child(context, parent, child, to.full)
    if to.place != context.name:
        message = post(context, draft, to, pb.ParcelChild(session=child, ancestors=ancestors))
        creation.adopt(context, parent, to.full)
        return message
    drafted = creation.draft(context, child, ancestors)
    stated = creation.demanded(child) + ["worktree"] * bool(request.worktree)
    if creation.existing(context, drafted, stated) is None:
        check_requester(context, draft, to.full, None)
        creation.create(context, drafted)
    message = post(context, draft, to)
    if not request.name:
        note_unnamed(context, message)
    return message


def _fresh_name(context: Context, agent: str) -> str:
    number = context.counters.number + 1
    stem = agent[: context.limits.name_chars - 15]
    while context.find(f"{context.name}/{stem}-{number}"):
        number += 1
    return f"{stem}-{number}"


def start_job(
    context: Context, caller: Caller, request: pb.StartJobRequest
) -> Steps[pb.StartJobResponse]:
    actors, turn = lookups.acting(context, caller)
    name = arguments.text(context.limits, arguments.required(request.name, "name"), "name")
    body = pb.Body(text=name).SerializeToString()
    request_id = request_id_of(context, turn, request.key, request.request_id)
    draft = Draft(pb.KIND_REPLY_REQUIRED, actors.name, pb.ORIGIN_PEER, body, request_id)
    job = repeated(context, draft, actors.name)
    if job is None:
        details = draft.details = details_of_turn(turn)
        details.wake, details.job_worker = True, turn.worker
        check_requester(context, draft, actors.name, None)
        job = jobs.start(context, actors, draft.body, details, request_id)
        yield SIGNALS
    else:
        jobs.take_over(context, job, turn.worker)
        inputs.rearm(context, turn, [job])
    response = pb.StartJobResponse()
    fill_receipt(context, response.message, job)
    return response


def report_milestone(
    context: Context, caller: Caller, request: pb.ReportMilestoneRequest
) -> pb.ReportMilestoneResponse:
    actors, turn = lookups.acting(context, caller)
    text = arguments.text(context.limits, arguments.required(request.text, "text"), "text")
    parent = actors.session.parent
    if parent and not context.is_local(parent):
        context.outbox.check_space(resolve(parent, "").place, pb.LANE_AMBIENT)
        context.outbox.add_milestone(
            pb.ParcelMilestone(parent=parent, child=actors.name, text=text), turn.work.scope
        )
    reports.report_milestone(context, context.find(parent), actors.name, text)
    return pb.ReportMilestoneResponse()


def admit(context: Context, caller: Caller, request: pb.AdmitRequest) -> pb.AdmitResponse:
    actors, turn = lookups.acting(context, caller, starting=True)
    state = _state_of(context, request)
    admission.admit(context, actors, turn, request.model, request.permissions)
    _save(context, actors, turn, state)
    return pb.AdmitResponse()


def end_turn(
    context: Context, caller: Caller, request: pb.EndTurnRequest
) -> Callable[[], pb.EndTurnResponse] | Steps[object]:
    ending = request.state
    if ending not in (COMPLETED, YIELDED, FAILED, CANCELLED, LOST):
        raise invalid("state", "must be completed, yielded, failed, cancelled or lost")
    live = lookups.live_turn(context, caller)
    if live is None:
        ended = context.records.get(Turn, keys.of_number(caller.turn))
        if ended:
            context.changes.silent[ended.worker] = False
        if ended is None or not ended.ended_by_worker:
            raise lookups.stale_turn(context, caller)
        return _ending_response(context, request, ended)
    actors, turn = live
    context.changes.silent[turn.worker] = False
    body = arguments.body_of(context.limits, request.body, optional=True)
    error = arguments.error_text(context.limits, request.error)
    how = _giving_up(context, request) if ending == LOST else None
    has_output = request.HasField("output")
    if has_output:
        check_pieces(request.output)
    if context.intents.fences and endings.catch_up(context, actors, turn):
        return _end_once_stopped(context, caller, request)
    if ending in (COMPLETED, YIELDED) and not turn.cancelled:
        if turn.state == STARTING:
            raise lookups.not_admitted(turn)
        state, ending = (
            _state_of(context, request),
            endings.ending_of(context, actors, turn, request),
        )
        if ending == YIELDED:
            check_yield(context, actors, turn)
        if ending == FAILED:
            error = NOTHING_PENDING
        else:
            _save(context, actors, turn, state)
    if has_output:
        write_pieces(context, actors, turn, request.output)
    endings.end_by_worker(context, actors, turn, ending, body, error, how)
    return _ending_response(context, request, turn)


def _ending_response(
    context: Context, request: pb.EndTurnRequest, turn: Turn
) -> Callable[[], pb.EndTurnResponse]:
    return pb.EndTurnResponse if request.compact else ending_view(context, turn)


def _end_once_stopped(
    context: Context, caller: Caller, request: pb.EndTurnRequest
) -> Steps[object]:
    yield SIGNALS
    return end_turn(context, caller, request)


def _giving_up(context: Context, request: pb.EndTurnRequest) -> endings.GivingUp:
    if not request.HasField("retry"):
        return endings.GivingUp(request.stopping, request.stopping and request.unstarted)
    if request.stopping:
        raise invalid("retry", "cannot go with stopping")
    has_delay = request.retry.HasField("after")
    delay = arguments.delay(request.retry.after, "retry.after") if has_delay else None
    keeps, least = request.retry.keep_attempt, context.limits.min_interval_seconds
    if keeps and (delay or 0.0) < least:
        raise invalid("retry.after", f"must be at least {least:g} s with keep_attempt")
    return endings.GivingUp(False, request.unstarted, retry=True, delay=delay, keep_attempt=keeps)


def _state_of(context: Context, request: pb.AdmitRequest | pb.EndTurnRequest) -> bytes | None:
    if not request.HasField("saved_state"):
        return None
    return arguments.body_of(
        context.limits, request.saved_state, limit="state_bytes", optional=True
    )


def _save(context: Context, actors: SessionActors, turn: Turn, state: bytes | None) -> None:
    if state is not None:
        inputs.note_saved_state(context, actors, turn)
        save_state(context, actors, turn.number, state)


def boundary(
    context: Context, caller: Caller, request: pb.BoundaryRequest
) -> Steps[pb.BoundaryResponse]:
    actors, turn = lookups.acting(context, caller)
    call = arguments.label(context.limits, request.request_id, "request_id")
    steering = inputs.given_before(context, turn, call)
    if steering is None:
        steering = inputs.take_steering(context, actors, turn, call)
    response = pb.BoundaryResponse(notice=show_notice(context, actors))
    yield SIGNALS
    for message in steering:
        fill_message(context, response.steering.add(), message)
    return response


def open_inbox(
    context: Context, caller: Caller, request: pb.OpenInboxRequest
) -> Steps[pb.OpenInboxResponse]:
    actors, turn = lookups.acting(context, caller)
    call = arguments.label(context.limits, request.request_id, "request_id")
    mail = inputs.given_before(context, turn, call)
    if mail is None:
        mail = inputs.take_inbox(
            context, actors, turn, call, arguments.page_size(request.page_size)
        )
    yield SIGNALS
    response = pb.OpenInboxResponse(unread=unread(context, actors))
    for message in mail:
        fill_message(context, response.messages.add(), message)
    return response


def get_turn(context: Context, caller: Caller, request: pb.GetTurnRequest) -> pb.GetTurnResponse:
    turn = lookups.turn(context, request.turn_id)
    response = pb.GetTurnResponse()
    fill_turn(context, response.turn, turn)
    if turn.result:
        response.turn.result.MergeFromString(turn.result)
    return response


def renew_leases(
    context: Context, caller: Caller, request: pb.RenewLeasesRequest
) -> pb.RenewLeasesResponse:
    arguments.check_ids(request.ids, "ids")
    worker = caller.own(request.worker_id)
    context.changes.silent[worker] = False
    return pb.RenewLeasesResponse(
        stale_ids=[
            id
            for id in request.ids
            if not renew_turn(context, context.number_of(id, TURN), worker)
            and not renew_job(context, context.number_of(id), worker)
        ]
    )


def request_turn(
    context: Context, caller: Caller, request: pb.RequestTurnRequest
) -> pb.RequestTurnResponse:
    actors, limits = _agent_session(context, request.session), context.limits
    note = arguments.text(limits, request.note, "note")
    request_id = arguments.label(limits, request.request_id, "request_id")
    result, repeated = lookups.result_of(
        context, caller, keys.REQUEST_TURN, actors.name, request_id
    )
    if not repeated:
        work = workers.request_turn(context, actors, request, note)
        result.numbers, result.text = (work.number,), work.deferred
        lookups.keep_result(context, result)
    item_id = context.id(result.numbers[0], WORK)
    return pb.RequestTurnResponse(item_id=item_id, deferred=bool(result.text), reason=result.text)


def report_error(
    context: Context, caller: Caller, request: pb.ReportErrorRequest
) -> pb.ReportErrorResponse:
    actors = _agent_session(context, request.session)
    error = arguments.error_text(context.limits, arguments.required(request.error, "error"))
    workers.report_error(context, actors, error, unowned=request.unowned_activity)
    return pb.ReportErrorResponse()


def _agent_session(context: Context, name: str) -> SessionActors:
    actors = lookups.session(context, name)
    if not actors.session.agent:
        raise invalid("session", f"{actors.name} is a plain mailbox, and has no turns")
    return actors


def wake_when(context: Context, caller: Caller, request: pb.WakeWhenRequest) -> pb.WakeWhenResponse:
    actors, turn = lookups.acting(context, caller)
    requests, count = awaited(context, request.message_ids, request.count)
    sent_requests.wake_when(context, actors, turn.work.scope, requests, count)
    inputs.rearm(context, turn, requests)
    return pb.WakeWhenResponse()

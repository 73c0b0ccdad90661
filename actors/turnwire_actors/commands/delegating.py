"""Delegations, background jobs and milestones."""

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.commands.posting import Draft, check_requester, post
from turnwire_actors.commands.sending import check_covered, repeated, request_id_of, terms_of_turn
from turnwire_actors.commands.sessions import check_profile
from turnwire_actors.kernel import delivery
from turnwire_actors.kernel.address import Address, resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.message import Message
from turnwire_actors.project import Project
from turnwire_actors.seat import Seat
from turnwire_actors.session import creation
from turnwire_actors.session.unnamed import note_unnamed
from turnwire_actors.supervisor import reports
from turnwire_actors.turn_owner.leases import grant_job_lease
from turnwire_actors.views.messages import fill_receipt
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def delegate(project: Project, caller: Caller, request: pb.DelegateRequest) -> pb.DelegateResponse:
    parent, turn = lookups.acting(project, caller)
    limits = project.limits
    arguments.name(limits, arguments.required(request.agent, "agent"), "agent")
    terms = terms_of_turn(turn)
    terms.wake = terms.delegation = True
    terms.trace_parent = arguments.label(limits, request.trace_parent, "trace_parent")
    terms.trace_state = arguments.trace_state(request.trace_state)
    if request.HasField("deadline"):
        terms.deadline = project.now + arguments.seconds(request.deadline, "deadline")
    request_id = request_id_of(project, turn, request.key, request.request_id)
    body = arguments.body_of(limits, request.body)
    draft = Draft(pb.KIND_REPLY_REQUIRED, parent.name, pb.ORIGIN_PEER, body, request_id)
    draft.terms = terms
    to = resolve(request.name or _fresh_name(project, request.agent), project.name, "name")
    check_covered(project, caller, to)
    message = repeated(project, draft, to.full if request.name else None)
    response = pb.DelegateResponse()
    fill_receipt(
        project, response.message, message or _to_child(project, parent, request, draft, to)
    )
    return response


def _to_child(
    project: Project, parent: Seat, request: pb.DelegateRequest, draft: Draft, to: Address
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
    check_profile(project.limits, child)
    ancestors = creation.check_child(project, parent, child, to.full)
    if to.place != project.name:
        message = post(project, draft, to, pb.ParcelChild(session=child, ancestors=ancestors))
        creation.adopt(project, parent, to.full)
        return message
    drafted = creation.draft(project, child, ancestors)
    stated = creation.demanded(child) + ["worktree"] * bool(request.worktree)
    if creation.existing(project, drafted, stated) is None:
        check_requester(project, draft, to.full, None)
        creation.create(project, drafted)
    message = post(project, draft, to)
    if not request.name:
        note_unnamed(project, message)
    return message


def _fresh_name(project: Project, agent: str) -> str:
    number = project.counters.number + 1
    stem = agent[: project.limits.name_chars - 15]
    while project.find(f"{project.name}/{stem}-{number}"):
        number += 1
    return f"{stem}-{number}"


def start_job(project: Project, caller: Caller, request: pb.StartJobRequest) -> pb.StartJobResponse:
    seat, turn = lookups.acting(project, caller)
    name = arguments.text(project.limits, arguments.required(request.name, "name"), "name")
    body = pb.Body(text=name).SerializeToString()
    request_id = request_id_of(project, turn, request.key, request.request_id)
    draft = Draft(pb.KIND_REPLY_REQUIRED, seat.name, pb.ORIGIN_PEER, body, request_id)
    job = repeated(project, draft, seat.name)
    if job is None:
        terms = draft.terms = terms_of_turn(turn)
        terms.wake, terms.job_worker = True, turn.worker
        check_requester(project, draft, seat.name, None)
        job = project.ledger.stamp(
            draft.kind, seat.name, seat.name, draft.origin, body, terms, request_id
        )
        project.ledger.hand_over(job, delivery.DELIVERED)
        grant_job_lease(project, job.number)
        project.send(signals.ErrandSent(request=job.number))
    elif job.is_open and job.terms.job_worker != turn.worker:
        job.terms.job_worker = turn.worker  # A retry takes the job over from its lost worker.
        project.ledger.touch(job)
        grant_job_lease(project, job.number)
    response = pb.StartJobResponse()
    fill_receipt(project, response.message, job)
    return response


def report_milestone(
    project: Project, caller: Caller, request: pb.ReportMilestoneRequest
) -> pb.ReportMilestoneResponse:
    seat, _ = lookups.acting(project, caller)
    text = arguments.text(project.limits, arguments.required(request.text, "text"), "text")
    parent = seat.session.parent
    if parent and not project.is_local(parent):
        project.outbox.check_room(resolve(parent, "").place, pb.LANE_AMBIENT)
        project.outbox.add_milestone(pb.ParcelMilestone(parent=parent, child=seat.name, text=text))
    reports.report_milestone(project, project.find(parent), seat.name, text)
    return pb.ReportMilestoneResponse()

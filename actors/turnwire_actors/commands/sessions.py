"""Creating, reading, archiving and rolling back sessions."""

from collections.abc import Sequence

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.commands.confirmations import open_confirmations
from turnwire_actors.kernel import keys
from turnwire_actors.kernel.address import resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.limits import Limits
from turnwire_actors.kernel.refusal import Refusal, invalid, quoted
from turnwire_actors.project import Project
from turnwire_actors.seat import Seat
from turnwire_actors.session import cancelling, creation
from turnwire_actors.session.saved_state import saved_state
from turnwire_actors.session.state import Session
from turnwire_actors.views.findings import findings
from turnwire_actors.views.messages import PAGE_BYTES, first_page
from turnwire_actors.views.sessions import confirmation_view, session_view
from turnwire_actors.views.times import timestamp
from turnwire_api import internal
from turnwire_api import v1 as pb

_EXAMINED_PER_PAGE = 5000


def create_session(
    project: Project, caller: Caller, request: pb.CreateSessionRequest
) -> pb.CreateSessionResponse:
    """For a session whose parent, if any, is in the same project."""
    ancestors: Sequence[str] = ()
    if request.parent:
        parent = lookups.session(project, request.parent, "parent")
        name = resolve(request.name, project.name, "name").full
        ancestors = creation.check_child(project, parent, request, name)
    return create_child(project, caller, pb.ParcelChild(session=request, ancestors=ancestors))


def adopt(
    project: Project, caller: Caller, request: internal.AdoptRequest
) -> internal.AdoptResponse:
    """The parent's half of creating a child in another project. Both names are full."""
    child = request.child
    check_profile(project.limits, child)
    parent = lookups.session(project, child.parent, "parent")
    ancestors = creation.check_child(project, parent, child, child.name)
    creation.adopt(project, parent, child.name)
    return internal.AdoptResponse(ancestors=ancestors)


def create_child(
    project: Project, caller: Caller, child: pb.ParcelChild
) -> pb.CreateSessionResponse:
    seat = find_or_create(project, child, creation.PROFILE)
    return pb.CreateSessionResponse(session=session_view(project, seat))


def find_or_create(project: Project, child: pb.ParcelChild, stated: Sequence[str]) -> Seat:
    check_profile(project.limits, child.session)
    session = creation.draft(project, child.session, child.ancestors)
    if not project.is_local(session.key):
        raise invalid("name", f"must be a session of the project {project.name} on this server")
    return creation.existing(project, session, stated) or creation.create(project, session)


def check_profile(limits: Limits, request: pb.CreateSessionRequest) -> None:
    address = resolve(request.name, "-", "name")
    arguments.label(limits, address.name, "name")
    arguments.label(limits, address.project, "project")
    if request.agent:
        arguments.name(limits, request.agent, "agent")
    arguments.label(limits, request.model, "model")
    arguments.text(limits, request.worktree, "worktree")
    lists = {
        "permissions": request.permissions,
        "ceiling": request.ceiling.names,
        "labels": list(request.labels),
    }
    for field, values in lists.items():
        arguments.check_items(limits, values, field)
        for value in values:
            arguments.label(limits, arguments.required(value, field), field)
    arguments.text(limits, "".join(request.labels.values()), "labels")


def get_session(
    project: Project, caller: Caller, request: pb.GetSessionRequest
) -> pb.GetSessionResponse:
    lookups.check_reader(project, caller)
    seat = lookups.session(project, request.name, "name", archived=True)
    return pb.GetSessionResponse(session=session_view(project, seat))


def list_sessions(
    project: Project, caller: Caller, request: pb.ListSessionsRequest
) -> pb.ListSessionsResponse:
    """One project's share of the listing. The page token is the last name examined."""
    lookups.check_reader(project, caller)
    after = request.page_token
    if after and not (after.isprintable() and project.is_local(after)):
        raise invalid("page_token", f"{quoted(after)} did not come from this listing")
    response = pb.ListSessionsResponse()
    size, room = arguments.page_size(request.page_size), PAGE_BYTES
    names = project.shelf.keys(
        Session, after, _EXAMINED_PER_PAGE if request.roots_only else size + 1
    )
    for name in names:
        if len(response.sessions) == size or room < 0:
            response.next_page_token = after
            return response
        seat, after = project.seat(name), name
        if not (request.roots_only and seat.session.parent):
            response.sessions.append(session_view(project, seat))
            room -= response.sessions[-1].ByteSize()
    response.next_page_token = after if len(names) == _EXAMINED_PER_PAGE else ""
    return response


def snapshot(project: Project, caller: Caller, request: pb.WatchRequest) -> pb.Event:
    root = lookups.session(project, request.session, archived=True) if request.session else None
    everyone = pb.ListSessionsRequest(page_size=arguments.MAX_PAGE_SIZE)
    listed = list_sessions(project, caller, everyone)
    sessions = list(listed.sessions)
    if root:
        names = {session.name for session in sessions} | {seat.name for seat in project.active()}
        below = (s for s in map(project.seat, sorted(names)) if root.name in s.session.ancestors)
        sessions = [session_view(project, seat) for seat in (root, *below)]
    asked, more = first_page(open_confirmations(project, root.name if root else ""), 1000)
    found = pb.Snapshot(
        sessions=sessions[: arguments.MAX_PAGE_SIZE],
        confirmations=[confirmation_view(project, one) for one in asked],
        truncated=more or bool(listed.next_page_token),
    )
    return pb.Event(
        sequence=project.counters.events,
        at=timestamp(project.now),
        session=root.name if root else "",
        snapshot=found,
    )


def explain(project: Project, caller: Caller, request: pb.ExplainRequest) -> pb.ExplainResponse:
    seat = lookups.session(project, request.name, "name", archived=True)
    return pb.ExplainResponse(session=session_view(project, seat), findings=findings(project, seat))


def archive_session(
    project: Project, caller: Caller, request: pb.ArchiveSessionRequest
) -> pb.ArchiveSessionResponse:
    seat = lookups.session(project, request.name, "name", archived=True)
    if not seat.session.archived:
        cancelling.archive(project, seat, f"{seat.name} was archived by {caller.name}")
        project.drain()
    return pb.ArchiveSessionResponse(session=session_view(project, seat))


def rollback(project: Project, caller: Caller, request: pb.RollbackRequest) -> pb.RollbackResponse:
    seat = lookups.session(project, request.name, "name")
    request_id = arguments.label(project.limits, request.request_id, "request_id")
    receipt, repeated = lookups.receipt(project, caller, keys.ROLLBACK, seat.name, request_id)
    if not repeated:
        state_turn = seat.session.state_turn
        if request.turn_id:
            turn = lookups.turn(project, request.turn_id, seat)
            state_turn = turn.state_turn if turn.ended_at else state_turn
            if (
                turn.started_at < seat.session.created_at
                or saved_state(project, state_turn) is None
            ):
                text = f"the state that {request.turn_id} left is no longer kept"
                raise Refusal(pb.REASON_NOT_FOUND, text)
        reason = f"{seat.name} was rolled back by {caller.name}"
        cancelling.roll_back(project, seat, state_turn, reason)
        lookups.keep_receipt(project, receipt)
        project.drain()
    return pb.RollbackResponse(session=session_view(project, seat))

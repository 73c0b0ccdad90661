"""SessionService: sessions, their supervision and timers, and rooms."""

from collections.abc import Sequence

from google.protobuf.duration_pb2 import Duration

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.commands.ownership import owns_session
from turnwire_actors.context import Context
from turnwire_actors.kernel.address import resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.changes import OpenCall
from turnwire_actors.kernel.intents import Progress
from turnwire_actors.kernel.limits import Limits
from turnwire_actors.kernel.refusal import Refusal, denied, invalid, quoted
from turnwire_actors.kernel.steps import Steps
from turnwire_actors.kernel.times import timestamp
from turnwire_actors.mail import keys
from turnwire_actors.peer_mailbox.posting import set_members
from turnwire_actors.peer_mailbox.state import Room
from turnwire_actors.session import cancelling, creation
from turnwire_actors.session.queries import check_founding, saved_state
from turnwire_actors.session.state import Session
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor import child_groups, timers, waits
from turnwire_actors.supervisor.state import Timer
from turnwire_actors.views.findings import findings
from turnwire_actors.views.messages import PAGE_BYTES
from turnwire_actors.views.sessions import session_view, status
from turnwire_api import internal
from turnwire_api import v1 as pb

_EXAMINED_PER_PAGE = 5000
_NAMES_READ = 128


def update_room(
    context: Context, caller: Caller, request: pb.UpdateRoomRequest
) -> Steps[pb.UpdateRoomResponse]:
    address = resolve(request.name, context.name, "name")
    arguments.label(context.limits, address.name, "name")
    arguments.label(context.limits, address.project, "project")
    if address.link:
        raise invalid("name", "must be on this server")
    check_founding(context)
    context.limits.check("room_members", len(request.add), "the members to add")
    added = []
    for name in request.add:
        added.append(lookups.session(context, name, "add").name)
        yield from context.pace()
    if context.find(address.full):
        raise Refusal(pb.REASON_SESSION_EXISTS, f"{address.full} is the name of a session")
    room = context.records.get(Room, address.full) or Room(address.full)
    removed = {resolve(name, context.name, "remove").full for name in request.remove}
    members = tuple(sorted({*room.members, *added} - removed))
    context.limits.check("room_members", len(members), f"the members of {room.key}")
    set_members(context, room.key, members)
    return pb.UpdateRoomResponse(room=pb.Room(name=room.key, members=members))


def get_room(context: Context, caller: Caller, request: pb.GetRoomRequest) -> pb.GetRoomResponse:
    name = resolve(request.name, context.name, "name").full
    room = context.records.get(Room, name)
    if room is None:
        raise Refusal(pb.REASON_NOT_FOUND, f"there is no room {name}")
    return pb.GetRoomResponse(room=pb.Room(name=room.key, members=room.members))


def create_session(
    context: Context, caller: Caller, request: pb.CreateSessionRequest
) -> pb.CreateSessionResponse:
    """For a session whose parent, if any, is in the same project."""
    ancestors: Sequence[str] = ()
    if request.parent:
        parent = lookups.session(context, request.parent, "parent")
        name = resolve(request.name, context.name, "name").full
        ancestors = creation.check_child(context, parent, request, name)
    return create_child(context, caller, pb.ParcelChild(session=request, ancestors=ancestors))


def adopt(
    context: Context, caller: Caller, request: internal.AdoptRequest
) -> internal.AdoptResponse:
    """The parent's half of creating a child in another project. Both names are full."""
    child = request.child
    check_profile(context.limits, child)
    parent = lookups.session(context, child.parent, "parent")
    ancestors = creation.check_child(context, parent, child, child.name)
    creation.adopt(context, parent, child.name)
    return internal.AdoptResponse(ancestors=ancestors)


def create_child(
    context: Context, caller: Caller, child: pb.ParcelChild
) -> pb.CreateSessionResponse:
    actors = find_or_create(context, child, creation.PROFILE, caller.owner)
    return pb.CreateSessionResponse(session=session_view(context, actors))


def find_or_create(
    context: Context, child: pb.ParcelChild, stated: Sequence[str], owner: str = ""
) -> SessionActors:
    check_profile(context.limits, child.session)
    session = creation.draft(context, child.session, child.ancestors, owner)
    if not context.is_local(session.key):
        raise invalid("name", f"must be a session of the project {context.name} on this server")
    return creation.existing(context, session, stated) or creation.create(context, session)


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
    context: Context, caller: Caller, request: pb.GetSessionRequest
) -> pb.GetSessionResponse:
    lookups.check_reader(context, caller)
    actors = lookups.session(context, request.name, "name", archived=True)
    return pb.GetSessionResponse(session=session_view(context, actors))


def list_sessions(
    context: Context, caller: Caller, request: pb.ListSessionsRequest
) -> Steps[pb.ListSessionsResponse]:
    """One project's share of the listing. The page token is the last name examined."""
    lookups.check_reader(context, caller)
    after = request.page_token
    if after and not (after.isprintable() and context.is_local(after)):
        raise invalid("page_token", f"{quoted(after)} did not come from this listing")
    if request.status not in pb.SessionStatus.values():
        raise invalid("status", f"is {request.status}, which is not a status")
    arguments.check_items(context.limits, request.labels, "labels")
    response = pb.ListSessionsResponse()
    size, room, examined = arguments.page_size(request.page_size), PAGE_BYTES, 0
    while names := context.reader.keys(Session, after, _NAMES_READ):
        for name in names:
            # An own token's page ends only at a session of its own, since the token spells it.
            is_long = examined >= _EXAMINED_PER_PAGE and not caller.owner
            if len(response.sessions) == size or room < 0 or is_long:
                response.next_page_token = after
                return response
            yield from context.pace(4)
            after, examined = name, examined + 1
            if actors := _matching(context, caller, request, name):
                response.sessions.append(session_view(context, actors))
                room -= response.sessions[-1].ByteSize()
        if len(names) < _NAMES_READ:
            break
    return response


def _matching(
    context: Context, caller: Caller, request: pb.ListSessionsRequest, name: str
) -> SessionActors | None:
    actors = context.find(name)
    if actors is None or not owns_session(caller, actors):
        return None
    session = actors.session
    matches = (
        not (request.roots_only and session.parent)
        and request.agent in ("", session.agent)
        and all(session.labels.get(key) == value for key, value in request.labels.items())
        and not (request.status and request.status != status(context, actors))
    )
    return actors if matches else None


def explain(context: Context, caller: Caller, request: pb.ExplainRequest) -> pb.ExplainResponse:
    actors = lookups.session(context, request.name, "name", archived=True)
    return pb.ExplainResponse(
        session=session_view(context, actors), findings=findings(context, actors)
    )


def archive_session(
    context: Context, caller: Caller, request: pb.ArchiveSessionRequest
) -> Steps[pb.ArchiveSessionResponse]:
    actors = lookups.session(context, request.name, "name", archived=True)
    command = context.intents.begin(Progress("archive", actors.name, caller.name, context.now))
    if not actors.session.archived:
        yield from cancelling.archive(
            context, actors, f"{actors.name} was archived by {caller.name}"
        )
    yield from command.finish()
    return pb.ArchiveSessionResponse(
        session=session_view(context, context.find(actors.name) or actors)
    )


def rollback(
    context: Context, caller: Caller, request: pb.RollbackRequest
) -> Steps[pb.RollbackResponse]:
    actors = lookups.session(context, request.name, "name")
    request_id = arguments.label(context.limits, request.request_id, "request_id")
    result, repeated = lookups.result_of(context, caller, keys.ROLLBACK, actors.name, request_id)
    command = context.intents.begin(Progress("rollback", actors.name, caller.name, context.now))
    if not repeated:
        state_turn = actors.session.state_turn
        if request.turn_id:
            turn = lookups.turn(context, request.turn_id, actors)
            state_turn = turn.state_turn if turn.ended_at else state_turn
            if (
                turn.started_at < actors.session.created_at
                or saved_state(context, state_turn) is None
            ):
                text = f"the state that {request.turn_id} left is no longer kept"
                raise Refusal(pb.REASON_NOT_FOUND, text)
        reason = f"{actors.name} was rolled back by {caller.name}"
        cancelling.roll_back(context, actors, state_turn, reason)
        lookups.keep_result(context, result)
    yield from command.finish()
    return pb.RollbackResponse(session=session_view(context, context.find(actors.name) or actors))


def supervise(
    context: Context, caller: Caller, request: pb.SuperviseRequest
) -> pb.SuperviseResponse:
    own = caller.name if caller.is_turn else ""
    parent = lookups.session(context, request.session or own, archived=True)
    new = _woken(context, caller, request.supervisor or own or parent.name, "supervisor")
    if request.HasField("generation"):
        lookups.check_generation(new, request.generation)
    heartbeat = _interval(context, request.heartbeat) if request.HasField("heartbeat") else 0.0
    child_groups.supervise(
        context, parent, new, cancel_on_failure=request.cancel_on_failure, heartbeat=heartbeat
    )
    return pb.SuperviseResponse(session=session_view(context, parent))


def set_timer(context: Context, caller: Caller, request: pb.SetTimerRequest) -> pb.SetTimerResponse:
    own = caller.name if caller.is_turn else ""
    actors, limits = _woken(context, caller, request.session or own, "session"), context.limits
    if request.HasField("generation"):
        lookups.check_generation(actors, request.generation)
    name = arguments.name(limits, request.name, "name")
    text = arguments.text(limits, request.text, "text")
    timer = _timer(context, request, actors.session.generation, text)
    if timer is None:
        timers.remove_timer(context, actors, name)
        return pb.SetTimerResponse()
    count = len({*actors.supervision.timers, name})
    limits.check("session_timers", count, f"the timers of {actors.name}")
    timers.put_timer(context, actors, name, timer)
    return pb.SetTimerResponse(due_at=timestamp(timer.due))


def _timer(
    context: Context, request: pb.SetTimerRequest, generation: int, text: str
) -> Timer | None:
    """None if the request gives no time."""
    if request.cron:
        if request.HasField("delay") or request.HasField("interval"):
            raise invalid("cron", "cannot be given with a delay or an interval")
        cron = arguments.label(context.limits, request.cron, "cron")
        timezone = arguments.label(context.limits, request.timezone, "timezone")
        due = context.surroundings.next_tick(cron, timezone, context.now)
        return Timer(generation, due, text=text, cron=cron, timezone=timezone)
    if request.timezone:
        raise invalid("timezone", "is for a timer with cron")
    interval = _interval(context, request.interval) if request.HasField("interval") else 0.0
    delay = arguments.seconds(request.delay, "delay") if request.HasField("delay") else interval
    return Timer(generation, context.now + delay, interval, text) if delay else None


def _woken(context: Context, caller: Caller, name: str, field: str) -> SessionActors:
    lookups.check_reader(context, caller)
    actors = lookups.session(context, name, field)
    if caller.is_turn and actors.name != caller.name:
        raise denied(f"a turn of {caller.name} cannot arrange wakes for {actors.name}")
    if not actors.session.agent:
        raise invalid(field, f"{actors.name} is a plain mailbox, and cannot be woken")
    return actors


def _interval(context: Context, value: Duration) -> float:
    seconds = arguments.seconds(value, "interval")
    if seconds < context.limits.min_interval_seconds:
        raise context.limits.exceeded("min_interval_seconds", f"the interval is {seconds:g} s")
    return seconds


def wait_until_settled(
    context: Context, caller: Caller, request: pb.WaitUntilSettledRequest, call: OpenCall
) -> None:
    actors = lookups.session(context, request.name, "name", archived=True)
    waits.wait_until_settled(context, actors, call)


def update_session(
    context: Context, caller: Caller, request: pb.UpdateSessionRequest
) -> pb.UpdateSessionResponse:
    """The server has checked the ceiling of a parent in another of its projects."""
    actors = lookups.session(context, request.name, "name")
    asked = pb.CreateSessionRequest(name=actors.name, model=request.model, ceiling=request.ceiling)
    asked.permissions.extend(request.permissions.names)
    asked.labels.update(request.labels.values)
    check_profile(context.limits, asked)
    request_id = arguments.label(context.limits, request.request_id, "request_id")
    result, repeated = lookups.result_of(context, caller, keys.UPDATE, actors.name, request_id)
    if not repeated:
        session, names = actors.session, (*asked.permissions, *asked.ceiling.names)
        if parent := context.find(session.parent):
            creation.check_ceiling(actors.name, names, parent.name, parent.session.ceiling)
        elif "@" in session.parent or context.is_local(session.parent):
            # The parent is out of reach, so only what it has already allowed is known to be within.
            known = sorted({*session.permissions, *session.ceiling})
            creation.check_ceiling(actors.name, names, session.parent, known)
        creation.update(context, actors, request)
        lookups.keep_result(context, result)
    return pb.UpdateSessionResponse(session=session_view(context, actors))


def check_far_ceiling(
    request: pb.UpdateSessionRequest, child: pb.Session, ceiling: Sequence[str]
) -> None:
    names = (*request.permissions.names, *request.ceiling.names)
    creation.check_ceiling(child.name, names, child.parent, ceiling)

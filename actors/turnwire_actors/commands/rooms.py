"""Rooms: names for sets of sessions."""

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.kernel.address import resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.refusal import Refusal, invalid
from turnwire_actors.peer_mailbox.state import Room
from turnwire_actors.project import Project
from turnwire_actors.session.creation import check_founding
from turnwire_api import v1 as pb


def update_room(
    project: Project, caller: Caller, request: pb.UpdateRoomRequest
) -> pb.UpdateRoomResponse:
    address = resolve(request.name, project.name, "name")
    arguments.label(project.limits, address.name, "name")
    arguments.label(project.limits, address.project, "project")
    if address.link:
        raise invalid("name", "must be on this server")
    if project.find(address.full):
        raise Refusal(pb.REASON_SESSION_EXISTS, f"{address.full} is the name of a session")
    check_founding(project)
    project.limits.check("room_members", len(request.add), "the members to add")
    room = project.records.get(Room, address.full) or Room(address.full)
    added = [lookups.session(project, name, "add").name for name in request.add]
    removed = {resolve(name, project.name, "remove").full for name in request.remove}
    members = tuple(sorted({*room.members, *added} - removed))
    project.limits.check("room_members", len(members), f"the members of {room.key}")
    project.records.put(Room(room.key, members))
    return pb.UpdateRoomResponse(room=pb.Room(name=room.key, members=members))


def get_room(project: Project, caller: Caller, request: pb.GetRoomRequest) -> pb.GetRoomResponse:
    name = resolve(request.name, project.name, "name").full
    room = project.records.get(Room, name)
    if room is None:
        raise Refusal(pb.REASON_NOT_FOUND, f"there is no room {name}")
    return pb.GetRoomResponse(room=pb.Room(name=room.key, members=room.members))

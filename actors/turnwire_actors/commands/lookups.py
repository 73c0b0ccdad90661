"""Finds what a request names, or refuses it."""

from collections.abc import Sequence

from turnwire_actors.kernel.address import TURN, resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.records import CommandResult
from turnwire_actors.kernel.refusal import Refusal, invalid, quoted
from turnwire_actors.kernel.words import word
from turnwire_actors.mail import keys
from turnwire_actors.mail.message import Message
from turnwire_actors.project import Project
from turnwire_actors.session.queries import no_such_session
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.turn_owner.state import STARTING, Turn
from turnwire_api import v1 as pb

MAX_AWAITED = 1000


def session(
    project: Project, name: str, field: str = "session", *, archived: bool = False
) -> SessionActors:
    address = resolve(name, project.name, field)
    if address.place != project.name:
        raise invalid(field, f"must be a session of the project {project.name} on this server")
    actors = project.find(address.full)
    if actors is None:
        raise no_such_session(project.reader, address.full)
    if actors.session.archived and not archived:
        raise Refusal(pb.REASON_SESSION_ARCHIVED, f"{actors.name} is archived")
    return actors


def message(project: Project, id: str) -> Message:
    found = project.messages.find(project.number_of(id))
    if found is None:
        raise no_such_message(id)
    return found


def no_such_message(id: str) -> Refusal:
    text = f"there is no message {quoted(id)} here, or retention has removed it"
    return Refusal(pb.REASON_MESSAGE_NOT_FOUND, text)


def turn(project: Project, id: str, of: SessionActors | None = None) -> Turn:
    number = project.number_of(id, TURN)
    actors = project.turns.get(number)
    found = actors.owner.turn if actors else project.records.get(Turn, keys.of_number(number))
    if found is None:
        text = f"there is no turn {quoted(id)} here, or retention has removed it"
        raise Refusal(pb.REASON_NOT_FOUND, text)
    if of and found.session != of.name:
        raise Refusal(pb.REASON_WRONG_SESSION, f"{id} is a turn of {found.session}, not {of.name}")
    return found


def live_turn(project: Project, caller: Caller) -> tuple[SessionActors, Turn] | None:
    """The caller's turn, in whatever live state."""
    if not caller.is_turn:
        raise invalid("turn_token", "is required: only a turn can do this")
    actors = project.find(caller.name)
    found = actors.owner.turn if actors else None
    if actors and found and (found.number == caller.turn or found.worker == caller.worker):
        return actors, found
    return None


def acting(
    project: Project, caller: Caller, *, starting: bool = False
) -> tuple[SessionActors, Turn]:
    """The caller's turn, if it may act. This is the fence."""
    live = live_turn(project, caller)
    if live is None:
        raise stale_turn(project, caller)
    found = live[1]
    if found.cancelled:
        text = f"turn {project.id(found.number, TURN)} was cancelled: {found.cancelled}"
        raise Refusal(pb.REASON_STALE_TURN, text)
    if found.state == STARTING and not starting:
        text = f"the turn of {caller.name} is still starting, and may only ask for confirmations"
        raise Refusal(pb.REASON_NOT_ADMITTED, text)
    return live


def stale_turn(project: Project, caller: Caller) -> Refusal:
    which = f"turn {project.id(caller.turn, TURN)}" if caller.turn else "this token's turn"
    return Refusal(pb.REASON_STALE_TURN, f"{which} of {caller.name} has ended")


def check_reader(project: Project, caller: Caller) -> None:
    if caller.is_turn:
        acting(project, caller)


def check_generation(actors: SessionActors, generation: int) -> None:
    if generation != actors.session.generation:
        text = f"{actors.name} is in generation {actors.session.generation}, not {generation}"
        raise Refusal(pb.REASON_STALE_GENERATION, text)


def result_of(
    project: Project, caller: Caller, command: str, session: str, request_id: str
) -> tuple[CommandResult, bool]:
    """The receipt of a command that must not apply twice, and whether it has been given before."""
    key = keys.result(command, session, caller.name, request_id) if request_id else ""
    earlier = project.records.get(CommandResult, key) if key else None
    return earlier or CommandResult(key), earlier is not None


def keep_result(project: Project, given: CommandResult) -> None:
    if given.key:
        project.records.put(given, project.now)


def awaited(project: Project, ids: Sequence[str], count: int) -> tuple[list[Message], int]:
    if not ids:
        raise Refusal(pb.REASON_NOTHING_PENDING, "message_ids is empty: nothing to wait for")
    if len(ids) > MAX_AWAITED:
        raise invalid("message_ids", f"has {len(ids)} ids, and one wait takes {MAX_AWAITED}")
    requests = [message(project, id) for id in dict.fromkeys(ids)]
    for request in requests:
        if not request.expects_reply:
            raise reply_not_expected(project, request)
    if count > len(requests):
        raise invalid("count", f"is {count}, but there are only {len(requests)} requests")
    return requests, count or len(requests)


def reply_not_expected(project: Project, message: Message) -> Refusal:
    kind = word(pb.Kind, message.kind)
    text = f"{project.id(message.number)} is {kind}, and takes no reply"
    return Refusal(pb.REASON_REPLY_NOT_EXPECTED, text)

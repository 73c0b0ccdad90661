"""Finds what a request names, or refuses it."""

from difflib import get_close_matches

from turnwire_actors.kernel import keys
from turnwire_actors.kernel.address import TURN, resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.message import Message
from turnwire_actors.kernel.records import Receipt
from turnwire_actors.kernel.refusal import Refusal, invalid, quoted
from turnwire_actors.kernel.shelf import Shelf
from turnwire_actors.project import Project
from turnwire_actors.seat import Seat
from turnwire_actors.session.state import Session
from turnwire_actors.turn_owner.state import STARTING, Turn
from turnwire_api import v1 as pb

_NAMES_COMPARED = 100


def session(project: Project, name: str, field: str = "session", *, archived: bool = False) -> Seat:
    address = resolve(name, project.name, field)
    if address.place != project.name:
        raise invalid(field, f"must be a session of the project {project.name} on this server")
    seat = project.find(address.full)
    if seat is None:
        raise no_such_session(project.shelf, address.full)
    if seat.session.archived and not archived:
        raise Refusal(pb.REASON_SESSION_ARCHIVED, f"{seat.name} is archived")
    return seat


def no_such_session(shelf: Shelf, address: str) -> Refusal:
    project, _, name = address.partition("/")
    prefix = f"{project}/"
    # A big project is sampled round the name, so that a flood of misspellings stays cheap.
    starts = ("", prefix + name[:1], prefix + name[: len(name) // 2])
    known = {key for after in starts for key in shelf.keys(Session, after, _NAMES_COMPARED)}
    names = sorted(key.removeprefix(prefix) for key in known)
    near = [prefix + other for other in get_close_matches(name[:128], names)]
    hint = f"did you mean {' or '.join(near)}?" if near else "create it first"
    message = f"there is no session {quoted(address)}: {hint}"
    return Refusal(pb.REASON_SESSION_NOT_FOUND, message, suggestions=",".join(near))


def message(project: Project, id: str) -> Message:
    found = project.ledger.find(project.number_of(id))
    if found is None:
        raise no_such_message(id)
    return found


def no_such_message(id: str) -> Refusal:
    text = f"there is no message {quoted(id)} here, or retention has removed it"
    return Refusal(pb.REASON_MESSAGE_NOT_FOUND, text)


def turn(project: Project, id: str, of: Seat | None = None) -> Turn:
    number = project.number_of(id, TURN)
    seat = project.turns.get(number)
    found = seat.owner.turn if seat else project.records.get(Turn, keys.of_number(number))
    if found is None:
        text = f"there is no turn {quoted(id)} here, or retention has removed it"
        raise Refusal(pb.REASON_NOT_FOUND, text)
    if of and found.session != of.name:
        raise Refusal(pb.REASON_WRONG_SESSION, f"{id} is a turn of {found.session}, not {of.name}")
    return found


def live_turn(project: Project, caller: Caller) -> tuple[Seat, Turn] | None:
    """The caller's turn, in whatever live state."""
    if not caller.is_turn:
        raise invalid("turn_token", "is required: only a turn can do this")
    seat = project.find(caller.name)
    found = seat.owner.turn if seat else None
    if seat and found and (found.number == caller.turn or found.worker == caller.worker):
        return seat, found
    return None


def acting(project: Project, caller: Caller, *, starting: bool = False) -> tuple[Seat, Turn]:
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


def check_generation(seat: Seat, generation: int) -> None:
    if generation != seat.session.generation:
        text = f"{seat.name} is in generation {seat.session.generation}, not {generation}"
        raise Refusal(pb.REASON_STALE_GENERATION, text)


def receipt(
    project: Project, caller: Caller, command: str, session: str, request_id: str
) -> tuple[Receipt, bool]:
    """The receipt of a command that must not apply twice, and whether it has been given before."""
    key = keys.result(command, session, caller.name, request_id) if request_id else ""
    earlier = project.records.get(Receipt, key) if key else None
    return earlier or Receipt(key), earlier is not None


def keep_receipt(project: Project, given: Receipt) -> None:
    if given.key:
        project.records.put(given, project.now)

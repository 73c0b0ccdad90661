"""Finds what a request names, or refuses it."""

from collections.abc import Sequence

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import TURN, resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.records import CommandResult
from turnwire_actors.kernel.refusal import Refusal, invalid, quoted
from turnwire_actors.kernel.words import word
from turnwire_actors.mail import keys
from turnwire_actors.mail.message import Message
from turnwire_actors.peer_mailbox.queries import no_such_message
from turnwire_actors.session.queries import no_such_session, tree_cancel
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.turn_owner.state import STARTING, Turn
from turnwire_api import v1 as pb

MAX_AWAITED = 1000


def session(
    context: Context, name: str, field: str = "session", *, archived: bool = False
) -> SessionActors:
    address = resolve(name, context.name, field)
    if address.place != context.name:
        raise invalid(field, f"must be a session of the project {context.name} on this server")
    actors = context.find(address.full)
    if actors is None:
        raise no_such_session(context, context.reader, address.full)
    if actors.session.archived and not archived:
        raise Refusal(pb.REASON_SESSION_ARCHIVED, f"{actors.name} is archived")
    return actors


def message(context: Context, id: str) -> Message:
    found = context.messages.find(context.number_of(id))
    if found is None:
        raise no_such_message(id)
    return found


def turn(context: Context, id: str, of: SessionActors | None = None) -> Turn:
    number = context.number_of(id, TURN)
    found = context.leases.turns.get(number) or context.records.get(Turn, keys.of_number(number))
    if found is None:
        raise no_such_turn(id)
    if of and found.session != of.name:
        raise Refusal(pb.REASON_WRONG_SESSION, f"{id} is a turn of {found.session}, not {of.name}")
    return found


def no_such_turn(id: str) -> Refusal:
    text = f"there is no turn {quoted(id)} here, or retention has removed it"
    return Refusal(pb.REASON_NOT_FOUND, text)


def live_turn(context: Context, caller: Caller) -> tuple[SessionActors, Turn] | None:
    """The caller's turn, in whatever live state."""
    if not caller.is_turn:
        raise invalid("turn_token", "is required: only a turn can do this")
    actors = context.find(caller.name)
    found = actors.owner.turn if actors else None
    if not (actors and found):
        return None
    if found.number == caller.turn or (
        found.worker == caller.worker and caller.generation > actors.session.deleted_generation
    ):
        return actors, found
    return None


def acting(
    context: Context, caller: Caller, *, starting: bool = False
) -> tuple[SessionActors, Turn]:
    """The caller's turn. It is refused if it has ended, is cancelled or is not admitted."""
    live = live_turn(context, caller)
    if live is None:
        raise stale_turn(context, caller)
    actors, found = live
    if cancelled := found.cancelled or tree_cancel(context, actors):
        text = f"turn {context.id(found.number, TURN)} was cancelled: {cancelled}"
        raise Refusal(pb.REASON_STALE_TURN, text)
    if found.state == STARTING and not starting:
        raise not_admitted(found)
    return live


def not_admitted(turn: Turn) -> Refusal:
    text = f"the turn of {turn.session} is still starting, and may only ask for confirmations"
    return Refusal(pb.REASON_NOT_ADMITTED, text)


def stale_turn(context: Context, caller: Caller) -> Refusal:
    which = f"turn {context.id(caller.turn, TURN)}" if caller.turn else "this token's turn"
    return Refusal(pb.REASON_STALE_TURN, f"{which} of {caller.name} has ended")


def check_reader(context: Context, caller: Caller) -> None:
    if caller.is_turn:
        acting(context, caller)


def check_generation(actors: SessionActors, generation: int) -> None:
    if generation != actors.session.generation:
        text = f"{actors.name} is in generation {actors.session.generation}, not {generation}"
        raise Refusal(pb.REASON_STALE_GENERATION, text)


def result_of(
    context: Context, caller: Caller, command: str, session: str, request_id: str
) -> tuple[CommandResult, bool]:
    """The result of a command that must not apply twice, and whether this call is a repeat."""
    request_id = caller.scoped(request_id)
    key = keys.result(command, session, caller.name, request_id) if request_id else ""
    earlier = context.records.get(CommandResult, key) if key else None
    return earlier or CommandResult(key), earlier is not None


def keep_result(context: Context, given: CommandResult) -> None:
    if given.key:
        context.records.put(given, context.now)


def awaited(context: Context, ids: Sequence[str], count: int) -> tuple[list[Message], int]:
    if not ids:
        raise Refusal(pb.REASON_NOTHING_PENDING, "message_ids is empty: nothing to wait for")
    if len(ids) > MAX_AWAITED:
        raise invalid("message_ids", f"has {len(ids)} ids, and one wait takes {MAX_AWAITED}")
    requests = [message(context, id) for id in dict.fromkeys(ids)]
    for request in requests:
        if not request.expects_reply:
            raise reply_not_expected(context, request)
    if count > len(requests):
        raise invalid("count", f"is {count}, but there are only {len(requests)} requests")
    return requests, count or len(requests)


def reply_not_expected(context: Context, message: Message) -> Refusal:
    kind = word(pb.Kind, message.kind)
    text = f"{context.id(message.number)} is {kind}, and takes no reply"
    return Refusal(pb.REASON_REPLY_NOT_EXPECTED, text)

"""What anyone may ask about a Session."""

from collections.abc import Iterator
from difflib import get_close_matches

from turnwire_actors.context import Context
from turnwire_actors.kernel.reader import StoreReader
from turnwire_actors.kernel.refusal import Refusal, quoted
from turnwire_actors.kernel.words import word
from turnwire_actors.mail import delivery, keys
from turnwire_actors.mail.message import OPEN, REPLIES, RESULTS, Message
from turnwire_actors.session.state import SavedState, Session
from turnwire_actors.session_actors import SessionActors
from turnwire_api import v1 as pb

_NAMES_COMPARED = 100


def sent_requests(context: Context, actors: SessionActors, scope: int = 0) -> list[Message]:
    """Its open requests and confirmations: those of one scope, or with 0 all."""
    session = actors.session
    asked = map(context.messages.__getitem__, (*session.sent_requests, *session.confirmations))
    return [message for message in asked if message.is_open and scope in (0, message.details.scope)]


def outstanding(context: Context, actors: SessionActors, scope: int) -> list[Message]:
    """What a yield would wait for. A live confirmation ends with its turn, so it does not count."""
    return [
        message
        for message in sent_requests(context, actors, scope)
        if message.details.question is None or message.details.question.keyed
    ]


def unseen_replies(context: Context, actors: SessionActors, scope: int) -> list[Message]:
    replies = context.messages.queues.scan(actors.name, (RESULTS, REPLIES))
    return [reply for reply in replies if reply.details.scope == scope and not reply.details.stale]


def has_delegated_work(context: Context, actors: SessionActors) -> bool:
    return bool(actors.session.children) or any(
        m.details.job_worker for m in sent_requests(context, actors)
    )


def is_undelivered(sent: Message) -> bool:
    return sent.state in delivery.WAITING and not sent.attempts


def saved_state(context: Context, state_turn: int) -> bytes | None:
    """None if retention has removed it."""
    if not state_turn:
        return b""
    state = context.records.get(SavedState, keys.of_number(state_turn))
    return state.body if state else None


def started_requests(context: Context, session: str) -> list[int]:
    """Requests that a turn has yielded on, or that a receiver has acknowledged."""
    return [request.number for request in context.messages.queues.scan(session, [OPEN])]


def is_tracked(context: Context, request: Message) -> bool:
    details = request.details
    return bool(details.turn or details.wake or details.delegation) and context.is_local(
        request.sender
    )


def check_founding(context: Context) -> None:
    """Before a write that needs no session, since any write brings its project into being."""
    if not context.founded:
        known = {*context.surroundings.projects, context.name}
        context.limits.check("projects", len(known), "the projects")


def no_such_session(reader: StoreReader[Message], address: str) -> Refusal:
    project, _, name = address.partition("/")
    prefix = f"{project}/"
    # A big project is sampled round the name, so that a flood of misspellings stays cheap.
    starts = ("", prefix + name[:1], prefix + name[: len(name) // 2])
    known = {key for after in starts for key in reader.keys(Session, after, _NAMES_COMPARED)}
    names = sorted(key.removeprefix(prefix) for key in known)
    near = [prefix + other for other in get_close_matches(name[:128], names)]
    hint = f"did you mean {' or '.join(near)}?" if near else "create it first"
    message = f"there is no session {quoted(address)}: {hint}"
    return Refusal(pb.REASON_SESSION_NOT_FOUND, message, suggestions=",".join(near))


def already_settled(context: Context, request: Message) -> Refusal:
    outcome = word(pb.Outcome, request.details.outcome)
    message = f"{context.id(request.number)} has already ended: {outcome}"
    return Refusal(pb.REASON_ALREADY_SETTLED, message, outcome=outcome)


def open_confirmations(context: Context, under: str, after: int = 0) -> Iterator[Message]:
    numbers = [
        number
        for actors in map(context.actors, context.to_recover)
        if not under or under == actors.name or under in actors.session.ancestors
        for number in actors.session.confirmations
        if number > after
    ]
    return map(context.messages.__getitem__, sorted(numbers))

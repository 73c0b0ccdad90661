"""What anyone may ask about a Session."""

import heapq
from bisect import bisect_right
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import chain

from turnwire_actors.context import Context
from turnwire_actors.kernel import steps
from turnwire_actors.kernel.reader import StoreReader
from turnwire_actors.kernel.refusal import Refusal, quoted
from turnwire_actors.kernel.words import word
from turnwire_actors.mail import delivery, keys
from turnwire_actors.mail.message import REPLIES, RESULTS, Message, Requester
from turnwire_actors.peer_mailbox.queries import replies_for
from turnwire_actors.session.state import Descendant, SavedState, Session
from turnwire_actors.session_actors import SessionActors
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

_NAMES_AT_A_TIME = 48
_NAMES_SAMPLED = 64
_LONGEST_CHAIN = 64
"""How many requests, each sent for the one before, may lie between work and its requester."""
_SUGGESTED_PER_BATCH = 4
"""A flood of misspellings must cost no more than any other, so most of it gets no suggestion."""


def sent_requests(context: Context, actors: SessionActors, scope: int = 0) -> Iterator[Message]:
    """Its open requests and confirmations: those of one scope, or with 0 all."""
    numbers = [number for number, sent in actors.sent.items() if scope in (0, sent.scope)]
    return (message for message in map(context.messages.__getitem__, numbers) if message.is_open)


def open_jobs(context: Context, actors: SessionActors) -> list[Message]:
    jobs = [context.messages[number] for number, sent in actors.sent.items() if sent.is_job]
    return [job for job in jobs if job.is_open]


def outstanding(actors: SessionActors, scope: int) -> list[int]:
    """What a yield would wait for. A live confirmation ends with its turn, so it does not count."""
    return [n for n, sent in actors.sent.items() if sent.scope == scope and not sent.is_live]


def unseen_replies(context: Context, actors: SessionActors, scope: int) -> Iterator[Message]:
    replies = (replies_for(context, actors.name, queue, scope) for queue in (RESULTS, REPLIES))
    return (reply for reply in chain.from_iterable(replies) if not reply.details.stale)


def has_delegated_work(context: Context, actors: SessionActors) -> bool:
    return bool(actors.session.children or open_jobs(context, actors))


def is_undelivered(sent: Message) -> bool:
    return sent.state in delivery.WAITING and not sent.attempts


def saved_state(context: Context, state_turn: int) -> bytes | None:
    """None if retention has removed it."""
    if not state_turn:
        return b""
    state = context.records.get(SavedState, keys.of_number(state_turn))
    return state.body if state else None


def is_tracked(context: Context, request: Message) -> bool:
    details = request.details
    return bool(details.turn or details.wake or details.delegation) and context.is_local(
        request.sender
    )


def check_founding(context: Context) -> None:
    """Checks the limit on projects. The first write to a project creates it."""
    if not context.founded:
        known = context.surroundings.projects
        context.limits.check("projects", len(known) + (context.name not in known), "the projects")


def already_settled(context: Context, request: Message) -> Refusal:
    outcome = word(pb.Outcome, request.details.outcome)
    message = f"{context.id(request.number)} has already ended: {outcome}"
    return Refusal(pb.REASON_ALREADY_SETTLED, message, outcome=outcome)


def unanswered(
    context: Context, under: str, after: int = 0, *, for_input: bool
) -> Iterator[Message]:
    """The open questions, or confirmations, of a session's tree or with "" of all, in order."""
    index = context.questions if for_input else context.confirmations
    while (at := bisect_right(numbers := index.get(under, ()), after)) < len(numbers):
        after = numbers[at]
        yield context.messages[after]


def requester_of(context: Context, scope: int) -> Requester | None:
    """The token whose request began this work. It is looked up, so that other work pays nothing."""
    for _ in range(_LONGEST_CHAIN):
        request = context.messages.find(scope)
        if request is None:
            break
        if request.details.source:
            return request.details.requester
        if request.origin in (pb.ORIGIN_HUMAN, pb.ORIGIN_SERVICE):
            return Requester(request.sender, request.details.owner, context.id(scope))
        scope = request.details.scope
    return None


def sessions_after(context: Context, root: str, after: str, limit: int) -> list[str]:
    """The next of a session's descendants in its project, or with "" of all sessions, by name."""
    if not root:
        return context.records.keys(Session, after, limit)
    prefix, names, size = keys.descendant(root, ""), list[str](), min(limit, 2)
    while len(names) < limit:  # Most trees are small, and the keys past one are of no use.
        page = context.records.keys(Descendant, prefix + (names[-1] if names else after), size)
        within = [key.removeprefix(prefix) for key in page if key.startswith(prefix)]
        names += within
        if len(within) < size:
            break
        size = limit - len(names)
    return names


def each_session(context: Context, root: str, after: str = "") -> Iterator[str]:
    """All of those, read a few at a time."""
    while names := sessions_after(context, root, after, _NAMES_AT_A_TIME):
        context.effort += len(names)
        yield from names
        if len(names) < _NAMES_AT_A_TIME:
            return
        after = names[-1]


def active_after(context: Context, root: str, after: str) -> tuple[list[str], str]:
    """A slice of the active ones among those, and the cursor for the next, if there is one.

    It brings them into memory.
    """
    active, most = list[str](), max(context.allowance // 2, 1)
    for examined, name in enumerate(each_session(context, root, after)):
        if len(active) == most or examined == 2 * steps.SLICE_ITEMS:
            break
        if context.is_active(after := name):
            active.append(name)
    else:
        after = ""
    context.load(active)
    return active, after


def tree_cancel(context: Context, actors: SessionActors) -> str:
    """The reason of a cancel of an ancestor's tree that may not have reached this session yet."""
    if not context.intents.fences:
        return ""
    cancel = context.intents.fencing(actors.session.ancestors, signals.CancelTree)
    return cancel.reason if cancel else ""


def no_such_session(context: Context, reader: StoreReader[Message], address: str) -> Refusal:
    near = context.changes.suggestions.get(address)
    if near is None and len(context.changes.suggestions) < _SUGGESTED_PER_BATCH:
        near = context.changes.suggestions[address] = _near_names(reader, address)
        context.effort += 30
    hint = f"did you mean {' or '.join(near)}?" if near else "create it first"
    message = f"there is no session {quoted(address)}: {hint}"
    return Refusal(pb.REASON_SESSION_NOT_FOUND, message, suggestions=",".join(near or ()))


def _near_names(reader: StoreReader[Message], address: str) -> list[str]:
    """A big project is sampled round the name, and only the likeliest names are compared."""
    project, _, name = address.partition("/")
    prefix, name = f"{project}/", name[:128]
    known = reader.keys(Session, "", _NAMES_SAMPLED)
    if len(known) == _NAMES_SAMPLED:
        for start in (name[:1], name[: len(name) // 2]):
            known += reader.keys(Session, prefix + start, _NAMES_SAMPLED // 2)
    pairs = [name[at : at + 2] for at in range(0, len(name), max(len(name) // 6, 1))]
    names = sorted({key.removeprefix(prefix) for key in known} - {name})
    likeliest = heapq.nlargest(4, names, key=lambda other: sum(map(other.__contains__, pairs)))
    return [prefix + other for other in get_close_matches(name, likeliest)]

"""Goes through the stored entries of a session or a tree, in slices, and fills a page."""

import heapq
from collections.abc import Callable, Iterator, MutableSequence
from functools import partial
from typing import NamedTuple, TypeAlias

from turnwire_actors.commands import lookups
from turnwire_actors.commands.ownership import owns_message, owns_session
from turnwire_actors.context import Context
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.entries import FIRST_POSITION, Entry
from turnwire_actors.kernel.refusal import Refusal, denied, quoted
from turnwire_actors.kernel.steps import Steps
from turnwire_actors.session.queries import sessions_after
from turnwire_actors.session.state import Session
from turnwire_actors.views.entries import entry_view
from turnwire_actors.views.messages import PAGE_BYTES
from turnwire_actors.views.positions import parse_position
from turnwire_api import v1 as pb

Source: TypeAlias = Callable[..., list[Entry]]
"""`StoreReader.entries` or `entries_below`, with its session given."""

_FIRST_READ, _LARGEST_READ = 64, 256
_MERGED_SESSIONS = 8
"""A branch of up to this many is read session by session, and a larger one out of its tree."""
_BYTES_PER_EFFORT = 4096


def readable(context: Context, caller: Caller, name: str, *, tree: bool = False) -> Session:
    if tree and caller.owner:
        raise denied(f"{caller.name} is an own token, and cannot read a tree")
    actors = lookups.session(context, name, archived=True)
    if not owns_session(caller, actors):
        raise not_found(actors.name)
    return actors.session


def not_found(name: str) -> Refusal:
    return Refusal(pb.REASON_SESSION_NOT_FOUND, f"there is no session {quoted(name)}")


def position_in(context: Context, session: Session, text: str, field: str) -> int:
    position, _ = parse_position(context.name, text, field)
    if 0 < position <= session.first_position:
        problem = f"{field} is from before an earlier {session.key} was deleted: read without it"
        raise Refusal(pb.REASON_STALE_GENERATION, problem)
    return position


def last_position(context: Context) -> int:
    """A read stops here, so that what is committed between its slices cannot leave a gap."""
    return max(context.last_position, FIRST_POSITION - 1)


def stored_session(context: Context, name: str) -> Session | None:
    """Unlike `context.find`, this does not bring its actors into memory."""
    if actors := context.loaded.get(name):
        return actors.session
    context.effort += 3
    return context.records.get(Session, name)


def root_of(context: Context, session: Session) -> str:
    return next(filter(context.is_local, session.ancestors), session.key)


def sources_of(context: Context, session: Session, *, tree: bool) -> list[Source]:
    """They may give more than the tree's entries: see `Scope`."""
    reader, root = context.reader, root_of(context, session)
    own = partial(reader.entries, session.key)
    if not tree:
        return [own]
    if root == session.key:
        return [own, partial(reader.entries_below, root)]
    below = sessions_after(context, session.key, "", _MERGED_SESSIONS)
    if len(below) < _MERGED_SESSIONS:
        return [own, *(partial(reader.entries, name) for name in below)]
    return [partial(reader.entries_below, root)]


def scan(
    sources: list[Source], after: int, before: int, *, backwards: bool = False
) -> Iterator[Entry]:
    def each(source: Source, after: int, before: int) -> Iterator[Entry]:
        size = _FIRST_READ
        while after + 1 < before and (some := source(after, before, size, backwards=backwards)):
            yield from some
            last = some[-1].position
            after, before = (after, last) if backwards else (last, before)
            size = min(4 * size, _LARGEST_READ)

    return heapq.merge(*(each(one, after, before) for one in sources), reverse=backwards)


class Scope:
    """Which entries one read of a session, or of its tree, may show to its caller."""

    def __init__(self, context: Context, caller: Caller, session: Session) -> None:
        self._context, self._caller, self._name = context, caller, session.key
        self._floors: dict[str, int | None] = {session.key: session.first_position}
        self._owned: dict[int, bool] = {}

    def shows(self, entry: Entry) -> bool:
        if entry.session not in self._floors:
            session = stored_session(self._context, entry.session)
            is_below = session and self._name in session.ancestors
            self._floors[entry.session] = session.first_position if session and is_below else None
        floor = self._floors[entry.session]
        return floor is not None and entry.position > floor and self._owns(entry.request)

    def _owns(self, number: int) -> bool:
        if not self._caller.owner:
            return True
        if number not in self._owned:
            request = self._context.messages.find(number)
            self._owned[number] = bool(
                request and owns_message(self._context, self._caller, request)
            )
        return self._owned[number]


class Filled(NamedTuple):
    last: int
    """The position of the last entry that was shown or passed over, or 0."""
    more: bool


def fill_page(
    context: Context,
    out: MutableSequence[pb.Entry],
    entries: Iterator[Entry],
    shows: Callable[[Entry], bool],
    size: int,
) -> Steps[Filled]:
    space, last = PAGE_BYTES, 0
    for entry in entries:
        effort = 1
        if shows(entry) and (shown := entry_view(context, entry)):
            weight = shown.ByteSize()
            if len(out) == size or (out and weight > space):
                return Filled(last, True)
            out.append(shown)
            space -= weight
            effort += weight // _BYTES_PER_EFFORT + (4 if entry.subject else 0)
        last = entry.position
        if context.is_spent(effort):
            yield from context.pace(0)
    return Filled(last, False)

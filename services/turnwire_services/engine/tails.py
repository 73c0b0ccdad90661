"""Hands each commit's entries to the streams that have caught up with the store.

A piece is shown from the commit alone, and so is a pointer that its batch has rendered. For
anything else, the stream is only told to read the store. Nothing is kept here: each stream bounds
what it has yet to send, and forgets it when it is told to read.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, groupby, product
from operator import itemgetter
from typing import TypeAlias

from turnwire_actors import Changes, Entry, Passage, Session, following, live_frame
from turnwire_api.internal import TailResponse
from turnwire_services.engine.call import Call, Command, Cost, Shape

TAIL = Command("Tail", following.tail, Shape.STREAM, Cost.ONE, bulky=True)

FRAME_BYTES = 256 * 1024
"""More than this in one commit is left for a read, which is made in slices."""
_FRAME_ENTRIES = 1000
_FLUSH = TailResponse(flush=True)
_address = itemgetter(*map(Entry._fields.index, ("session", "root", "request")))

_Key: TypeAlias = str | tuple[str] | int
"""A session, the descendants of a root, or a request."""


@dataclass(slots=True, eq=False)
class _Group:
    """The calls that listen for the same things, and so share each frame."""

    pointers_of: str
    """The session whose pointers they take, if any."""
    calls: dict[Call, None] = field(default_factory=dict)


def _interest(call: Call) -> tuple[tuple[_Key, ...], str]:
    tail = call.request
    keys = tuple(filter(None, (tail.session, tail.below and (tail.below,), *tail.requests)))
    return keys, tail.session if tail.pointers else ""


class Tails:
    def __init__(self) -> None:
        self.groups: dict[tuple[tuple[_Key, ...], str], _Group] = {}
        self._by_key: dict[_Key, dict[_Group, None]] = {}

    def add(self, call: Call) -> None:
        keys, pointers_of = interest = _interest(call)
        if interest not in self.groups:
            group = self.groups[interest] = _Group(pointers_of)
            for key in keys:
                self._by_key.setdefault(key, {})[group] = None
        self.groups[interest].calls[call] = None

    def remove(self, call: Call) -> None:
        keys, _ = interest = _interest(call)
        if not (group := self.groups.get(interest)):
            return
        group.calls.pop(call, None)
        if not group.calls:
            del self.groups[interest]
            for key in set(keys):
                del self._by_key[key][group]
                if not self._by_key[key]:
                    del self._by_key[key]

    def frames(self, project: str, changes: Changes) -> Iterator[tuple[Call, TailResponse]]:
        """What each call gets of a batch that has been committed."""
        by_key, gained = self._by_key, dict[_Group, list[Entry | Passage]]()
        for (session, root, request), alike in groupby(changes.entries, _address):
            keys = session, (root,), request
            if groups := {group: None for key in keys for group in by_key.get(key, ())}:
                entries = list(alike)
                for group in groups:
                    gained.setdefault(group, []).extend(entries)
        last = changes.entries[-1].position if changes.entries else 0
        catch_up = [TailResponse(catch_up=True, position=last)]
        frames = {group: catch_up for key in self._changed(changes) for group in by_key[key]}
        for group, entries in gained.items():
            if group not in frames:
                frames[group] = _frames(project, group, entries, changes.shown) or catch_up
        for group, its in frames.items():
            yield from product(list(group.calls), its)

    def _changed(self, changes: Changes) -> set[_Key]:
        """A request can end or steer, and a session be deleted, without any entry.

        A stream may also be holding a pointer to mail that another session's deletion erases.
        """
        sessions = [
            key for (of, key), write in changes.records.items() if of is Session and not write[0]
        ]
        sessions += [session for session, _ in changes.erased_entries]
        for message in filter(None, map(changes.messages.get, changes.erased)):
            sessions += message.sender, message.to
        return self._by_key.keys() & [*changes.messages, *sessions]


def _frames(
    project: str, group: _Group, entries: list[Entry | Passage], shown: Mapping[int, bytes]
) -> list[TailResponse]:
    """There are none if the stream must read these entries from the store."""
    pointers = [entry for entry in entries if isinstance(entry, Entry)]
    passages = [entry.pieces for entry in entries if isinstance(entry, Passage)]
    if len(pointers) + sum(map(len, passages)) > _FRAME_ENTRIES:
        return []
    if not all(one.session == group.pointers_of and one.position in shown for one in pointers):
        return []
    if sum(map(len, chain((shown[one.position] for one in pointers), *passages))) > FRAME_BYTES:
        return []
    frame = TailResponse(frame=live_frame(project, entries, shown))
    return [frame, _FLUSH] if pointers else [frame]

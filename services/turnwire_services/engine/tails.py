"""Hands each commit's entries to the streams that have caught up with the store.

A piece is shown from the commit alone. Anything else needs the project's records, so the stream is
only told to read the store. Nothing is kept here: each stream bounds what it has yet to send.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from turnwire_actors import Changes, Entry, Session, fill_piece, following, is_piece
from turnwire_api.internal import TailResponse
from turnwire_services.engine.call import Call, Command, Cost, Shape

TAIL = Command("Tail", following.tail, Shape.STREAM, Cost.ONE, bulky=True)

FRAME_BYTES = 256 * 1024
"""More than this in one commit is left for a read, which is made in slices."""
_FRAME_ENTRIES = 1000

_Key: TypeAlias = str | tuple[str] | int
"""A session, the descendants of a root, or a request."""


@dataclass(slots=True, eq=False)
class _Group:
    """The calls that listen for the same things, and so share each frame."""

    calls: dict[Call, None] = field(default_factory=dict)


def _keys(call: Call) -> tuple[_Key, ...]:
    tail = call.request
    return tuple(filter(None, (tail.session, tail.below and (tail.below,), *tail.requests)))


class Tails:
    def __init__(self) -> None:
        self.groups: dict[tuple[_Key, ...], _Group] = {}
        self._by_key: dict[_Key, dict[_Group, None]] = {}

    def add(self, call: Call) -> None:
        keys = _keys(call)
        if keys not in self.groups:
            group = self.groups[keys] = _Group()
            for key in keys:
                self._by_key.setdefault(key, {})[group] = None
        self.groups[keys].calls[call] = None

    def remove(self, call: Call) -> None:
        keys = _keys(call)
        if not (group := self.groups.get(keys)):
            return
        group.calls.pop(call, None)
        if not group.calls:
            del self.groups[keys]
            for key in set(keys):
                del self._by_key[key][group]
                if not self._by_key[key]:
                    del self._by_key[key]

    def frames(self, project: str, changes: Changes) -> Iterator[tuple[Call, TailResponse]]:
        """What each call gets of a batch that has been committed."""
        by_key, gained = self._by_key, dict[_Group, list[Entry]]()
        for entry in changes.entries:
            for key in (entry.session, (entry.root,), entry.request):
                for group in by_key.get(key, ()):
                    entries = gained.setdefault(group, [])
                    if not entries or entries[-1] is not entry:
                        entries.append(entry)
        last = changes.entries[-1].position if changes.entries else 0
        catch_up = TailResponse(catch_up=True, position=last)
        frames = {group: catch_up for key in self._changed(changes) for group in by_key[key]}
        for group, entries in gained.items():
            if group not in frames:
                frames[group] = _frame(project, entries) or catch_up
        for group, frame in frames.items():
            for call in list(group.calls):
                yield call, frame

    def _changed(self, changes: Changes) -> set[_Key]:
        """A request can end or steer, and a session be deleted, without any entry."""
        deleted = [
            key for (of, key), write in changes.records.items() if of is Session and not write[0]
        ]
        erased = [session for session, _ in changes.erased_entries]
        return self._by_key.keys() & [*changes.messages, *deleted, *erased]


def _frame(project: str, entries: list[Entry]) -> TailResponse | None:
    is_large = len(entries) > _FRAME_ENTRIES or sum([len(e.data) for e in entries]) > FRAME_BYTES
    if is_large or not all(map(is_piece, entries)):
        return None
    frame = TailResponse()
    add = frame.entries.add
    for entry in entries:
        fill_piece(project, add(), entry)
    return frame

"""Transcripts as rows: the entries that a session gains in one write are stored together.

A row has a head of fixed size for each entry, and then their pieces. A session's rows never overlap
in position, and nor do those with one root, so a row's last position is enough to order it.
"""

import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, repeat
from typing import Any, TypeAlias

from turnwire_actors import MIB, ROW_BYTES, ROW_ENTRIES, Entry, Passage
from turnwire_api import v1 as pb
from turnwire_services.errors import StoreError
from turnwire_services.fibers import BYTES_PER_EFFORT, spend

HEAD = struct.Struct("<qBdqqqI")
"""Position, kind, time, turn, request, subject and the length of the piece. This is stored."""
COLUMNS = "project, session, root, last, request, at, heads, data"

PAGE_COLUMNS = f"session, root, last, heads, CASE WHEN length(data) <= {ROW_BYTES} THEN data END"
"""A large piece is read by itself, once it is known that the page has room for it."""
_PAGE_BYTES = 2 * MIB
_FIRST_ROWS, _MOST_ROWS = 8, 128
_LAST_POSITION = (1 << 63) - 1
_REQUEST = pb.ENTRY_KIND_REQUEST
_ROW_HEADS = ROW_ENTRIES * HEAD.size
_NO_PIECES = -1
_NO_ROW: tuple[list[Any], int] = [], -2
_SESSION, _LAST, _ASKED, _HEADS, _DATA = map(
    COLUMNS.split(", ").index, ("session", "last", "request", "heads", "data")
)

ReadRows: TypeAlias = Callable[[int, bool, int], Sequence[Any]]
"""Gives PAGE_COLUMNS of the rows that end after a position, or backwards before it, to a limit."""


def rows_of(project: int, entries: Iterable[Entry | Passage]) -> list[tuple[Any, ...]]:
    """The values of COLUMNS. A row's `request` is the one whose own entry it has, if any.

    Retention removes whole rows, so a turn's pieces share theirs with nothing else.
    """
    rows: list[list[Any]] = []
    latest: dict[str | tuple[str], tuple[list[Any], int]] = {}
    """For a session or a root: its latest row, and the turn whose pieces that has."""
    for position, session, root, kind, at, turn, request, subject, content in entries:
        if isinstance(content, bytes):  # From the journal, both sorts are plain tuples.
            heads = HEAD.pack(position, kind, at, turn, request, subject, len(content))
            data = content
        else:
            alike = map(repeat, (kind, at, turn, request, subject))
            positions = count(position - len(content) + 1)
            heads = b"".join(map(HEAD.pack, positions, *alike, map(len, content)))
            data = b"".join(content)
        asked = subject if kind == _REQUEST else 0
        group, writer = (root,) if root else session, turn if data else _NO_PIECES
        row, earlier_writer = latest.get(group, _NO_ROW)
        if writer == earlier_writer and session == row[_SESSION] and not (asked and row[_ASKED]):
            all_heads, size = row[_HEADS] + heads, len(row[_DATA]) + len(data)
            if len(all_heads) <= _ROW_HEADS and size <= ROW_BYTES:
                row[_LAST:] = position, asked or row[_ASKED], at, all_heads, row[_DATA] + data
                continue
        rows.append(row := [project, session, root, position, asked, at, heads, data])
        latest[group] = row, writer
    return list(map(tuple, rows))


def pack(entries: Sequence[Entry]) -> tuple[bytes, bytes]:
    heads = [
        HEAD.pack(position, kind, at, turn, request, subject, len(data))
        for position, _, _, kind, at, turn, request, subject, data in entries
    ]
    return b"".join(heads), b"".join([entry.data for entry in entries])


def unpack(session: str, root: str, heads: bytes, data: bytes = b"") -> list[Entry]:
    if len(heads) % HEAD.size:
        raise StoreError(f"the stored transcript of {session} is damaged")
    entries, end = [], 0
    for position, kind, at, turn, request, subject, size in HEAD.iter_unpack(heads):
        piece, end = data[end : end + size], end + size
        entries.append(Entry(position, session, root, kind, at, turn, request, subject, piece))
    return entries


def request_position(heads: Iterable[bytes]) -> int:
    """Where the request's own entry is, given the row that has it, if there is one."""
    entries = (entry for some in heads for entry in unpack("", "", some))
    return next((entry.position for entry in entries if entry.kind == pb.ENTRY_KIND_REQUEST), 0)


def read_page(
    read: ReadRows,
    read_piece: Callable[[str, int], bytes],
    between: tuple[int, int],
    limit: int,
    backwards: bool,
) -> list[Entry]:
    """Entries in the order of reading. A `before` of 0 sets no bound."""
    after, before = min(between[0], _LAST_POSITION), min(between[1], _LAST_POSITION)
    before = before or _LAST_POSITION
    page: list[Entry] = []
    size = 0

    def rows() -> Iterator[Any]:
        edge, most, seen = before if backwards else after, min(limit, _FIRST_ROWS), 0
        if backwards and before != _LAST_POSITION:
            yield from read(before - 1, False, 1)  # This row may begin before the edge.
        while True:
            yield from (some := read(edge, backwards, most))
            if len(some) < most:
                return
            edge, seen = some[-1][2], seen + most
            most = min((limit - len(page)) * seen // max(len(page), 1) + 1, _MOST_ROWS)

    for session, root, last, heads, data in rows() if limit > 0 else ():
        entries = unpack(session, root, heads, data or b"")
        wanted = [entry for entry in entries if after < entry.position < before]
        if wanted and data is None:
            data = read_piece(session, last)
            wanted = [wanted[0]._replace(data=data)]
        page += reversed(wanted) if backwards else wanted
        size += len(data) if wanted else 0
        spend(len(entries) // 8 + len(data or b"") // BYTES_PER_EFFORT)
        is_past = entries[0].position <= after if backwards else last >= before
        if is_past or len(page) >= limit or size >= _PAGE_BYTES:
            break
    return page[:limit]

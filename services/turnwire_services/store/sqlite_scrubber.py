"""Clears what is left of erased data from SQLite's files.

With `secure_delete`, SQLite zeroes whatever it frees. That leaves two sorts of copy: older versions
of pages in the log, and rows that were moved when a page was rebuilt, which linger in the unused
middle of that page. Only VACUUM removes those, and it would stop every commit until it was done.
So this goes round the file a stretch at a time, and zeroes the unused middles itself. SQLite never
reads those bytes, so neither a reader nor a crash can tell the difference.
"""

import os
import sqlite3
import struct
from pathlib import Path

STEP_BYTES = 2 << 20

# See "B-tree Pages" in SQLite's file format. The first byte of such a page gives its type.
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
_CELLS_AND_CONTENT = struct.Struct(">3xHH")

Place = tuple[int, int]
"""How many times it has gone round the file, and how many bytes further."""


class Scrubber:
    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection, self._path = connection, path
        self._file: int | None = None
        self.at: Place = (0, 0)
        self.goal: Place = (0, 0)

    def begin(self) -> None:
        """Asks for one whole round from here, so that no erasure sets an earlier one back."""
        self.goal = self.at[0] + 1, self.at[1]

    def step(self) -> None:
        """No commit may be under way. It does nothing while a snapshot or backup needs the log."""
        if not self._empty_log():
            return
        if self._file is None:
            self._file = os.open(self._path, os.O_RDWR)
        rounds, start = self.at
        ((page_bytes,),) = self._connection.execute("PRAGMA page_size").fetchall()
        size = os.fstat(self._file).st_size
        stretch = os.pread(self._file, STEP_BYTES, start)
        if leftovers := _leftovers(stretch, page_bytes, size // page_bytes, is_first=not start):
            # A page in the cache would bring its leftovers back when it was next written.
            self._connection.execute("PRAGMA shrink_memory")
            for offset, length in leftovers:
                os.pwrite(self._file, bytes(length), start + offset)
            os.fsync(self._file)
        end = start + STEP_BYTES
        reached = (rounds, end) if end < size else (rounds + 1, 0)
        if reached >= self.goal:
            self._connection.execute("DELETE FROM scrubbing")
        self.at = reached

    def close(self) -> None:
        """Closing a file drops all of a process's locks on it, so SQLite must close it first."""
        if self._file is not None:
            os.close(self._file)
            self._file = None

    def _empty_log(self) -> bool:
        execute = self._connection.execute
        ((patience,),) = execute("PRAGMA busy_timeout").fetchall()
        execute("PRAGMA busy_timeout = 0").fetchall()
        try:
            ((is_busy, _, _),) = execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        finally:
            execute(f"PRAGMA busy_timeout = {patience}").fetchall()
        return not is_busy


def _leftovers(
    stretch: bytes, page_bytes: int, pages: int, is_first: bool
) -> list[tuple[int, int]]:
    """The offset and length of each unused middle that is not all zeroes."""
    found, zeroes = [], memoryview(bytes(page_bytes))
    # The first page of the file has a different layout, and holds only the schema.
    for page in range(page_bytes if is_first else 0, len(stretch), page_bytes):
        kind = stretch[page]
        # Any other page begins with a page number, whose first byte is lower than this.
        if kind not in _HEADER_BYTES or kind << 24 <= pages:
            continue
        cells, content = _CELLS_AND_CONTENT.unpack_from(stretch, page)
        start = _HEADER_BYTES[kind] + 2 * cells
        if start < content <= page_bytes and not stretch.startswith(
            zeroes[start:content], page + start
        ):
            found.append((page + start, content - start))
    return found

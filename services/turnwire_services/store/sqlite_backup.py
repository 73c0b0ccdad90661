"""Copies a database that is being served into a folder beside it, and gives the copy in chunks."""

import asyncio
import contextlib
import os
import shutil
import sqlite3
import tempfile
import threading
import time
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO

from turnwire_services.errors import StoreError

AT_ONCE = 2
"""Each takes a thread, and the database's size in disk space. Further ones wait."""
_PREFIX = "turnwire.db-copying-"
_CHUNK_BYTES = 1 << 20
_REMOVED_AT_ONCE = 4 << 20
_INSTRUCTIONS_PER_LOOK = 50_000
"""About 3 ms of copying."""
_PRESSED_SECONDS, _REST_SECONDS = 0.25, 0.01


class _Copy:
    """It is written and removed a little at a time. The disk would do either in one go, and a
    commit's sync would wait for that."""

    def __init__(self) -> None:
        self.is_wanted = True
        self.error: OSError | None = None
        self.undo = contextlib.ExitStack()
        self.file: BinaryIO

    def create(self, folder: Path) -> Path:
        own = self.undo.enter_context(tempfile.TemporaryDirectory(dir=folder, prefix=_PREFIX))
        self.file = self.undo.enter_context((path := Path(own) / "copy.db").open("w+b"))
        self.undo.callback(self._shrink)
        return path

    def sync(self) -> bool:
        """Returns whether it could. SQLite would drop an exception, and report an interruption."""
        try:
            os.fsync(self.file.fileno())
        except OSError as error:
            self.error = error
        return not self.error

    def _shrink(self) -> None:
        for size in reversed(range(0, self.file.seek(0, os.SEEK_END), _REMOVED_AT_ONCE)):
            self.file.truncate(size)


class Backups:
    def __init__(self, folder: Path, connect: Callable[[], sqlite3.Connection]) -> None:
        self._folder, self._connect = folder, connect
        self._places = asyncio.Semaphore(AT_ONCE)
        self._copying, self._pressed_until = threading.Lock(), 0.0
        for unfinished in folder.glob(f"{_PREFIX}*"):
            shutil.rmtree(unfinished)  # A kill left it.

    def make_way(self) -> None:
        """Responses are coming, so for a moment a copy leaves most of its core to them."""
        self._pressed_until = time.monotonic() + _PRESSED_SECONDS

    async def take(self) -> AsyncGenerator[bytes, None]:
        """If its caller leaves, it keeps its place until it has stopped and its files are gone."""
        await self._places.acquire()
        loop, thread = asyncio.get_running_loop(), ThreadPoolExecutor(1, "turnwire-backup")
        copy = _Copy()
        try:
            await loop.run_in_executor(thread, self._make, copy)
            while chunk := await loop.run_in_executor(thread, copy.file.read, _CHUNK_BYTES):
                yield chunk
        finally:
            copy.is_wanted = False
            removed = loop.run_in_executor(thread, copy.undo.close)
            removed.add_done_callback(lambda _: self._places.release())
            thread.shutdown(wait=False)
            await asyncio.shield(removed)

    def _make(self, copy: _Copy) -> None:
        """One is made at a time, while another may be on its way to its caller."""

        def must_stop() -> bool:
            if time.monotonic() < self._pressed_until:
                time.sleep(_REST_SECONDS)
            return not (copy.is_wanted and copy.sync())

        try:
            path = copy.create(self._folder)
            with contextlib.closing(self._connect()) as source, self._copying:
                source.set_progress_handler(must_stop, _INSTRUCTIONS_PER_LOOK)
                source.execute("PRAGMA synchronous = OFF")  # The caller syncs its own copy.
                source.execute("VACUUM INTO ?", (str(path),))
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"the backup failed: {copy.error or error}") from error

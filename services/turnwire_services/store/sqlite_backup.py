"""Copies a database that is being served into a folder beside it, and gives the copy in chunks."""

import asyncio
import contextlib
import shutil
import sqlite3
import tempfile
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from turnwire_services.errors import StoreError

AT_ONCE = 2
"""Each takes a thread, and the database's size in disk space. Further ones wait."""
_PREFIX = "turnwire.db-copying-"
_CHUNK_BYTES = 1 << 20
_INSTRUCTIONS_PER_LOOK = 50_000


class Backups:
    def __init__(self, folder: Path, connect: Callable[[], sqlite3.Connection]) -> None:
        self._folder, self._connect = folder, connect
        self._places = asyncio.Semaphore(AT_ONCE)
        for unfinished in folder.glob(f"{_PREFIX}*"):
            shutil.rmtree(unfinished)  # A kill left it.

    async def take(self) -> AsyncGenerator[bytes, None]:
        """If its caller leaves, it keeps its place until it has stopped and its files are gone."""
        await self._places.acquire()
        loop, thread = asyncio.get_running_loop(), ThreadPoolExecutor(1, "turnwire-backup")
        copy = _Copy()
        try:
            await loop.run_in_executor(thread, copy.make, self._folder, self._connect)
            while chunk := await loop.run_in_executor(thread, copy.file.read, _CHUNK_BYTES):
                yield chunk
        finally:
            copy.is_wanted = False
            removed = loop.run_in_executor(thread, copy.undo.close)
            removed.add_done_callback(lambda _: self._places.release())
            thread.shutdown(wait=False)
            await asyncio.shield(removed)


class _Copy:
    def __init__(self) -> None:
        self.is_wanted = True
        self.undo = contextlib.ExitStack()

    def make(self, folder: Path, connect: Callable[[], sqlite3.Connection]) -> None:
        own = self.undo.enter_context(tempfile.TemporaryDirectory(dir=folder, prefix=_PREFIX))
        path = Path(own) / "copy.db"
        try:
            with contextlib.closing(connect()) as source:
                source.set_progress_handler(lambda: not self.is_wanted, _INSTRUCTIONS_PER_LOOK)
                source.execute("PRAGMA synchronous = OFF")  # The caller syncs its own copy.
                source.execute("VACUUM INTO ?", (str(path),))
        except sqlite3.Error as error:
            raise StoreError(f"the backup failed: {error}") from error
        self.file = self.undo.enter_context(path.open("rb"))

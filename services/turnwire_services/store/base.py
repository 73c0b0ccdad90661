"""What the engine needs of a store."""

from collections.abc import AsyncGenerator, Callable, Mapping
from concurrent.futures import Future
from typing import Any, Protocol

from turnwire_actors import MIB, Changes, StoreReader

SERVER_RECORDS = ""
"""In place of a project's name: tokens, the signing secret and global settings."""
SWEEP_ROWS, SWEEP_BUNDLES = 1000, 128
SWEEP_BYTES = 2 * MIB
"""One sweep stops after this much of each of messages, runs and records."""
SEARCH_ROWS = 1000
"""One search for a session's mail looks at no more messages' rows than this."""
PAUSE_EFFORT = 4
"""What a reader takes the actors to have done since they last called `pause`."""


class Snapshot(Protocol):
    """The store as it was at one moment, on a connection of its own."""

    opened: Future[Any]
    """Done when it has its connection, or has failed to get one."""

    async def take(self) -> None:
        """Fixes the moment. No commit is under way. Raises StoreError."""

    def reader(self, project: str) -> StoreReader: ...

    def close(self) -> None: ...


class Store(Protocol):
    """The engine begins no read, sweep, scrub or commit while a commit is under way."""

    name: str
    format_version: int
    is_pressed: bool
    """The engine sets it while lone responses come. Each waits for any commit that is under way."""

    async def projects(self) -> list[str]: ...

    def reader(self, project: str) -> StoreReader:
        """A project that has never committed has an empty one."""

    def snapshot(self) -> Snapshot: ...

    async def commit(self, batches: Mapping[str, Changes]) -> None:
        """Returns once every project's writes are durable. Raises StoreError."""

    async def sweep(self, project: str, cutoff: float) -> bool:
        """Removes a little of what ended before `cutoff`. Returns whether to call it again."""

    def scrubbed(self) -> Callable[[], bool]:
        """Tells, when it is called, whether all that was erased before now has left the files."""

    async def scrub(self) -> None:
        """Goes on a little with what a commit with `scrub` could not finish. Raises StoreError."""

    def backup(self) -> AsyncGenerator[bytes, None]:
        """A consistent copy. It may overlap commits."""

    async def close(self) -> None: ...

"""What the engine needs of a store."""

from collections.abc import AsyncIterator, Mapping
from typing import Protocol

from turnwire_actors import Changes, StoreReader

SERVER_RECORDS = ""
"""In place of a project's name: tokens, the signing secret and global settings."""
SWEEP_ROWS, SWEEP_BUNDLES = 1000, 32


class Store(Protocol):
    """The engine never reads, sweeps or commits while a commit is under way."""

    name: str
    format_version: int

    def projects(self) -> list[str]: ...

    def reader(self, project: str) -> StoreReader:
        """A project that has never committed has an empty one."""

    async def commit(self, batches: Mapping[str, Changes]) -> None:
        """Returns once every project's writes are durable. Raises StoreError."""

    async def sweep(self, project: str, cutoff: float) -> bool:
        """Removes a little of what ended before `cutoff`. Returns whether to call it again."""

    def backup(self) -> AsyncIterator[bytes]:
        """A consistent copy. It may overlap commits."""

    async def close(self) -> None: ...

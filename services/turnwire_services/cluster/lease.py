"""This node's lease, on which its hold on every one of its projects rests."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable
from functools import partial

from turnwire_actors import Limits, Refusal
from turnwire_api import v1 as pb
from turnwire_services.cluster.registry import Registry
from turnwire_services.errors import StoreError
from turnwire_services.store.postgres_database import Database

log = logging.getLogger(__name__)

_SHORTEST_SECONDS = 2.0
_LONGEST_BEAT_SECONDS = 1.0
# After the database's clock is set back, a dead node's lease would last that much longer.
_RESTART_FUTURE_LEASES = """
    UPDATE nodes SET seen_at = clock_timestamp(),
        expires_at = clock_timestamp() + (expires_at - seen_at)
    WHERE id IN (
        SELECT id FROM nodes WHERE alive AND seen_at > clock_timestamp()
        FOR NO KEY UPDATE SKIP LOCKED
    )
"""

# Unlike the monotonic clock, this one runs on while the machine is suspended.
elapsed = partial(time.clock_gettime, getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


def lease_seconds(limits: Limits) -> float:
    return max(limits.lease_seconds, _SHORTEST_SECONDS)


class Beat:
    """A pause between rounds, which news cuts short."""

    def __init__(self, lease_seconds: float) -> None:
        self._seconds = min(lease_seconds / 8, _LONGEST_BEAT_SECONDS)
        self._hurried = asyncio.Event()
        self.hurry = self._hurried.set

    async def wait(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._seconds):
                await self._hurried.wait()
        self._hurried.clear()


class Lease:
    def __init__(self, database: Database, name: str, seconds: float) -> None:
        self.name, self.seconds = name, seconds
        self.address = ""
        self.node = 0
        self.term = 0
        """Rises after each break. Whatever was known in an earlier term must be read again."""
        self.term_began = 0.0
        self.records_version = 0
        self.beat = Beat(seconds)
        self.on_records: Callable[[], Awaitable[None]] = lambda: asyncio.sleep(0)
        self.on_term: Callable[[], None] = lambda: None
        self._database, self._registry = database, Registry(database)
        self._until = 0.0
        self._offset = time.time() - elapsed()

    def is_valid(self) -> bool:
        return elapsed() < self._until and not self._database.error

    def check(self) -> None:
        if not self.is_valid():
            raise Refusal(pb.REASON_UNAVAILABLE, self.trouble())

    def trouble(self) -> str:
        return f"this node has no lease: {self._database.error or 'it was not renewed in time'}"

    def clock(self) -> float:
        """The database's time, so that a project's deadlines mean the same on every node.

        A step of this machine's own clock does not move it.
        """
        return elapsed() + self._offset

    async def keep(self) -> None:
        shown = ""
        while True:
            await self.beat.wait()
            try:
                await self.renew()
                shown = ""
            except StoreError as error:
                if str(error) != shown:
                    log.warning("the lease cannot be renewed", extra={"error": str(error)})
                shown = str(error)

    async def renew(self) -> None:
        if self._database.error:
            self._until = 0.0
            await self._database.connect()
        sent = elapsed()  # The database counts from later, so this node always gives up first.
        # As a write, it also waits until a standby has every commit that was left in doubt.
        if not await self._registry.renew(self.node, self.seconds, self.records_version):
            self._until = 0.0
            self.node = await self._registry.join(self.name, self.address, self.seconds)
        await self._catch_up()
        is_new = not self.is_valid()
        self._until = sent + self.seconds
        if is_new:
            self.term, self.term_began = self.term + 1, sent
            self.on_term()

    async def end(self) -> None:
        self._until = 0.0
        with contextlib.suppress(StoreError):  # Then it runs out by itself.
            await self._registry.leave(self.node)

    async def _catch_up(self) -> None:
        asked, before = elapsed(), self._offset
        now, records = await self._registry.time_and_records()
        # The true offset is within these bounds. Moving no further keeps the clock steady.
        self._offset = min(max(self._offset, now - elapsed()), now - asked)
        if not self.term or before - self._offset > _LONGEST_BEAT_SECONDS:
            await self._database.fetch("leases", _RESTART_FUTURE_LEASES)
        if records.epoch != self.records_version:
            await self.on_records()
            self.records_version = records.epoch
            self.beat.hurry()  # Whoever changed them waits to hear that this node has them.

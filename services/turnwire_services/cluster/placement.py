"""Keeps the engine to the projects that the database gives this node, and the spread even."""

import asyncio
import contextlib
import logging
from collections.abc import Callable

from turnwire_actors import Refusal, prepare_to_stop
from turnwire_services.cluster.engine import LeasedEngine
from turnwire_services.cluster.lease import Beat, Lease, elapsed
from turnwire_services.cluster.registry import Member, Registry
from turnwire_services.errors import StoreError

log = logging.getLogger(__name__)

MOVES_PER_ROUND = 32
POLL_SECONDS = 0.01


def quotas(counts: dict[int, int], orphans: int) -> dict[int, int]:
    """An even spread. The remainder goes to those that have most, so that the fewest move."""
    each, extra = divmod(sum(counts.values()) + orphans, len(counts))
    fullest = sorted(counts, key=lambda node: (-counts[node], node))
    return {node: each + (rank < extra) for rank, node in enumerate(fullest)}


class Placement:
    def __init__(self, engine: LeasedEngine, lease: Lease, registry: Registry) -> None:
        self.members: list[Member] = []
        self.orphans = 0
        self.beat = Beat(lease.seconds)
        self.on_members: Callable[[dict[int, str]], None] = lambda addresses: None
        self.on_lapse: Callable[[], None] = lambda: None
        self._engine, self._lease, self._registry = engine, lease, registry
        self._term = 0
        self._adopted_at: dict[str, float] = {}

    async def keep(self) -> None:
        while True:
            await self.beat.wait()
            with contextlib.suppress(StoreError):  # The lease's keeper reports it.
                await self.settle()

    async def settle(self) -> None:
        lease, registry = self._lease, self._registry
        if self._term and not (lease.is_valid() and lease.term == self._term):
            await self._lapse()
        if not lease.is_valid():
            return
        if not self._term:
            self._term, self._engine.store_error = lease.term, ""
        self.members = await registry.members()
        # After an outage of the database every lease has run out, and all need time to renew.
        is_steady = elapsed() - lease.term_began > lease.seconds / 2
        if is_steady and any(member.alive and member.is_late for member in self.members):
            for name in await registry.declare_deaths():
                log.warning("a node is dead", extra={"node": name})
        alive = [member for member in self.members if member.alive]
        self.on_members({m.id: m.address for m in alive if m.id != lease.node})

        counts = {member.id: member.projects for member in alive}
        if lease.node not in counts:
            return
        self.orphans, all_orphans = await registry.orphans()
        room = quotas(counts, self.orphans)[lease.node] - counts[lease.node]
        if wanted := max(room, 0) if self.orphans else all_orphans:
            await registry.take_orphans(lease.node, wanted)
        await self._adopt()
        await self._hand_over(self._unused())
        if room < 0 and not any(member.is_late for member in alive):
            await self._hand_over(self._quietest(min(-room, MOVES_PER_ROUND)))

    async def disown_all(self) -> None:
        async with self._engine.lock:
            for name in list(self._engine.terms):
                self._engine.disown(name)

    async def _lapse(self) -> None:
        log.warning("the lease has lapsed", extra={"error": self._lease.trouble()})
        self._term, self._engine.store_error = 0, self._lease.trouble()
        self._engine.stats.counts["lapses"] += 1
        self.on_lapse()
        await self.disown_all()

    async def _adopt(self) -> None:
        engine = self._engine
        node, registry = self._lease.node, self._registry
        # A project leaves a live node only by its own hand, so equal counts mean the same ones.
        while await registry.count_owned(node) != len(engine.terms):
            if not (page := await registry.owned_by(node, engine.project_ids())):
                return
            for name, owned in page.items():
                engine.adopt(name, owned.fence, self._term, founded=owned.founded)
                engine.stats.counts["projects_taken"] += owned.founded
                if not owned.founded:
                    self._adopted_at[name] = elapsed()

    def _unused(self) -> set[str]:
        """Names that a call mentioned, and in which nothing was ever created."""
        cutoff, engine = elapsed() - self._lease.seconds, self._engine
        self._adopted_at = {
            name: at
            for name, at in self._adopted_at.items()
            if name in engine.terms and name not in engine.hosted
        }
        return {name for name, at in self._adopted_at.items() if at < cutoff}

    def _quietest(self, count: int) -> set[str]:
        def activity(name: str) -> int:
            project = self._engine.projects.get(name)
            return len(self._engine.hosted[name].open_calls) + (
                project.status.live_turns() if project else 0
            )

        return set(sorted(self._engine.hosted, key=activity)[:count])

    async def _hand_over(self, names: set[str]) -> None:
        if not names:
            return
        engine = self._engine
        engine.leaving |= names
        while engine.has_queued(names):
            await asyncio.sleep(POLL_SECONDS)
        founded = names.intersection(engine.hosted)
        with contextlib.suppress(Refusal):  # Then it moves as it would after a crash.
            await asyncio.gather(*(engine.do(name, prepare_to_stop) for name in founded))
        async with engine.lock:
            fences = [engine.disown(name) for name in names]
        for name in names:
            self._adopted_at.pop(name, None)
        await self._registry.give_up(fences)
        if founded:
            log.info("projects handed over", extra={"projects": sorted(founded)})

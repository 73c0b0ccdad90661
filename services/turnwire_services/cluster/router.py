"""Sends each call to the node that owns its project, in the order in which the calls came."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field

from turnwire_actors import MIB, Caller, Refusal
from turnwire_api import v1 as pb
from turnwire_services.access.authenticator import Authenticator
from turnwire_services.cluster.engine import LeasedEngine, moving
from turnwire_services.cluster.inbound import Inbound
from turnwire_services.cluster.lease import Lease, elapsed
from turnwire_services.cluster.outbound import Peer, finish
from turnwire_services.cluster.placement import POLL_SECONDS, Placement
from turnwire_services.cluster.registry import Registry
from turnwire_services.cluster.shared_read import SharedRead
from turnwire_services.cluster.workers import SharedWorker
from turnwire_services.engine.call import ATTACH, Call, Shape, mark_applied
from turnwire_services.errors import StoreError
from turnwire_services.rpc.gate import as_refusal
from turnwire_services.rpc.router import STOPPING, Router
from turnwire_services.settings import Settings


@dataclass(slots=True)
class _Search:
    """Calls that wait while their project's owner is found."""

    task: asyncio.Task[None]
    returned: list[Call] = field(default_factory=list)
    """Those that the last owner sent back. They are older than the rest."""
    calls: list[Call] = field(default_factory=list)


class ClusterRouter(Router):
    engine: LeasedEngine

    def __init__(
        self,
        engine: LeasedEngine,
        authenticator: Authenticator,
        settings: Settings,
        lease: Lease,
        registry: Registry,
        key: str,
    ) -> None:
        super().__init__(engine, authenticator)
        self.placement = Placement(engine, lease, registry)
        self._settings, self._lease, self._registry, self._key = settings, lease, registry, key
        self._largest_request = max(
            15 * MIB, settings.limits.body_bytes + settings.limits.state_bytes
        )
        """A frame that is too large for the other node would break every call on its stream."""
        self._peers: dict[int, Peer] = {}
        self._routes: dict[str, Peer] = {}
        """One changes only when its node says so, or dies: a switch could reorder calls."""
        self._searches: dict[str, _Search] = {}
        self._workers: dict[str, SharedWorker] = {}
        self._closing: set[asyncio.Task[None]] = set()
        self._projects = SharedRead(engine.store.projects)

    async def all_projects(self) -> list[str]:
        return await self._projects.result()

    def dispatch(self, call: Call) -> None:
        project = call.project
        if call.command is ATTACH:
            self._attach(call)
        elif project in self._searches or not self._send(call):
            search = self._search(project)
            self.engine.limits.check("queued_calls", len(search.calls) + 1, "the waiting calls")
            search.calls.append(call)
            call.sink.unapplied += call.weight

    def abandon(self, call: Call) -> None:
        if call.gone:
            return
        if call.command is ATTACH and not isinstance(call.sink, Inbound):
            call.gone = True
            self._workers.pop(call.caller.own(call.request.worker_id)).end(None)
            return
        for peer in self._peers.values():
            peer.abandon(call)
        self.engine.abandon(call)

    def watch_elsewhere(
        self, project: str, caller: Caller, request: pb.WatchRequest
    ) -> AsyncGenerator[pb.WatchResponse, None] | None:
        peer = self._routes.get(project)
        return peer.watch(caller, request) if peer else None

    def follow_nodes(self, addresses: dict[int, str]) -> None:
        if gone := [self._peers.pop(node) for node in self._peers.keys() - addresses.keys()]:
            self._routes = {name: peer for name, peer in self._routes.items() if peer not in gone}
        for peer in gone:
            self._closing.add(closing := asyncio.create_task(peer.close()))
            closing.add_done_callback(self._closing.discard)
        for node in addresses.keys() - self._peers.keys():
            self._peers[node] = Peer(addresses[node], self._settings, self._key, self._take_back)
        self._workers = {id: one for id, one in self._workers.items() if not one.call.gone}
        for worker in self._workers.values():
            worker.follow_nodes()
        if len(self._routes) > 2 * self.engine.limits.projects:
            self._routes.clear()  # Most are names that were never founded.

    async def close(self) -> None:
        for search in self._searches.values():
            search.task.cancel()
        self.follow_nodes({})
        await asyncio.gather(*self._closing)

    def _attach(self, call: Call) -> None:
        id = call.caller.own(call.request.worker_id)
        if replaced := self._workers.get(id):
            replaced.end(None)
        self._workers[id] = SharedWorker(call, self.engine, self._peers)

    def _send(self, call: Call) -> bool:
        """Says whether the owner is known."""
        peer = None if isinstance(call.sink, Inbound) else self._routes.get(call.project)
        if peer:
            request = call.request.SerializeToString()
            if len(request) > self._largest_request:
                raise self.engine.limits.exceeded("body_bytes", f"the call is {len(request)} bytes")
            peer.stream_for(call).send(call, request)
            self.engine.stats.counts["forwarded"] += 1
        elif self.engine.serves(call.project):
            self.engine.submit(call)
        else:
            return False
        return True

    def _take_back(self, call: Call) -> None:
        self._search(call.project).returned.append(call)
        call.sink.unapplied += call.weight

    def _search(self, project: str) -> _Search:
        if project not in self._searches:
            self._searches[project] = _Search(asyncio.create_task(self._resolve(project)))
        return self._searches[project]

    async def _resolve(self, project: str) -> None:
        refusal = None
        try:
            await self._find_owner(project)
        except StoreError as error:
            refusal = Refusal(pb.REASON_UNAVAILABLE, str(error))
        except Exception as error:
            refusal = as_refusal(error)
        search = self._searches.pop(project)
        for call in (*search.returned, *search.calls):
            mark_applied([call])
            if call.gone and call.command.shape is not Shape.WRITE:
                continue
            try:
                if refusal:
                    finish(call, refusal)
                elif not self._send(call):
                    if not isinstance(call.sink, Inbound):
                        raise moving(project)
                    call.sink.send_back(call)
            except Exception as error:
                finish(call, as_refusal(error))

    async def _find_owner(self, project: str) -> None:
        last, deadline = self._routes.get(project), elapsed() + self._lease.seconds
        pause = POLL_SECONDS / 4
        while elapsed() < deadline:
            if last:
                await asyncio.sleep(pause)  # It may be stopping, and still be named as the owner.
            self._lease.check()
            if self.stopping:
                raise Refusal(pb.REASON_UNAVAILABLE, STOPPING)
            if not (last and self._searches[project].returned and last.has_open(project)):
                self._routes.pop(project, None)
                if await self._look_up(project):
                    return
            await asyncio.sleep(pause)
            pause = min(1.5 * pause, 10 * POLL_SECONDS)
        raise moving(project)

    async def _look_up(self, project: str) -> bool:
        if self.engine.serves(project):
            return True
        owner = await self._registry.owner_of(project)
        if owner is None:
            await self._registry.assign(project, self._lease.node)
            owner = await self._registry.owner_of(project)
        if peer := self._peers.get(owner or 0):
            self._routes[project] = peer
            return True
        self.placement.beat.hurry()  # It is this node's to adopt, or that of one not yet seen.
        return False

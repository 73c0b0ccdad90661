"""Finds wait cycles that run through several projects or servers, and fails the youngest wait.

A probe follows each request that has left its project, and comes back with the graph beyond it.
Node ids end in `@` and the server's id, so that a cycle is recognised under any link's name.
"""

import asyncio
import contextlib
import logging
import secrets
from collections import defaultdict
from collections.abc import Iterable

from turnwire_actors import SERVER, Caller, Refusal, cycle_from, sessions_in, stuck, waits_abroad
from turnwire_api import internal
from turnwire_api import v1 as pb
from turnwire_services.errors import StoreError
from turnwire_services.links.peers import Peers
from turnwire_services.rpc.router import Router

log = logging.getLogger(__name__)

INTERVAL_SECONDS = 0.5
MAX_HOPS = 32
_PROBE_SECONDS = 2.0

Graph = dict[str, pb.WaitNode]


class Prober:
    def __init__(self, router: Router, peers: Peers, server_id: str) -> None:
        self._router = router
        self._engine = router.engine
        self._peers = peers
        self._suffix = f"@{server_id}"
        self._boot_id = secrets.token_hex(8)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(INTERVAL_SECONDS)
            names = [
                name
                for name, project in self._engine.projects.items()
                if project.status.may_wait_abroad()
            ]
            # Together, so that a link that hangs delays no cycle elsewhere by more than one probe.
            results = await asyncio.gather(*map(self._check, names), return_exceptions=True)
            for name, result in zip(names, results, strict=True):
                # What another server answers must never stop this one.
                if result and not isinstance(result, Refusal | StoreError):
                    log.error("a probe failed", exc_info=result, extra={"project": name})

    async def probe(self, caller: Caller, request: pb.ProbeRequest) -> pb.ProbeResponse:
        if not request.requests:
            return pb.ProbeResponse(boot_id=self._boot_id)  # It only checks the link.
        here = await self._router.call("Probe", caller, request)
        graph = self._qualified(here.nodes)
        await self._extend(graph, set(request.seen), request.hops + 1)
        roots = [id and id + self._suffix for id in here.root_ids]
        return pb.ProbeResponse(root_ids=roots, nodes=graph.values())

    async def _check(self, project: str) -> None:
        graph = await self._trace(project)
        if not (blocked := stuck(graph)):
            return
        # The pieces were read at different moments. If they have not changed, all held at once.
        again = await self._trace(project)
        cycle = cycle_from(graph, blocked, min(blocked))
        if any(again.get(id) != graph[id] for id in cycle) or cycle[0] not in stuck(again):
            return
        _, id, index = max(
            (need.since.ToNanoseconds(), id, index)
            for id in cycle
            for index, need in enumerate(graph[id].needs)
            if not blocked.isdisjoint(need.node_ids)
        )
        if id.endswith(self._suffix):  # All servers agree on the youngest, and its own fails it.
            start = cycle.index(id)
            request = internal.BreakWaitRequest(
                node_id=id.removesuffix(self._suffix),
                since=graph[id].needs[index].since,
                cycle=sessions_in(graph, cycle[start:] + cycle[:start]),
            )
            await self._router.call("BreakWait", SERVER, request, id.partition(":")[0])

    async def _trace(self, project: str) -> Graph:
        async with self._engine.lock:
            graph = self._qualified(self._engine.view(project, waits_abroad).values())
        await self._extend(graph, set(), 0)
        return graph

    def _qualified(self, nodes: Iterable[pb.WaitNode]) -> Graph:
        graph = {}
        for node in nodes:
            node.id += self._suffix
            for need in node.needs:
                need.node_ids[:] = [id + self._suffix for id in need.node_ids]
            graph[node.id] = node
        return graph

    async def _extend(self, graph: Graph, seen: set[str], hops: int) -> None:
        """What cannot be reached stays unknown, and so is taken to end."""
        edges: dict[str, list[pb.WaitNode]] = defaultdict(list)
        for node in graph.values():
            if node.destination and node.id not in seen and hops < MAX_HOPS:
                edges[node.destination].append(node)
                seen.add(node.id)
        for destination, requests in edges.items():
            with contextlib.suppress(Refusal):
                found = await self._follow(destination, requests, seen, hops)
                for node, root in zip(requests, found.root_ids, strict=False):
                    node.needs.add(node_ids=[root], count=1)
                for node in found.nodes:
                    graph.setdefault(node.id, node)
                seen.update(node.id for node in found.nodes if node.destination and node.needs)

    async def _follow(
        self, destination: str, requests: list[pb.WaitNode], seen: set[str], hops: int
    ) -> pb.ProbeResponse:
        project, _, link = destination.partition("@")
        request = pb.ProbeRequest(project=project, seen=sorted(seen), hops=hops)
        for node in requests:
            request.requests.add(message_id=node.id.removesuffix(self._suffix), sender=node.sender)
        if not link:
            return await self.probe(SERVER, request)
        found: pb.ProbeResponse = await self._peers.call(
            destination, "Probe", request, _PROBE_SECONDS
        )
        for node in found.nodes:
            name = node.session.partition("@")[0]
            node.session = name if node.id.endswith(self._suffix) else f"{name}@{link}"
        return found

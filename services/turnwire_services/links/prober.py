"""Finds wait cycles that run through several projects or servers, and fails the youngest wait.

A cycle can only be closed by a new wait or yield, or by a request's arrival. Each of those makes a
node of the wait graph a *suspect*. When a project is loaded, so is every request that it has open
elsewhere. Half a second later, by when most have ended, the suspects are probed. With no suspect,
nothing runs.

A probe follows each request that has left its project, and comes back with the graph beyond it.
Node ids end in `@` and the server's id, so that a cycle is recognised under any link's name.
Suspects whose graph had a part out of reach, or a cycle, are probed again later.

Only its own server fails the youngest wait, and the cycle may have been closed at another. So a
probe from a link makes suspects of the requests that it asks about, unless it is marked as *quiet*.
Every probe is quiet but the second look at a cycle. Release 0.1.0 passes the mark on and never sets
it, so its probes, which come twice a second, also show the cycles that close at its end.
"""

import asyncio
import logging
import secrets
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from weakref import WeakSet

from turnwire_actors import (
    SERVER,
    Caller,
    Changes,
    Refusal,
    Status,
    cycle_from,
    ending,
    sessions_in,
)
from turnwire_api import internal
from turnwire_api import v1 as pb
from turnwire_services.engine.audience import audience_of
from turnwire_services.engine.pacer import paced
from turnwire_services.errors import StoreError
from turnwire_services.links.peers import Peers
from turnwire_services.rpc.router import Router

log = logging.getLogger(__name__)

INTERVAL_SECONDS = 0.5
MAX_HOPS = 32
QUIET = "quiet"
"""The mark travels among a probe's `seen` ids, which every release passes on."""
_PROBE_SECONDS = 2.0
_REQUESTS_PER_PROBE = 1000
_MAX_SUSPECTS = 20_000
_RETRY_SECONDS_PER_NODE = 0.002
"""A large graph is tried again less often, so that a link that stays down costs little."""

Graph = dict[str, pb.WaitNode]


@dataclass(slots=True)
class _Suspects:
    ids: set[str] = field(default_factory=set)
    is_everything: bool = False
    """Every request that the project has open elsewhere is a suspect."""

    def add(self, ids: Iterable[str], *, everything: bool = False) -> None:
        self.ids.update(ids)
        self.is_everything |= everything or len(self.ids) > _MAX_SUSPECTS
        if self.is_everything:
            self.ids.clear()


class Prober:
    def __init__(self, router: Router, peers: Peers, server_id: str) -> None:
        self._router = router
        self._engine = router.engine
        self._peers = peers
        self._suffix = f"@{server_id}"
        self._boot_id = secrets.token_hex(8)
        self._suspects: dict[str, _Suspects] = defaultdict(_Suspects)
        self._retries: dict[str, tuple[_Suspects, asyncio.TimerHandle]] = {}
        self._checks: dict[str, asyncio.Task[None]] = {}
        self._has_suspects = asyncio.Event()
        self._known: WeakSet[Status] = WeakSet()
        """A project has a new one each time that it is loaded."""

    async def run(self) -> None:
        listeners = audience_of(self._engine.stats).listeners
        listeners.append(self._on_batch)
        try:
            async for name, project in paced(list(self._engine.projects.items())):
                self._on_batch(name, project.status, project.status.changes)
            while True:
                await self._has_suspects.wait()
                await asyncio.sleep(INTERVAL_SECONDS)
                self._has_suspects.clear()
                # A task each, so that a link that hangs delays no cycle of another project.
                for name in self._suspects.keys() - self._checks.keys():
                    suspects = self._suspects.pop(name)
                    self._checks[name] = asyncio.create_task(self._attend(name, suspects))
                    await asyncio.sleep(0)
        finally:
            listeners.remove(self._on_batch)
            for check in self._checks.values():
                check.cancel()
            for _, timer in self._retries.values():
                timer.cancel()

    async def probe(self, caller: Caller, request: pb.ProbeRequest) -> pb.ProbeResponse:
        if not request.requests:
            return pb.ProbeResponse(boot_id=self._boot_id)  # It only checks the link.
        here = await self._router.call("Probe", caller, request)
        graph, seen = await self._qualified(here.nodes), set(request.seen)
        if caller.link and QUIET not in seen and any(n.destination for n in graph.values()):
            self._suspect(request.project or caller.home, filter(None, here.root_ids))
        await self._extend(graph, seen, request.hops + 1)
        response = pb.ProbeResponse(root_ids=[id and id + self._suffix for id in here.root_ids])
        async for node in paced(graph.values()):
            response.nodes.append(node)
        return response

    # When to probe.

    def _on_batch(self, name: str, status: Status, changes: Changes) -> None:
        if status not in self._known:
            self._known.add(status)
            self._suspect(name, (), everything=True)
        # During a check, the project may not know yet whether it has requests elsewhere.
        elif changes.waits and (status.may_wait_abroad() or name in self._checks):
            self._suspect(name, changes.waits)

    def _suspect(self, project: str, ids: Iterable[str], *, everything: bool = False) -> None:
        self._suspects[project].add(ids, everything=everything)
        self._has_suspects.set()

    async def _attend(self, project: str, suspects: _Suspects) -> None:
        try:
            ids = None if suspects.is_everything else sorted(suspects.ids)
            if ids or project in self._engine.hosted:  # Otherwise its new owner looks at it all.
                again, size = await self._check(project, ids)
                if again:
                    self._retry(project, _Suspects(set(again)), size * _RETRY_SECONDS_PER_NODE)
        except Exception as error:
            # What another server answers must never stop this one.
            if not isinstance(error, Refusal | StoreError):
                log.exception("a probe failed", extra={"project": project})
            self._retry(project, suspects, INTERVAL_SECONDS)
        finally:
            del self._checks[project]
            if project in self._suspects:
                self._has_suspects.set()

    def _retry(self, project: str, suspects: _Suspects, seconds: float) -> None:
        def renew() -> None:
            due, _ = self._retries.pop(project)
            self._suspect(project, due.ids, everything=due.is_everything)

        if project in self._retries:
            self._retries[project][0].add(suspects.ids, everything=suspects.is_everything)
        else:
            self._retries[project] = suspects, asyncio.get_running_loop().call_later(seconds, renew)

    # Probing.

    async def _check(self, project: str, ids: list[str] | None = None) -> tuple[list[str], int]:
        """Probes these nodes, or with None every request that the project has open elsewhere.

        Returns those to probe again, and how many nodes their graphs had.
        """
        if ids is None:
            asked = pb.ProbeRequest(project=project)
            ids = list((await self._router.call("Probe", SERVER, asked, project)).root_ids)
        again, size = [], 0
        for start in range(0, len(ids), _REQUESTS_PER_PROBE):
            roots = ids[start : start + _REQUESTS_PER_PROBE]
            graph = await self._trace(project, roots, {QUIET})
            if blocked := await _stuck(graph):
                await self._break_cycle(project, roots, graph, blocked)
            if blocked or any(node.destination and not node.needs for node in graph.values()):
                again += [id for id in roots if id + self._suffix in graph]
                size += len(graph)
        return again, size

    async def _break_cycle(
        self, project: str, roots: list[str], graph: Graph, blocked: set[str]
    ) -> None:
        cycle = cycle_from(graph, blocked, min(blocked))
        _, id, index = max(
            (need.since.ToNanoseconds(), id, index)
            for id in cycle
            for index, need in enumerate(graph[id].needs)
            if not blocked.isdisjoint(need.node_ids)
        )
        is_ours = id.endswith(self._suffix)  # All servers agree on the youngest.
        # The pieces were read at different moments. If they have not changed, all held at once.
        again = await self._trace(project, roots, {QUIET} if is_ours else set())
        is_same = all(again.get(one) == graph[one] for one in cycle)
        if is_ours and is_same and cycle[0] in await _stuck(again):
            start = cycle.index(id)
            request = internal.BreakWaitRequest(
                node_id=id.removesuffix(self._suffix),
                since=graph[id].needs[index].since,
                cycle=sessions_in(graph, cycle[start:] + cycle[:start]),
            )
            await self._router.call("BreakWait", SERVER, request, id.partition(":")[0])

    async def _trace(self, project: str, roots: list[str], seen: set[str]) -> Graph:
        request = pb.ProbeRequest(project=project)
        for id in roots:
            request.requests.add(message_id=id)
        here = await self._router.call("Probe", SERVER, request, project)
        graph = await self._qualified(here.nodes)
        await self._extend(graph, seen, 0)
        return graph

    async def _qualified(self, nodes: Iterable[pb.WaitNode]) -> Graph:
        graph = {}
        async for node in paced(nodes):
            node.id += self._suffix
            for need in node.needs:
                need.node_ids[:] = [id + self._suffix for id in need.node_ids]
            graph[node.id] = node
        return graph

    async def _extend(self, graph: Graph, seen: set[str], hops: int) -> None:
        """What cannot be reached stays unknown, and so is taken to end."""
        edges: dict[str, list[pb.WaitNode]] = defaultdict(list)
        async for node in paced(graph.values()):
            if node.destination and node.id not in seen:
                if hops < MAX_HOPS:
                    edges[node.destination].append(node)
                    seen.add(node.id)
                else:
                    node.needs.add(node_ids=[""], count=1)  # Trying again would get no further.
        for destination, requests in edges.items():
            for start in range(0, len(requests), _REQUESTS_PER_PROBE):
                page = requests[start : start + _REQUESTS_PER_PROBE]
                try:
                    found = await self._follow(destination, page, seen, hops)
                except Refusal:
                    break
                async for node, root in paced(zip(page, found.root_ids, strict=False)):
                    node.needs.add(node_ids=[root], count=1)
                async for node in paced(found.nodes):
                    graph.setdefault(node.id, node)
                    if node.destination and node.needs:
                        seen.add(node.id)

    async def _follow(
        self, destination: str, requests: list[pb.WaitNode], seen: set[str], hops: int
    ) -> pb.ProbeResponse:
        project, _, link = destination.partition("@")
        request = pb.ProbeRequest(project=project, seen=sorted(seen), hops=hops)
        async for node in paced(requests):
            request.requests.add(message_id=node.id.removesuffix(self._suffix), sender=node.sender)
        if not link:
            return await self.probe(SERVER, request)
        found: pb.ProbeResponse = await self._peers.call(
            destination, "Probe", request, _PROBE_SECONDS
        )
        async for node in paced(found.nodes):
            name = node.session.partition("@")[0]
            node.session = name if node.id.endswith(self._suffix) else f"{name}@{link}"
        return found


async def _stuck(graph: Graph) -> set[str]:
    return graph.keys() - {id async for id in paced(ending(graph))}

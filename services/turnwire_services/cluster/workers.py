"""A worker that has attached to this node, which attaches it to all and shares out its room."""

from dataclasses import dataclass, replace
from functools import partial

from turnwire_actors import Answer, Refusal
from turnwire_api import internal
from turnwire_api import v1 as pb
from turnwire_services.cluster.engine import LeasedEngine
from turnwire_services.cluster.outbound import DemandSink, Peer, Stream, finish
from turnwire_services.engine.call import Call
from turnwire_services.engine.worker_pool import CAPACITY, MAX_CAPACITY

REMEMBERED_GRANTS = 2048
"""Beyond its capacity. A grant that is repeated after a move is one of the latest."""


@dataclass(slots=True)
class _Part:
    """The worker's attachment to one node. Its turns there outlast a broken stream."""

    call: Call
    stream: Stream | None
    turns: int = 0
    wanted: int = 0
    offer: int = 0
    silent: bool = False
    """It has let a lease run out there, so no node is offered its room."""


class SharedWorker(DemandSink):
    def __init__(self, call: Call, engine: LeasedEngine, peers: dict[int, Peer]) -> None:
        super().__init__()
        self.call = call
        self._engine, self._peers = engine, peers
        self._capacity = min(call.request.capacity or CAPACITY, MAX_CAPACITY)
        self._granted = dict.fromkeys(call.request.turn_ids)
        self._local = replace(call, sink=self, id=0)
        self._parts: dict[int, _Part] = {0: _Part(self._local, None)}
        """By node, with 0 for this one. The longest without an offer is first."""
        self._is_attached = self._is_rationed = False
        engine.submit(self._local)
        self._ration()

    def follow_nodes(self) -> None:
        if self.call.gone or not self._is_attached:
            return
        for node in self._parts.keys() - self._peers.keys() - {0}:
            if self._parts.pop(node).silent:
                text = "the node at which this worker let a lease run out has gone: attach again"
                self.end(Refusal(pb.REASON_UNAVAILABLE, text))
                return
        for node, peer in self._peers.items():
            part = self._parts.get(node)
            if part is None or part.call.gone:
                request = pb.AttachRequest()
                request.CopyFrom(self.call.request)
                request.turn_ids[:] = self._granted
                call = replace(self.call, request=request, sink=self, id=node)
                stream = peer.stream_for(call)
                self._parts[node] = _Part(call, stream, part.turns if part else 0)
                stream.send(call, request.SerializeToString())
        self._ration()
        self._make_offers()

    def end(self, answer: Refusal | None) -> None:
        finish(self.call, answer)
        self._engine.shares.end(self._local)
        self._engine.pool.detach(self._local)
        for part in self._parts.values():
            part.call.gone = True
            if part.stream:
                part.stream.abandon(part.call)

    def answer(self, call: Call, answer: Answer) -> None:
        if isinstance(answer, pb.AttachResponse):
            self._pass_on(call, answer)
        elif answer is None:
            text = "a worker with this id has attached to another node"
            self.end(Refusal(pb.REASON_UNAVAILABLE, text))
        elif call is self._local:
            assert isinstance(answer, Refusal)
            self.end(answer)
        elif (part := self._parts.get(call.id)) and part.call is call:
            part.wanted = part.offer = 0
            if part.silent:
                assert isinstance(answer, Refusal)
                self.end(answer)  # Only the worker itself can show that it is alive.
            else:
                self._make_offers()

    def demand(self, call: Call, demand: internal.Demand) -> None:
        if (part := self._parts.get(call.id)) and part.call is call:
            part.turns, part.wanted, part.silent = demand.turns, demand.wanted, demand.silent
            part.offer = 0 if demand.spent else part.offer
            self._make_offers()

    def _pass_on(self, call: Call, event: pb.AttachResponse) -> None:
        if event.HasField("lease"):
            if call is self._local:
                self.call.sink.answer(self.call, event)
                self._is_attached = True
                self.follow_nodes()
            return
        if event.HasField("grant"):
            if event.grant.turn.id in self._granted:
                return
            self._granted[event.grant.turn.id] = None
            if len(self._granted) > self._capacity + REMEMBERED_GRANTS:
                del self._granted[next(iter(self._granted))]
        self.call.sink.answer(self.call, event)

    def _ration(self) -> None:
        """A node that is alone needs no offers, and grants a turn in its request's own commit."""
        if self._peers and not self._is_rationed:
            self._engine.shares.ration(self._local, partial(self.demand, self._local))
        elif self._is_rationed and not self._peers:
            self._engine.shares.end(self._local)
            self._parts[0] = _Part(self._local, None)
        self._is_rationed = bool(self._peers)

    def _make_offers(self) -> None:
        if any(part.silent for part in self._parts.values()):
            return
        free = self._capacity - sum(max(p.turns, p.offer) for p in self._parts.values())
        asking = [node for node, part in self._parts.items() if part.wanted and not part.offer]
        for served, node in enumerate(asking):
            if free <= 0:
                return
            part = self._parts[node] = self._parts.pop(node)
            more = min(part.wanted, -(-free // (len(asking) - served)))
            free, part.offer = free - more, part.turns + more
            (part.stream or self._engine.shares).offer(part.call, part.offer)

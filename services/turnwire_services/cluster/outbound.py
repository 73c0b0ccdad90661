"""Calls that this node has passed to another."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable
from itertools import count

import grpc

from turnwire_actors import Answer, Caller, Refusal
from turnwire_api import internal
from turnwire_api import v1 as pb
from turnwire_services.cluster import wire
from turnwire_services.engine.call import Call, Shape, Sink, mark_applied
from turnwire_services.engine.pacer import in_passes
from turnwire_services.rpc.transport import open_channel
from turnwire_services.settings import Settings

_DELIVERIES = 0
"""Beside the lanes: a receiver's mail must not stand in front of responses."""


class DemandSink(Sink):
    def demand(self, call: Call, demand: internal.Demand) -> None:
        """Another node says what it asks of the worker that `call` attached."""


def finish(call: Call, answer: Answer) -> None:
    if not call.gone:
        call.gone = True
        call.sink.answer(call, answer)


class Stream:
    """One lane's calls to one node. If it breaks, whether they applied is unknown."""

    def __init__(self, peer: "Peer", channel: grpc.aio.Channel) -> None:
        self.open: dict[int, Call] = {}
        self._peer = peer
        self._ids: dict[Call, int] = {}
        self._numbers = count(1)
        self._frames = wire.Frames(internal.RelayRequest)
        self._rpc: grpc.aio.StreamStreamCall[bytes, bytes]
        self._rpc = channel.stream_stream(f"/{wire.SERVICE}/Relay")(metadata=peer.metadata)
        self.task = asyncio.create_task(self._run())
        self.task.add_done_callback(self._end)
        self._cause = "it has left the cluster"

    def send(self, call: Call, request: bytes) -> None:
        id = self._ids[call] = next(self._numbers)
        self.open[id] = call
        if call.command.shape is Shape.WRITE:
            call.sink.unapplied += call.weight
        self._frames.with_room(len(request)).calls.add(
            id=id,
            command=call.command.name,
            project=call.project,
            lane=call.lane,
            caller=wire.encode_caller(call.caller),
            type=call.request.DESCRIPTOR.full_name,
            request=request,
            request_id=call.request_id,
        )

    def offer(self, call: Call, turns: int) -> None:
        if id := self._ids.get(call):
            self._frames.with_room().calls.add(id=id, offer=turns)

    def abandon(self, call: Call) -> None:
        if call.command.shape is not Shape.WRITE and (id := self._ids.get(call)):
            self._close(id)
            self._frames.with_room().calls.add(id=id, abandon=True)

    async def _run(self) -> None:
        writer = asyncio.create_task(self._write())
        try:
            while isinstance(frame := await self._rpc.read(), bytes):
                for answer in internal.RelayResponse.FromString(frame).answers:
                    if call := self.open.get(answer.id):
                        self._take(call, answer)
        except grpc.aio.AioRpcError as error:
            self._cause = error.details() or error.code().name
        finally:
            writer.cancel()

    async def _write(self) -> None:
        with contextlib.suppress(grpc.aio.BaseError, asyncio.InvalidStateError):  # The reader's.
            while True:
                await self._rpc.write(await self._frames.next())

    def _take(self, call: Call, answer: internal.RelayedAnswer) -> None:
        result: Answer = None
        if answer.type:
            result = wire.parser_of(answer.type)(answer.response)
        elif answer.HasField("refusal"):
            result = wire.decode_refusal(answer.refusal)
        if answer.moved:
            self._peer.on_moved(self._close(answer.id))
        elif answer.last:
            finish(self._close(answer.id), result)
        elif result is not None:
            call.sink.answer(call, result)
        elif isinstance(call.sink, DemandSink):
            call.sink.demand(call, answer.demand)

    def _close(self, id: int) -> Call:
        call = self.open.pop(id)
        del self._ids[call]
        if call.command.shape is Shape.WRITE:
            mark_applied([call])
        return call

    def _end(self, _: object) -> None:
        self._rpc.cancel()
        refusal = self._peer.unreachable(self._cause)

        def refuse(id: int) -> None:
            if id in self.open:
                finish(self._close(id), refusal)

        in_passes(refuse, list(self.open))


class Peer:
    """Another node. Each lane has a connection of its own, so that no flood delays a response."""

    def __init__(
        self, address: str, settings: Settings, key: str, on_moved: Callable[[Call], None]
    ) -> None:
        self.address = address
        self.metadata = (("authorization", key),)
        self.on_moved = on_moved
        self._settings = settings
        self._channels: dict[int, grpc.aio.Channel] = {}
        self._streams: dict[int, Stream] = {}

    def stream_for(self, call: Call) -> Stream:
        lane = _DELIVERIES if call.command.bulky else call.lane
        stream = self._streams.get(lane)
        if stream is None or stream.task.done():
            stream = self._streams[lane] = Stream(self, self._channel(lane))
        return stream

    def abandon(self, call: Call) -> None:
        for stream in self._streams.values():
            stream.abandon(call)

    def has_open(self, project: str) -> bool:
        return any(c.project == project for s in self._streams.values() for c in s.open.values())

    def unreachable(self, cause: str) -> Refusal:
        return Refusal(pb.REASON_UNAVAILABLE, f"the node at {self.address} is unavailable: {cause}")

    async def watch(
        self, caller: Caller, request: pb.WatchRequest
    ) -> AsyncGenerator[pb.WatchResponse, None]:
        relayed = internal.RelayWatchRequest(caller=wire.encode_caller(caller), request=request)
        start: grpc.aio.UnaryStreamMultiCallable[bytes, bytes]
        start = self._channel(_DELIVERIES).unary_stream(f"/{wire.SERVICE}/RelayWatch")
        rpc = start(relayed.SerializeToString(), metadata=self.metadata)
        try:
            async for frame in rpc:
                yield internal.RelayWatchResponse.FromString(frame).response
        except grpc.aio.AioRpcError as error:
            raise self.unreachable(error.details() or "") from None
        except asyncio.CancelledError:
            task = asyncio.current_task()
            if task and task.cancelling():  # Otherwise its channel was closed.
                raise
        finally:
            rpc.cancel()
        raise self.unreachable("it has left the cluster")

    async def close(self) -> None:
        for stream in self._streams.values():
            stream.task.cancel()
        for channel in self._channels.values():
            await channel.close()

    def _channel(self, lane: int) -> grpc.aio.Channel:
        if lane not in self._channels:
            self._channels[lane] = channel_to(self.address, self._settings)
        return self._channels[lane]


def channel_to(address: str, settings: Settings) -> grpc.aio.Channel:
    identity = (settings.tls_cert, settings.tls_key) if settings.tls_client_ca else (None, None)
    authority = settings.tls_ca or settings.tls_client_ca
    return open_channel(address, bool(settings.tls_cert), authority, *identity)

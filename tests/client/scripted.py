"""A gRPC server whose exchange streams a test drives by hand."""

import asyncio

import grpc

from turnwire_api import v1 as pb
from turnwire_api.v1 import (
    events_pb2_grpc,
    exchange_pb2_grpc,
    history_pb2_grpc,
    operations_pb2_grpc,
)


class ScriptedStream:
    def __init__(self):
        self.frames = asyncio.Queue()
        self.results = asyncio.Queue()

    async def calls(self, count):
        calls = []
        while len(calls) < count:
            calls += (await self.frames.get()).calls
        return calls

    def answer(self, call, **response):
        self.results.put_nowait(pb.Result(id=call.id, **response))

    def accept(self, call):
        self.answer(call, send={"message": {"id": f"default:{call.id}"}})

    def refuse(self, call, reason):
        self.answer(call, refusal={"reason": reason, "message": "as scripted"})

    def end(self):
        self.results.put_nowait(None)


class ScriptedServer(
    operations_pb2_grpc.OperationServiceServicer,
    history_pb2_grpc.HistoryServiceServicer,
    events_pb2_grpc.EventServiceServicer,
):
    async def __aenter__(self):
        self.streams = asyncio.Queue()
        self.reads = asyncio.Queue()
        self.bearers = []
        self.tokens_created = 0
        self.is_cut_off = False
        self._server = grpc.aio.server()
        exchange_pb2_grpc.add_ExchangeServiceServicer_to_server(self, self._server)
        operations_pb2_grpc.add_OperationServiceServicer_to_server(self, self._server)
        events_pb2_grpc.add_EventServiceServicer_to_server(self, self._server)
        history_pb2_grpc.add_HistoryServiceServicer_to_server(self, self._server)
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        await self._server.start()
        return self

    async def __aexit__(self, *exception):
        await self._server.stop(None)

    async def GetServer(self, request, context):
        self.bearers.append(dict(context.invocation_metadata()).get("authorization"))
        return pb.GetServerResponse(default_project="default")

    async def CreateToken(self, request, context):
        self.tokens_created += 1
        await context.abort(grpc.StatusCode.UNAVAILABLE, "the response was lost")

    async def Watch(self, request, context):
        """Hands the test the request, and a queue for its responses that `None` ends."""
        self.reads.put_nowait((request, responses := asyncio.Queue()))
        while (response := await responses.get()) is not None:
            yield response

    async def FollowTranscript(self, request, context):
        if self.is_cut_off:
            await context.abort(grpc.StatusCode.UNAVAILABLE, "the project's node is out of reach")
        async for response in self.Watch(request, context):
            yield response

    async def Exchange(self, frames, context):
        stream = ScriptedStream()
        self.streams.put_nowait(stream)

        async def read():
            async for frame in frames:
                stream.frames.put_nowait(frame)

        reader = asyncio.create_task(read())
        try:
            while result := await stream.results.get():
                yield pb.ExchangeResponse(results=[result])
        finally:
            reader.cancel()

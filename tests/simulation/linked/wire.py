"""Stands in for gRPC's transport: calls reach the real handlers, late, and with no socket."""

import asyncio
import contextvars
from collections.abc import Iterator
from contextlib import aclosing, contextmanager
from types import SimpleNamespace
from unittest.mock import patch

import grpc
from grpc.aio import AioRpcError, Metadata

from turnwire_services.links import peers
from turnwire_services.rpc import transport

_MOST_DELAY_SECONDS = 0.02


def _error(code, details, trailers=()):
    return AioRpcError(code, Metadata(), Metadata(*trailers), details)


class Wire:
    def __init__(self, dice):
        self.listeners = {}
        self.links_are_cut = False
        self._dice = dice

    @contextmanager
    def in_place_of_grpc(self):
        def new_server(settings):
            return _Listener(self, settings.listen)

        def open_channel(address, *security):
            return Channel(self, address, is_link=True)

        with (
            patch.multiple(transport, new_server=new_server, bind=lambda one, _: one.address),
            patch.object(peers, "open_channel", open_channel),
        ):
            yield

    async def cross(self, is_link):
        await asyncio.sleep(self._dice.uniform(0, _MOST_DELAY_SECONDS))
        if is_link and self.links_are_cut:
            raise _error(grpc.StatusCode.UNAVAILABLE, "the link is cut")


class Channel:
    """What a generated stub needs of a channel."""

    def __init__(self, wire, address, *, is_link=False):
        self._wire, self._address, self._is_link = wire, address, is_link

    def unary_stream(self, path, request_serializer, response_deserializer, **_):
        async def call(request, metadata=()):
            await self._wire.cross(self._is_link)
            if not (listener := self._wire.listeners.get(self._address)):
                raise _error(grpc.StatusCode.UNAVAILABLE, "the server is down")
            if isinstance(request, Iterator):
                context, data = _Context(metadata, map(request_serializer, request)), None
            else:
                context, data = _Context(metadata), request_serializer(request)
            task = listener.serve(path, data, context)
            try:
                while (frame := await context.frames.get()) is not None:
                    await self._wire.cross(self._is_link)
                    if isinstance(frame, AioRpcError):
                        raise frame
                    yield response_deserializer(frame)
            finally:
                task.cancel()

        return call

    stream_stream = unary_stream

    def unary_unary(self, *arguments, **named):
        stream = self.unary_stream(*arguments, **named)

        async def call(request, metadata=(), timeout=None):
            try:
                async with asyncio.timeout(timeout), aclosing(stream(request, metadata)) as frames:
                    return await anext(frames)
            except TimeoutError:
                raise _error(grpc.StatusCode.DEADLINE_EXCEEDED, "no answer came") from None

        return call

    async def close(self):
        pass


class _Context:
    def __init__(self, metadata, requests=()):
        self.frames = asyncio.Queue()
        self._metadata, self._requests = metadata, requests

    def invocation_metadata(self):
        return self._metadata

    async def read(self):
        await asyncio.sleep(0)
        return next(self._requests, grpc.aio.EOF)

    async def send_initial_metadata(self, metadata):
        pass

    async def write(self, frame):
        self.frames.put_nowait(frame)

    async def abort_with_status(self, status):
        raise _error(status.code, status.details, status.trailing_metadata)

    def end(self, task):
        if task.cancelled():
            self.frames.put_nowait(_error(grpc.StatusCode.UNAVAILABLE, "the server has stopped"))
        else:
            self.frames.put_nowait(task.exception() or task.result())


class _Listener:
    """What `Server` needs of a gRPC server."""

    def __init__(self, wire, address):
        self.address = address
        self._wire, self._services, self._calls = wire, [], {}
        self._machine = contextvars.copy_context()

    def add_generic_rpc_handlers(self, services):
        self._services += services

    def add_registered_method_handlers(self, name, handlers):
        pass  # These were added as generic handlers too.

    async def start(self):
        self._wire.listeners[self.address] = self

    async def stop(self, grace):
        self._wire.listeners.pop(self.address, None)
        for task in self._calls:
            task.cancel()
        await asyncio.gather(*self._calls, return_exceptions=True)

    def serve(self, path, data, context):
        details = SimpleNamespace(method=path)
        handler = next(filter(None, (service.service(details) for service in self._services)))
        run = handler.unary_unary or handler.unary_stream or handler.stream_stream
        task = asyncio.create_task(run(data, context), context=self._machine.copy())
        self._calls[task] = None
        task.add_done_callback(self._calls.pop)
        task.add_done_callback(context.end)
        return task

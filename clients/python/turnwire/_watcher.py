"""Follows a project's events, resuming after the last one seen."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import aclosing

from turnwire._errors import TurnwireError
from turnwire._reading import read
from turnwire._records import Event
from turnwire._wire.connection import Connection, Outage
from turnwire_api import v1 as pb


class Watcher:
    def __init__(self, connection: Connection, request: pb.WatchRequest) -> None:
        self._connection = connection
        self._request = request
        self._events: deque[pb.Event] = deque()
        self._arrived = asyncio.Event()
        self._wanted = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._error: TurnwireError | None = None
        self._stopped = False

    async def next(self) -> Event:
        while not self._events:
            if (error := self._error) is not None:
                self._error = None
                raise error
            if self._stopped:
                raise StopAsyncIteration
            self._task = self._task or asyncio.create_task(self._follow())
            self._wanted.set()
            self._arrived.clear()
            await self._arrived.wait()
        return read(Event, self._events.popleft())

    def stop(self) -> None:
        self._stopped = True
        self._events.clear()
        self._arrived.set()
        if self._task:
            self._task.cancel()

    async def stopped(self) -> None:
        if self._task:
            await asyncio.wait([self._task])

    async def _follow(self) -> None:
        try:
            async with aclosing(self._frames()) as frames:
                async for frame in frames:
                    self._events.extend(frame.events)
                    self._arrived.set()
                    self._wanted.clear()
                    await self._wanted.wait()
        except TurnwireError as error:
            self._error = None if error.reason == "CLOSED" else error
        finally:
            self._stopped = True
            self._arrived.set()

    async def _frames(self) -> AsyncGenerator[pb.WatchResponse]:
        outage = Outage(self._connection)
        while True:
            error = TurnwireError("UNAVAILABLE", "the server ended the stream")
            try:
                attempt = self._connection.responses(self._request, pb.WatchResponse)
                async with aclosing(attempt) as frames:
                    async for frame in frames:
                        outage = Outage(self._connection)
                        if frame.events:
                            self._request.after = frame.events[-1].sequence
                        yield frame
            except TurnwireError as refusal:
                error = refusal
            await outage.sit_out(error, patient=True)

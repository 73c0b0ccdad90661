"""Follows a stream of events or entries, resuming after the last one seen."""

import asyncio
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing
from typing import Any, Generic, TypeVar

from google.protobuf.message import Message as Proto

from turnwire._entries import read_entry
from turnwire._errors import TurnwireError, too_old
from turnwire._history_records import Entry
from turnwire._reading import read
from turnwire._records import Event
from turnwire._wire.connection import Connection, Outage
from turnwire._wire.wire import Wire
from turnwire_api import v1 as pb

T = TypeVar("T")

_CALLS: dict[type, tuple[str, type[Proto]]] = {
    pb.FollowTranscriptRequest: ("follow_transcript", pb.FollowTranscriptResponse),
    pb.StreamReplyRequest: ("stream_reply", pb.StreamReplyResponse),
}


class Watcher(ABC, Generic[T]):
    """Reads one frame ahead at most, so that a slow reader holds the server's stream back."""

    def __init__(self, connection: Connection, request: Any) -> None:
        self._connection = connection
        self._request = request
        self._done = False
        self._items: deque[Proto] = deque()
        self._arrived = asyncio.Event()
        self._wanted = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._error: TurnwireError | None = None
        self._stopped = False

    @abstractmethod
    def _attempt(self) -> AsyncGenerator[Any]:
        """Gives frames until the stream breaks."""

    @abstractmethod
    def _advance(self, frame: Any) -> Iterable[Proto]:
        """Returns a frame's items, and makes the request one that resumes after them."""

    @abstractmethod
    def _read(self, item: Any) -> T: ...

    async def next(self) -> T:
        while not self._items:
            if (error := self._error) is not None:
                self._error = None
                raise error
            if self._stopped:
                raise StopAsyncIteration
            self._task = self._task or asyncio.create_task(self._follow())
            self._wanted.set()
            self._arrived.clear()
            await self._arrived.wait()
        return self._read(self._items.popleft())

    def stop(self) -> None:
        self._stopped = True
        self._items.clear()
        self._arrived.set()
        if self._task:
            self._task.cancel()

    async def stopped(self) -> None:
        if self._task:
            await asyncio.wait([self._task])

    async def _follow(self) -> None:
        try:
            async with aclosing(self._frames()) as frames:
                async for items in frames:
                    self._items.extend(items)
                    self._arrived.set()
                    self._wanted.clear()
                    await self._wanted.wait()
        except TurnwireError as error:
            self._error = None if error.reason == "CLOSED" else error
        finally:
            self._stopped = True
            self._arrived.set()

    async def _frames(self) -> AsyncGenerator[Iterable[Proto]]:
        outage = Outage(self._connection)
        while True:
            error = TurnwireError("UNAVAILABLE", "the server ended the stream")
            try:
                async with aclosing(self._attempt()) as frames:
                    async for frame in frames:
                        outage = Outage(self._connection)
                        yield self._advance(frame)
                        if self._done:
                            return
            except TurnwireError as refusal:
                error = refusal
            await outage.sit_out(error, patient=True)


class EventWatcher(Watcher[Event]):
    def _attempt(self) -> AsyncGenerator[pb.WatchResponse]:
        return self._connection.responses(self._request, pb.WatchResponse)

    def _read(self, item: pb.Event) -> Event:
        return read(Event, item)

    def _advance(self, frame: pb.WatchResponse) -> Iterable[Proto]:
        if self._request.all:
            for event in frame.events:
                if not event.project:  # A 0.1.0 server has taken it for a watch of one project.
                    raise too_old("watching every project")
                self._request.after_by_project[event.project] = event.sequence
        elif frame.events:
            self._request.after = frame.events[-1].sequence
        return frame.events


class EntryWatcher(Watcher[Entry]):
    def __init__(
        self, wire: Wire, request: pb.FollowTranscriptRequest | pb.StreamReplyRequest
    ) -> None:
        super().__init__(wire.connection, request)
        self._exchange = wire.reading
        self._goes_alone = False
        """The exchange's node cannot reach the project. An RPC can try the other addresses."""

    async def _attempt(self) -> AsyncGenerator[Any]:
        name, response = _CALLS[type(self._request)]
        if self._goes_alone:
            frames = self._connection.responses(self._request, response)
        else:
            frames = self._exchange.pull(name, self._request)
        is_answered = False
        try:
            async with aclosing(frames):
                async for frame in frames:
                    is_answered = True
                    yield frame
        finally:
            self._goes_alone = not is_answered and (self._goes_alone or self._exchange.connected)

    def _read(self, item: pb.Entry) -> Entry:
        return read_entry(item)

    def _advance(
        self, frame: pb.FollowTranscriptResponse | pb.StreamReplyResponse
    ) -> Iterable[Proto]:
        if frame.entries:
            self._request.after = frame.entries[-1].position
        self._done = isinstance(frame, pb.StreamReplyResponse) and frame.done
        return frame.entries

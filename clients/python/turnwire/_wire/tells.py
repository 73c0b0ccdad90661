"""Plain informational sends that gather into one call before a frame leaves."""

import asyncio
from itertools import compress
from typing import Any

from turnwire._errors import TurnwireError, from_refusal
from turnwire._message import Message
from turnwire._runs import RunMessage, members
from turnwire._wire.calls import Call
from turnwire_api import v1 as pb

MAX_MESSAGES = 256
MAX_BYTES = 256 << 10
MAX_BODY_BYTES = 16 << 10


class Tells(Call):
    __slots__ = ("_bodies", "_loop", "_request_id", "_senders", "_size", "_to", "_waiters", "group")

    def __init__(self, id: int, request_id: str, group: tuple[str, bool]) -> None:
        self.id = id
        self.data = b""
        self.patient = False
        self.group = group
        """The project, and whether the bodies are text."""
        self._request_id = request_id
        self._loop = asyncio.get_running_loop()
        # Columns, since a tuple for each message would keep the garbage collector busy.
        self._to: list[str] = []
        self._senders: list[str] = []
        self._bodies: list[Any] = []
        self._waiters: list[asyncio.Future[Message]] = []
        self._size = 0

    @property
    def weight(self) -> int:
        return len(self._to)

    def has_room(self) -> bool:
        """Once it has been encoded, its request id stands for exactly those messages."""
        return not self.data and len(self._to) < MAX_MESSAGES and self._size < MAX_BYTES

    def add(self, to: str, sender: str, body: str | bytes, size: int) -> asyncio.Future[Message]:
        waiter = self._loop.create_future()
        self._to.append(to)
        self._senders.append(sender)
        self._bodies.append(body)
        self._waiters.append(waiter)
        self._size += size
        return waiter

    def encode(self) -> bytes:
        if not self.data:
            wanted = [not waiter.done() for waiter in self._waiters]
            if not all(wanted):
                self._keep(wanted)
            if not self._to:
                self._size = MAX_BYTES
                return b""
            frame = pb.ExchangeRequest()
            request = frame.calls.add(id=self.id).batch_send
            request.request_id = self._request_id
            request.to.extend(self._to)
            (request.texts if self.group[1] else request.data).extend(self._bodies)
            if any(self._senders):
                request.senders.extend(self._senders)
            self.data = frame.SerializeToString()
        return self.data

    def resolve(self, result: pb.Result) -> bool:
        response = result.batch_send
        if refusals := dict(response.refusals):
            for position, refusal in refusals.items():
                if not self._waiters[position].done():
                    self._waiters[position].set_exception(from_refusal(refusal))
            self._keep([position not in refusals for position in range(len(self._to))])
        waiters, bodies = iter(self._waiters), iter(self._bodies)
        for run in response.runs:
            for (index, id), waiter, body in zip(members(run), waiters, bodies, strict=False):
                if not waiter.done():
                    waiter.set_result(RunMessage(run, index, id, body))
        return True

    def fail(self, error: TurnwireError) -> None:
        self._size = MAX_BYTES
        for waiter in self._waiters:
            Call(self.id, b"", waiter).fail(error)

    def _keep(self, chosen: list[bool]) -> None:
        columns: tuple[list[Any], ...] = (self._to, self._senders, self._bodies, self._waiters)
        for column in columns:
            column[:] = list(compress(column, chosen))

"""Plain informational sends that gather into one call before a frame leaves."""

import asyncio

from turnwire._errors import TurnwireError, from_refusal
from turnwire._message import Message
from turnwire._runs import RunMessage, members
from turnwire._wire.calls import Call, encode
from turnwire_api import v1 as pb

MAX_MESSAGES = 256
MAX_BYTES = 256 << 10
MAX_BODY_BYTES = 16 << 10


class Tells(Call):
    __slots__ = ("_request_id", "_size", "_waiting", "group")

    def __init__(self, id: int, request_id: str, group: tuple[str, bool]) -> None:
        self.id = id
        self.data = b""
        self.patient = False
        self.group = group
        """The project, and whether the bodies are text."""
        self._request_id = request_id
        self._waiting: list[tuple[str, str, bytes, str | bytes, asyncio.Future[Message]]] = []
        self._size = 0

    @property
    def weight(self) -> int:
        return len(self._waiting)

    def has_room(self) -> bool:
        """Once it has been encoded, its request id stands for exactly those messages."""
        return not self.data and len(self._waiting) < MAX_MESSAGES and self._size < MAX_BYTES

    def add(
        self, to: str, sender: str, content: bytes, body: str | bytes
    ) -> asyncio.Future[Message]:
        waiter = asyncio.get_running_loop().create_future()
        self._waiting.append((to, sender, content, body, waiter))
        self._size += len(content)
        return waiter

    def encode(self) -> bytes:
        if not self.data:
            self._waiting = [one for one in self._waiting if not one[4].done()]
            if not self._waiting:
                self._size = MAX_BYTES
                return b""
            to, senders, contents, _, _ = zip(*self._waiting, strict=True)
            request = pb.BatchSendRequest(to=to, request_id=self._request_id)
            (request.texts if self.group[1] else request.data).extend(contents)
            if any(senders):
                request.senders.extend(senders)
            self.data = encode(self.id, batch_send=request)
        return self.data

    def resolve(self, result: pb.Result) -> bool:
        response = result.batch_send
        refusals = dict(response.refusals)
        receipts = ((run, *member) for run in response.runs for member in members(run))
        for position, (_, _, _, body, waiter) in enumerate(self._waiting):
            if position not in refusals:
                run, index, id = next(receipts)
                if not waiter.done():
                    waiter.set_result(RunMessage(run, index, id, body))
            elif not waiter.done():
                waiter.set_exception(from_refusal(refusals[position]))
        return True

    def fail(self, error: TurnwireError) -> None:
        self._size = MAX_BYTES
        for *_, waiter in self._waiting:
            Call(self.id, b"", waiter).fail(error)

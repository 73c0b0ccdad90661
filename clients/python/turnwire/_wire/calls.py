"""The open calls of an exchange stream.

Each is encoded as a frame of its own. Protobuf merges concatenated messages, so joining those
bytes makes a frame of many, and a call that cannot be encoded fails before it joins any.
"""

import asyncio
from collections.abc import Callable
from typing import Any

from turnwire._errors import TurnwireError, from_refusal, too_old
from turnwire_api import v1 as pb


def frame_of(id: int, **request: Any) -> pb.ExchangeRequest:
    frame = pb.ExchangeRequest()
    frame.calls.add(id=id, **request)
    return frame


def encode(id: int, **request: Any) -> bytes:
    return frame_of(id, **request).SerializeToString()


class Call:
    """A call with one result."""

    __slots__ = ("data", "future", "id", "patient")

    def __init__(
        self, id: int, data: bytes, future: asyncio.Future[Any], patient: bool = False
    ) -> None:
        self.id = id
        self.data = data
        self.future = future
        self.patient = patient  # It may stay open for ever, and outlasts any outage.

    @property
    def weight(self) -> int:
        """How much of its stream's window it takes."""
        return 1

    def encode(self) -> bytes:
        """What to send now, on a first attempt or a later one. Empty if nobody wants it."""
        return b"" if self.future.done() else self.data

    def resolve(self, result: pb.Result) -> bool:
        """Takes a result, and says whether that was the last."""
        if not self.future.done():
            self.future.set_result(result)
        return True

    def fail(self, error: TurnwireError) -> None:
        if not self.future.done():
            # Each caller gets its own, since raising an exception adds to its traceback.
            self.future.set_exception(TurnwireError(error.reason, error.message, error.metadata))


class Subscription(Call):
    """A call with many results, whose request is made afresh for each connection."""

    __slots__ = ("_on_error", "_on_result", "_request", "wanted")

    def __init__(
        self,
        id: int,
        request: Callable[[], dict[str, Any]],
        on_result: Callable[[pb.Result], None],
        on_error: Callable[[TurnwireError], None],
    ) -> None:
        self.id = id
        self.patient = True
        self.wanted = True
        self._request = request
        self._on_result = on_result
        self._on_error = on_error
        self.encode()  # A bad argument must fail here, not in the stream's writer.

    def encode(self) -> bytes:
        return encode(self.id, **self._request()) if self.wanted else b""

    def resolve(self, result: pb.Result) -> bool:
        self._on_result(result)
        return False

    def fail(self, error: TurnwireError) -> None:
        self._on_error(error)


class Pull(Call):
    """One attempt at a call whose results are asked for one by one. Its reader does any retry."""

    __slots__ = ("results",)

    def __init__(self, id: int, data: bytes) -> None:
        self.id = id
        self.data = data
        self.patient = True
        self.results: asyncio.Queue[pb.Result | TurnwireError] = asyncio.Queue()

    def encode(self) -> bytes:
        return self.data

    def resolve(self, result: pb.Result) -> bool:
        self.results.put_nowait(result)
        return False

    def fail(self, error: TurnwireError) -> None:
        if error.metadata.get("field") == "request":  # The server does not know the call.
            error = too_old("transcripts")
        self.results.put_nowait(TurnwireError(error.reason, error.message, error.metadata))


class Acknowledgements(Call):
    """The acknowledgements of one receiver and project that gather before a frame leaves."""

    __slots__ = ("_receiver_id", "ids", "sealed", "waiters")

    def __init__(self, id: int, receiver_id: str) -> None:
        self.id = id
        self.patient = False
        self.sealed = False
        self.ids: list[str] = []
        self.waiters: list[asyncio.Future[None]] = []
        self._receiver_id = receiver_id

    def encode(self) -> bytes:
        self.sealed = True
        request = pb.AcknowledgeRequest(receiver_id=self._receiver_id, message_ids=self.ids)
        return encode(self.id, acknowledge=request)

    def resolve(self, result: pb.Result) -> bool:
        refusals = dict(result.acknowledge.refusals)
        for id, waiter in zip(self.ids, self.waiters, strict=True):
            if waiter.done():
                continue
            if id in refusals:
                waiter.set_exception(from_refusal(refusals[id]))
            else:
                waiter.set_result(None)
        return True

    def fail(self, error: TurnwireError) -> None:
        self.sealed = True
        for waiter in self.waiters:
            Call(self.id, b"", waiter).fail(error)

"""Channels to a server's addresses, with failover and retries."""

import asyncio
import random
import time
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message as Proto

from turnwire._errors import TurnwireError, closed, from_rpc
from turnwire._forks import ProcessOwner
from turnwire._times import to_seconds
from turnwire._wire.channel import Channel, Stream
from turnwire._wire.endpoint import Endpoint, Metadata
from turnwire_api import v1 as pb

R = TypeVar("R", bound=Proto)

FIRST_CONTACT_SECONDS = 3.0
STORAGE_RETRY_SECONDS = 1.0
RETRYABLE = ("UNAVAILABLE", "STORAGE_FAILED")

_PATHS = {
    method.input_type.name: f"/{service.full_name}/{method.name}"
    for known in vars(pb).values()
    if isinstance(known, type) and issubclass(known, Proto)
    for service in known.DESCRIPTOR.file.services_by_name.values()
    for method in service.methods
}


class Outage:
    """One run of failures: how long to pause, and when to give up."""

    def __init__(self, connection: "Connection") -> None:
        self._connection = connection
        self._began = time.monotonic() if not connection.reached else None
        self._failures = 0

    def next_pause(self) -> float:
        self._began = self._began or time.monotonic()
        self._failures += 1
        return min(1.0, 0.025 * 2.0 ** min(self._failures, 6)) * random.uniform(0.5, 1)

    def is_over_for(self, error: TurnwireError, patient: bool) -> bool:
        """Whether a call should now fail. A patient one outlasts any restart."""
        connection = self._connection
        lasted = time.monotonic() - self._began if self._began else 0.0
        if error.reason == "STORAGE_FAILED":
            return lasted >= STORAGE_RETRY_SECONDS
        if error.reason != "UNAVAILABLE":
            return True
        if connection.reached:
            return not patient and lasted >= connection.retry_seconds
        tried_all = self._failures + 1 >= len(connection.endpoint.addresses)
        return tried_all and lasted >= min(FIRST_CONTACT_SECONDS, connection.retry_seconds)

    async def sit_out(self, error: TurnwireError, patient: bool) -> None:
        if self.is_over_for(error, patient):
            raise error
        await asyncio.sleep(self.next_pause())


class Connection:
    def __init__(
        self,
        endpoint: Endpoint,
        retry_seconds: float,
        open_channel: Callable[[Endpoint, str], Channel],
    ) -> None:
        self.endpoint = endpoint
        self.retry_seconds = to_seconds("retry_seconds", retry_seconds)
        self.process = ProcessOwner()
        self.reached = False
        self.closed = False
        self._open_channel = open_channel
        self._channels: dict[str, Channel] = {}
        self._address = endpoint.addresses[0]

    async def unary(self, request: Proto, response: type[R], *, patient: bool = False) -> R:
        outage = Outage(self)
        path, data = _PATHS[request.DESCRIPTOR.name], request.SerializeToString()
        while True:
            try:
                with self._attempt() as (channel, metadata):
                    answer = await channel.unary(path, data, metadata)
                self.reached = True
                return response.FromString(answer)
            except TurnwireError as error:
                await outage.sit_out(error, patient)

    async def once(self, request: Proto, response: type[R]) -> R:
        """A call that is not safe to repeat. It outlasts an outage only before it is sent."""
        await self.unary(pb.GetServerRequest(), pb.GetServerResponse)
        path, data = _PATHS[request.DESCRIPTOR.name], request.SerializeToString()
        with self._attempt() as (channel, metadata):
            return response.FromString(await channel.unary(path, data, metadata))

    async def responses(self, request: Proto, response: type[R]) -> AsyncGenerator[R]:
        """One attempt at a server stream."""
        path = _PATHS[request.DESCRIPTOR.name]
        with self._attempt() as (channel, metadata):
            stream = channel.stream(path, request.SerializeToString(), metadata)
            try:
                while (frame := await stream.read()) is not None:
                    self.reached = True
                    yield response.FromString(frame)
            finally:
                stream.cancel()

    async def exchange(self, run: Callable[[Stream], Any]) -> None:
        """One attempt at a two-way stream, which `run` is given once the server has answered."""
        with self._attempt() as (channel, metadata):
            # A write that races a refusal hides the refusal's status, so a unary call goes first.
            await channel.unary(_PATHS["GetServerRequest"], b"", metadata)
            self.reached = True
            stream = channel.stream(_PATHS["ExchangeRequest"], None, metadata)
            try:
                await run(stream)
            finally:
                stream.cancel()

    async def close(self) -> None:
        self.closed = True
        while self._channels:
            await self._channels.popitem()[1].close()

    @contextmanager
    def _attempt(self) -> Iterator[tuple[Channel, Metadata]]:
        self.process.claim()
        if self.closed:
            raise closed()
        address = self._address
        if address not in self._channels:
            self._channels[address] = self._open_channel(self.endpoint, address)
        metadata = self.endpoint.metadata(address)
        try:
            yield self._channels[address], metadata
        except grpc.RpcError as error:
            raise self._explain(from_rpc(error), address, metadata) from None
        except asyncio.CancelledError:
            task = asyncio.current_task()
            if self.closed and task and not task.cancelling():
                raise closed() from None  # Closing a channel cancels its calls, not their callers.
            raise

    def _explain(self, error: TurnwireError, address: str, metadata: Metadata) -> TurnwireError:
        addresses = self.endpoint.addresses
        if error.reason == "UNAUTHENTICATED":
            if metadata != self.endpoint.metadata(address):
                return TurnwireError("UNAVAILABLE", "the operator's token has just changed")
            advice = self.endpoint.token_advice(address)
            return TurnwireError(error.reason, f"{error.message} ({advice})", error.metadata)
        if error.reason != "UNAVAILABLE":
            self.reached = True
            return error
        if address == self._address:
            self._address = addresses[(addresses.index(address) + 1) % len(addresses)]
        return TurnwireError(
            error.reason,
            f"no Turnwire server is available at {', '.join(addresses)}: start one with "
            f"`turnwire serve`, or set TURNWIRE_ADDRESS ({error.message})",
            {**error.metadata, "address": ",".join(addresses)},
        )

"""Received messages, as the application sees them."""

from typing import TYPE_CHECKING

from turnwire._bodies import Body
from turnwire._message import Message
from turnwire._runs import RunMessage
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire._receiver import Receiver


class Delivery(RunMessage):
    """A received message. It returns to its mailbox unless it is acknowledged or replied to."""

    __slots__ = ("_receiver",)

    def __init__(self, run: pb.Run, index: int, id: str, receiver: "Receiver") -> None:
        self._run = run
        self._index = index
        self._body = None
        self._id = id
        self._receiver = receiver

    async def ack(self) -> None:
        """Consumes it, and returns once that is durable. A request stays open until its reply."""
        await self._receiver.acknowledge(self._id)

    async def reply(self, body: Body | None = None) -> Message:
        """Settles a request as `ok`, and returns once that is durable."""
        return await self._receiver.reply(self._id, body, None)

    async def fail(self, error: str) -> Message:
        """Settles a request as `failed`."""
        return await self._receiver.reply(self._id, None, error)

    async def nack(self) -> None:
        """Returns it to its mailbox now. The attempt counts."""
        await self._receiver.give_back(self._id)


class Deliveries(list[Delivery]):
    """Messages that arrived together. Each can still be settled alone."""

    def __init__(self, messages: list[Delivery], receiver: "Receiver") -> None:
        super().__init__(messages)
        self._receiver = receiver

    async def ack(self) -> None:
        """Consumes all that are in the list, and returns once that is durable.

        It raises the first refusal, if there is one. The other messages are consumed all the same.
        """
        await self._receiver.acknowledge_all([message._id for message in self])

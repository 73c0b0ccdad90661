"""Received messages, a batch at a time."""

from turnwire._receiver import ACKS_PER_CALL, Delivery, Receiver


class Deliveries(list[Delivery]):
    """Messages that arrived together. Each can still be settled alone."""

    def __init__(self, messages: list[Delivery], receiver: Receiver) -> None:
        super().__init__(messages)
        self._receiver = receiver

    async def ack(self) -> None:
        """Consumes all that are in the list, and returns once that is durable.

        It raises the first refusal, if there is one. The other messages are consumed all the same.
        """
        await self._receiver.acknowledge_all([message._id for message in self])


class Batcher:
    def __init__(self, receiver: Receiver) -> None:
        self._receiver = receiver
        self.stop = receiver.stop
        self.stopped = receiver.stopped

    async def next(self) -> Deliveries:
        first = await self._receiver.next()
        return Deliveries([first, *self._receiver.take(ACKS_PER_CALL - 1)], self._receiver)

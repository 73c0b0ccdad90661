"""The mailbox workload on Turnwire: messages sent, received and acknowledged by one client."""

import asyncio
import random
import time
from dataclasses import dataclass

import psutil

BODY = random.Random(0).randbytes(256)
MAILBOXES = 100
SENDERS = 2048
TIMEOUT_SECONDS = 180


@dataclass(frozen=True)
class Throughput:
    per_second: float
    server_cpu_us: float
    client_cpu_us: float


class Meter:
    """Starts counting when it is made. CPU time still means something on a busy machine."""

    def __init__(self, server_pid):
        self._server = psutil.Process(server_pid)
        self._start = self._read()

    def stop(self, count):
        wall, server, client = (b - a for a, b in zip(self._start, self._read(), strict=True))
        return Throughput(count / wall, server / count * 1e6, client / count * 1e6)

    def _read(self):
        server = self._server.cpu_times()
        return time.perf_counter(), server.user + server.system, time.process_time()


class Traffic:
    def __init__(self, client, names):
        self._client, self._names = client, names
        self.sent, self.acknowledged = [], []

    @classmethod
    async def create(cls, client, mailboxes=MAILBOXES):
        names = [f"box-{number}" for number in range(mailboxes)]
        await asyncio.gather(*map(client.create_session, names))
        return cls(client, names)

    async def send(self, count):
        numbers = iter(range(count))
        tell, names, sent = self._client.tell, self._names, self.sent

        async def sender():
            for number in numbers:
                sent.append((await tell(names[number % len(names)], BODY)).id)

        await asyncio.gather(*(sender() for _ in range(SENDERS)))

    async def receive(self, count):
        """`count` must be all that there will be: a batch takes whatever has arrived."""

        async def acknowledge(batch):
            assert all(message.body == BODY for message in batch)
            await batch.ack()
            self.acknowledged += [message.id for message in batch]

        async with self._client.receive_batches(*self._names) as feed, asyncio.TaskGroup() as acks:
            while count:
                batch = await anext(feed)
                count -= len(batch)
                acks.create_task(acknowledge(batch))

    async def receive_singly(self, count):
        async def acknowledge(message):
            assert message.body == BODY
            await message.ack()
            self.acknowledged.append(message.id)

        async with self._client.receive(*self._names) as feed, asyncio.TaskGroup() as acks:
            for _ in range(count):
                acks.create_task(acknowledge(await anext(feed)))

    async def flow(self, count, *, singly=False):
        await asyncio.gather(
            self.send(count), (self.receive_singly if singly else self.receive)(count)
        )

    async def waiting(self):
        """How many messages the server says that these mailboxes hold."""
        sessions = await asyncio.gather(*map(self._client.session, self._names))
        return sum(session.unread for session in sessions)


async def mailbox_throughput(server, count, *, mailboxes=MAILBOXES, singly=False):
    """Passes `count` messages through a started `ServerProcess`, and checks that none strayed.

    A backlog in the mailboxes keeps its size: the oldest mail is received as new mail is sent.
    """
    async with asyncio.timeout(TIMEOUT_SECONDS), server.client() as client:
        traffic = await Traffic.create(client, mailboxes)
        backlog = await traffic.waiting()
        meter = Meter(server.process.pid)
        await traffic.flow(count, singly=singly or bool(backlog))
        throughput = meter.stop(count)
        sent, acknowledged = set(traffic.sent), set(traffic.acknowledged)
        assert len(sent) == len(acknowledged) == count
        assert backlog or sent == acknowledged
        while await traffic.waiting() != backlog:  # What was fetched ahead is on its way back.
            await asyncio.sleep(0.05)
    return throughput


async def drain_throughput(server, count):
    """Times the receiving and acknowledging of a backlog of `count`."""
    async with asyncio.timeout(TIMEOUT_SECONDS), server.client() as client:
        traffic = await Traffic.create(client)
        await traffic.send(count)
        meter = Meter(server.process.pid)
        await traffic.receive(count)
        throughput = meter.stop(count)
        assert set(traffic.sent) == set(traffic.acknowledged)
    return throughput

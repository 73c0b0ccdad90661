"""Load that keeps its own account of what the cluster accepted, and checks it at the end."""

import asyncio
import itertools

from tests.cluster.nodes import eventually

PROJECTS = [f"p{number}" for number in range(6)]
BURST = 10
MAX_ROUNDS = 20_000


class Ledger:
    """Each project has a counter that only turns raise: two owners would repeat a count."""

    def __init__(self, nodes):
        self._nodes = nodes
        self.accepted = {project: [] for project in PROJECTS}
        self.counts = {project: [] for project in PROJECTS}
        self.received = {project: {} for project in PROJECTS}
        self.attempts = []
        self._stopping = False

    async def start(self):
        nodes = self._nodes
        await nodes.worker("counter", self._count, *nodes.all)
        self._drivers, self._receivers = [], []
        for number, project in enumerate(PROJECTS):
            first = number // 2 % len(nodes.all)  # Most calls come in by a node that must forward.
            client = await nodes.client(*nodes.all[first:], *nodes.all[:first], retry_seconds=90)
            await client.create_session(f"{project}/box")
            await client.create_session(f"{project}/counter", agent="counter")
            self._drivers += map(
                asyncio.create_task, (self._tell(client, project), self._ask(client, project))
            )
            self._receivers.append(asyncio.create_task(self._receive(client, project)))
        for task in (*self._drivers, *self._receivers):
            nodes.callback(task.cancel)
        await self.progress()

    async def progress(self):
        """Waits until every project has taken more mail and run more turns."""
        books = [*self.accepted.values(), *self.counts.values()]
        goals = [len(book) + 3 for book in books]

        async def reached():
            for task in (*self._drivers, *self._receivers):
                assert not task.done(), task.exception()
            return all(len(book) >= goal for book, goal in zip(books, goals, strict=True))

        await eventually(reached)

    async def check(self):
        await self.progress()
        self._stopping = True
        await asyncio.gather(*self._drivers)

        async def drained():
            return all(len(self.received[p]) >= len(self.accepted[p]) for p in PROJECTS)

        await eventually(drained)
        for project in PROJECTS:
            counts, accepted = self.counts[project], self.accepted[project]
            assert counts == list(range(1, len(counts) + 1))
            assert len(dict(accepted)) == len(accepted), "two messages were given one id"
            assert self.received[project] == dict(accepted)
            numbers = [int(id.rpartition("m")[2]) for id, _ in accepted]
            assert numbers == sorted(numbers), "a sender's mail was reordered"

    async def _count(self, turn):
        self.attempts.append(turn.attempt)
        turn.state = count = str(int(turn.state or 0) + 1)
        return count

    def _rounds(self):
        return itertools.takewhile(lambda _: not self._stopping, range(MAX_ROUNDS))

    async def _tell(self, client, project):
        for round in self._rounds():
            texts = [f"{round}.{number}" for number in range(BURST)]
            sent = await asyncio.gather(*(client.tell(f"{project}/box", text) for text in texts))
            self.accepted[project] += zip((message.id for message in sent), texts, strict=True)
            await asyncio.sleep(0.02)

    async def _ask(self, client, project):
        for _ in self._rounds():
            reply = await client.ask(f"{project}/counter", "next")
            assert reply.outcome == "ok", reply
            self.counts[project].append(int(reply.text))

    async def _receive(self, client, project):
        async for batch in client.receive_batches(f"{project}/box"):
            for message in batch:
                assert self.received[project].setdefault(message.id, message.text) == message.text
            await asyncio.gather(*(message.ack() for message in batch), return_exceptions=True)

"""Mixed traffic that carries on through outages, and writes all that it sees in a ledger."""

import asyncio
import contextlib
import itertools
import json
from datetime import UTC, datetime

from tests.endurance.ledger import Ledger, Line, Mark, Result
from tests.endurance.readings import PATIENCE_SECONDS, until
from turnwire import TurnwireError

CLERKS = [f"clerk-{number}" for number in range(6)]
# Nobody reads `vault` until the end, so that every kill has old mail to lose.
BOXES = ["box", "box", "box", "vault"]
PAUSE_SECONDS = 0.02
LAST = "last"


@contextlib.contextmanager
def unless_overtaken():
    """A lease ran out, or a turn was lost, while this was on its way."""
    try:
        yield
    except TurnwireError as error:
        if error.reason not in ("STALE_DELIVERY", "ALREADY_SETTLED"):
            raise


class Load:
    def __init__(self, client, tasks):
        self.ledger = Ledger()
        self._client, self._tasks = client, tasks
        self._numbers = itertools.count()
        self._stopping = False

    async def start(self):
        for name in ("box", "vault", "marks", "service"):
            await self._client.create_session(name)
        for name in CLERKS:
            await self._client.create_session(name, agent="clerk")
        start = self._tasks.create_task
        self._senders = [start(self._tell(box)) for box in BOXES]
        self._senders += [start(self._request(clerk)) for clerk in CLERKS * 2]
        self._servers = [start(self._receive(name)) for name in ("box", "marks", "service")]
        self._servers.append(start(self._approve()))
        self._servers += [start(self._follow(clerk)) for clerk in CLERKS]

    async def finish(self):
        """Lets everything drain, then reads the server's side. What is stuck shows as lost."""
        client, ledger = self._client, self.ledger
        self._stopping = True
        self._servers.append(self._tasks.create_task(self._receive("vault")))
        await asyncio.wait(self._senders, timeout=PATIENCE_SECONDS)
        lasts = [await client.tell(name, LAST) for name in ("box", "vault", "marks")]

        async def is_drained():
            return all(last.id in ledger.acknowledged for last in lasts)

        await until(is_drained)
        for clerk in CLERKS:
            ledger.transcripts[clerk] = await self._transcript(clerk)

        async def has_caught_up():
            return all(len(ledger.followed[c]) >= len(ledger.transcripts[c]) for c in CLERKS)

        await until(has_caught_up)
        for task in (*self._senders, *self._servers):
            task.cancel()
        for id in ledger.results:
            ledger.stored_replies[id] = (await client.message(id)).reply_id
        for id in {mark.turn for mark in ledger.marks.values()}:
            ledger.turns[id] = await client.turn(id)

    async def _tell(self, box):
        while not self._stopping:
            text = f"note {next(self._numbers)}"
            self.ledger.accepted[text] = (await self._client.tell(box, text)).id
            await asyncio.sleep(PAUSE_SECONDS)

    async def _request(self, clerk):
        while not self._stopping:
            request = await self._client.request(clerk, str(next(self._numbers)))
            self.ledger.results[request.id] = None
            reply = await self._client.wait(request)
            self.ledger.results[request.id] = (
                Result(reply.id, "ok", *json.loads(reply.text))
                if reply.outcome == "ok"
                else Result(reply.id, f"{reply.outcome}: {reply.error}")
            )
            await asyncio.sleep(10 * PAUSE_SECONDS)

    async def _receive(self, name):
        async for message in self._client.receive(name, renew=True):
            self.ledger.delivered[message.id] = message.delivered_at
            if name == "marks" and message.text != LAST:
                mark = Mark(message.sender, message.sequence, *json.loads(message.text))
                self.ledger.marks[message.id] = mark
            elif message.text != LAST:
                self.ledger.received[message.text].add(message.id)
            self._tasks.create_task(self._settle(message))

    async def _follow(self, clerk):
        async for entry in self._client.follow(clerk):
            self.ledger.followed[clerk].append(Line.of(entry))

    async def _transcript(self, clerk):
        lines, page = [], None
        while page is None or page.more:
            page = await self._client.transcript(clerk, after=lines[-1].position if lines else None)
            lines += map(Line.of, page)
        return lines

    async def _settle(self, message):
        with unless_overtaken():
            await (message.reply(message.text.upper()) if message.reply_expected else message.ack())
            self.ledger.acknowledged[message.id] = datetime.now(UTC)

    async def _approve(self):
        answers = self.ledger.answers
        while True:
            for question in await self._client.confirmations():
                approve = answers.setdefault(question.id, len(answers) % 4 != 3)
                with unless_overtaken():
                    await self._client.answer(question.id, approve=approve)
            await asyncio.sleep(2 * PAUSE_SECONDS)

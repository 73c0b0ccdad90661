"""How long an answer takes to reach the turn that waits for it: idle, behind mail, in a flood."""

import asyncio
import gc
import time
from contextlib import asynccontextmanager
from functools import partial
from statistics import median, quantiles

from tests.benchmarks.flood import flood_during
from tests.benchmarks.program import companion
from tests.benchmarks.traffic import TIMEOUT_SECONDS, Traffic

SESSION = "waiter"
QUEUED = 100_000
PROBES = 2_000
# A session may have only so many confirmations open, so they are opened a batch at a time.
BATCH = 500
INTERVAL_SECONDS = 0.003


async def measure(run):
    probes, queued = run.size(PROBES), run.size(QUEUED)
    gc.freeze()  # Or this process would pause to trace all that other benchmarks have imported.
    with run.turnwire() as idle_server, run.turnwire() as server:
        async with _waiter(idle_server, 0) as idle, _waiter(server, queued) as behind:
            for _ in run.rounds:
                _record(run, "idle", await idle.probe(probes))
                run.record("queued p50", median(await behind.probe(run.size(BATCH))), "ms")

                with companion("flood", server) as flood:
                    _record(run, "flood", await behind.probe(probes))
                    rate, _ = await asyncio.to_thread(flood.communicate, timeout=TIMEOUT_SECONDS)
                run.record("flood rate", float(rate), "a second")

                async with server.client() as client:
                    times, rate = await flood_during(client, partial(behind.probe, probes, client))
                _record(run, "own flood", times)
                run.record("own flood rate", rate, "a second")


def _record(run, name, times):
    run.record(f"{name} p50", median(times), "ms")
    run.record(f"{name} p99", quantiles(times, n=100, method="inclusive")[98], "ms")


@asynccontextmanager
async def _waiter(server, queued):
    """A session whose own mailbox holds `queued` messages."""
    worker, granted = server.worker("waiter"), asyncio.Queue()

    @worker.on_turn
    async def stay(turn):
        granted.put_nowait((turn, done := asyncio.Event()))
        await done.wait()

    async with worker, server.client() as client:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            await client.create_session(SESSION, agent="waiter")
            await Traffic(client, [SESSION]).send(queued)
        yield Waiter(client, granted)
        assert (await client.session(SESSION)).unread == queued


class Waiter:
    def __init__(self, client, granted):
        self._client, self._granted = client, granted

    async def probe(self, count, client=None):
        """Milliseconds from when each answer was due to be sent until the turn had it."""
        times = []
        async with asyncio.timeout(TIMEOUT_SECONDS):
            while left := count - len(times):
                # A turn's record lists every answer that it has had, so each stretch has a new one.
                request = await self._client.request(SESSION, "wait")
                turn, done = await self._granted.get()
                times += await _stretch(turn, client or self._client, min(left, BATCH))
                done.set()
                await self._client.wait(request)
        return times


async def _stretch(turn, client, count):
    asked = (turn.request_confirmation("Go?") for _ in range(count))
    questions = await asyncio.gather(*asked)
    loop, schedule = asyncio.get_running_loop(), []

    def answer(question):
        group.create_task(client.answer(question.id, approve=True))

    # The loop's own timers round to a millisecond, which is most of an idle answer's time.
    def keep_time():
        start = time.perf_counter()
        for number, question in enumerate(questions, 1):
            schedule.append(due := start + number * INTERVAL_SECONDS)
            time.sleep(max(0, due - time.perf_counter()))
            loop.call_soon_threadsafe(answer, question)

    async with asyncio.TaskGroup() as group:
        waits = [group.create_task(_arrival(turn, question)) for question in questions]
        # This follows the waits on their stream, so they are all in place when it returns.
        await group.create_task(turn.boundary())
        await asyncio.to_thread(keep_time)
    return [(wait.result() - due) * 1000 for wait, due in zip(waits, schedule, strict=True)]


async def _arrival(turn, question):
    assert await turn.wait_for_answer(question)
    return time.perf_counter()

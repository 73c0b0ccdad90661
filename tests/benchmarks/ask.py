"""One `ask` at a time."""

import asyncio
import time
from statistics import median

from tests.benchmarks.program import companion
from tests.benchmarks.traffic import BODY, TIMEOUT_SECONDS

ASKS = 1_000
WARM_UP = 200


async def measure(run):
    for _ in run.rounds:
        with run.turnwire() as server, companion("echo", server, 1):
            await _measure_turnwire(run, server)
        if run.peers:
            await _measure_restate(run)


async def _measure_turnwire(run, server):
    async with server.client() as client:
        await client.create_session("one", agent="echo")

        async def ask(body):
            return (await client.ask("one", body)).body

        run.record("turnwire", await _median_ms(run, ask), "ms")


async def _measure_restate(run):
    from tests.benchmarks.peers import restate_server

    run.systems["Restate"] = restate_server.describe()
    with run.folder() as folder:
        async with restate_server.asking(folder) as ask:
            run.record("restate", await _median_ms(run, ask), "ms")


async def _median_ms(run, ask):
    warm_up, times = run.size(WARM_UP), []
    async with asyncio.timeout(TIMEOUT_SECONDS):
        for _ in range(warm_up + run.size(ASKS)):
            start = time.perf_counter()
            assert await ask(BODY) == BODY
            times.append(time.perf_counter() - start)
    return median(times[warm_up:]) * 1000

"""The agent workload that every system runs: its sizes, and the loop that times it."""

import asyncio
import time
from statistics import quantiles

from tests.benchmarks.traffic import TIMEOUT_SECONDS

CONVERSATIONS, TURNS_EACH, ASK_EVERY = 200, 10, 10
# The request has 4 KB, and the history 50 KB.
REQUEST = "a line of the user's request, and what it quotes. " * 82
HISTORY = [{"role": "user", "text": f"{number:04} {'words ' * 80}"} for number in range(100)]
PIECES, PIECE = 100, "a few words "


def new_state():
    return {"turns": 0, "history": HISTORY}


async def converse(run, figure, take_turn):
    """`take_turn(conversation, asks)` returns the turn's count and the pieces that it read.

    The first turn of each conversation stores its state, and is not timed.
    """
    conversations, times = range(run.size(CONVERSATIONS)), []

    async def talk(conversation, turns):
        for turn in turns:
            start = time.perf_counter()
            asks = (conversation + turn) % ASK_EVERY == 0
            assert await take_turn(conversation, asks) == (turn + 1, [PIECE] * PIECES)
            times.append(time.perf_counter() - start)

    async with asyncio.timeout(2 * TIMEOUT_SECONDS):
        await asyncio.gather(*(talk(one, [0]) for one in conversations))
        times.clear()
        start = time.perf_counter()
        await asyncio.gather(*(talk(one, range(1, TURNS_EACH + 1)) for one in conversations))
    record(run, figure, time.perf_counter() - start, times)


def record(run, figure, seconds, times):
    run.record(figure, len(times) / seconds, "a second")
    run.record(f"{figure} p99", quantiles(times, n=100, method="inclusive")[98] * 1000, "ms")

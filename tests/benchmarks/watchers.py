"""Whole turns beside 1,000 watchers, each of an idle session, and beside none."""

import asyncio
import sys

import uvloop

from tests.benchmarks.program import companion
from tests.benchmarks.turns import TURNS, turn_throughput
from turnwire import Client

WATCHERS = 1_000


async def measure(run):
    sides = [("unwatched", 0), ("watched", run.size(WATCHERS))]
    for number in run.rounds:
        for figure, watchers in reversed(sides) if number % 2 else sides:
            with run.turnwire() as server, companion("watchers", server, watchers) as process:
                result = await turn_throughput(server, run.size(TURNS))
                assert process.poll() is None, "a watcher failed"
            run.record_throughput(figure, result)


async def watch(count):
    """The watchers' process. It ends if any of them fails, or is sent an event."""

    async def opened(name):
        await client.create_session(name, agent="idle")
        events = client.watch(name)
        assert (await anext(events)).snapshot
        return asyncio.ensure_future(anext(events))

    async with Client() as client:
        nexts = await asyncio.gather(*(opened(f"idle-{number}") for number in range(count)))
        print("ready", flush=True)
        loop = asyncio.get_running_loop()
        parent_gone = loop.create_future()
        loop.add_reader(sys.stdin, lambda: parent_gone.done() or parent_gone.set_result(None))
        await asyncio.wait([parent_gone, *nexts], return_when=asyncio.FIRST_COMPLETED)


if __name__ == "__main__":
    uvloop.run(watch(int(sys.argv[1])))

"""Watched streams of output, and the reading of a page with more and less history."""

import asyncio
import sys
import time

import uvloop

from tests.benchmarks.program import companion
from tests.benchmarks.traffic import TIMEOUT_SECONDS, Meter
from tests.compatibility.release import ReleasedServer
from turnwire import Worker

STREAMS, PIECES_PER_SECOND, SECONDS = 200, 50, 8
RELEASED_STREAMS = 20
HISTORY, PAGE, READS = 20_000, 100, 300
PIECE = "a few words "


async def measure(run):
    for _ in run.rounds:
        with run.turnwire() as server, companion("transcripts", server):
            async with asyncio.timeout(TIMEOUT_SECONDS), server.client() as client:
                await _streams(run, server, client)
        if run.release:
            with run.turnwire(ReleasedServer) as server, companion("transcripts", server):
                async with asyncio.timeout(TIMEOUT_SECONDS), server.client() as client:
                    await _released_streams(run, server, client)
        for figure, times in ("short", 1), ("long", 10):
            with run.turnwire() as server, companion("transcripts", server):
                async with asyncio.timeout(TIMEOUT_SECONDS), server.client() as client:
                    await _pages(
                        run, server, client, figure, times * max(run.size(HISTORY), 2 * PAGE)
                    )


async def _streams(run, server, client):
    names = [f"talker-{number}" for number in range(run.size(STREAMS))]
    pieces = max(run.size(PIECES_PER_SECOND * SECONDS), 10)

    async def watch(name):
        request = await client.request(name, f"{pieces} {1 / PIECES_PER_SECOND}")
        kinds = [entry.kind async for entry in client.stream(request)]
        assert kinds.count("text") == pieces

    await asyncio.gather(*(client.create_session(name, agent="talker") for name in names))
    meter = Meter(server.process.pid)
    await asyncio.gather(*map(watch, names))
    result = meter.stop(len(names) * pieces)
    run.record_throughput("pieces", result)
    run.record("cores", result.server_cpu_us * STREAMS * PIECES_PER_SECOND / 1e6, "of a core")


async def _released_streams(run, server, client):
    """0.1.0 has no transcripts, so each session has a watcher."""
    names = [f"talker-{number}" for number in range(run.size(RELEASED_STREAMS))]
    pieces = max(run.size(PIECES_PER_SECOND * SECONDS), 10)

    async def watch(name):
        async with client.watch(session=name) as events:
            await client.request(name, f"{pieces} {1 / PIECES_PER_SECOND}")
            for _ in range(pieces):
                while not (await anext(events)).output:
                    pass

    await asyncio.gather(*(client.create_session(name, agent="talker") for name in names))
    meter = Meter(server.process.pid)
    await asyncio.gather(*map(watch, names))
    cpu_us = meter.stop(len(names) * pieces).server_cpu_us
    run.record("released cores", cpu_us * RELEASED_STREAMS * PIECES_PER_SECOND / 1e6, "of a core")


async def _pages(run, server, client, figure, entries):
    await client.create_session("talker", agent="talker")
    await client.ask("talker", f"{entries // 2} 0")
    middle = (await client.transcript("talker", last=1))[0].position
    await client.ask("talker", f"{entries // 2} 0")
    reads, meter = max(run.size(READS), 2), Meter(server.process.pid)
    for number in range(reads):
        side = {"after" if number % 2 else "before": middle}
        assert len(await client.transcript("talker", limit=PAGE, **side)) == PAGE
    run.record(f"{figure} page", meter.stop(reads).server_cpu_us / 1000, "ms")


async def serve():
    """The worker's process. A request gives a number of pieces, and the seconds between them."""
    worker = Worker("talker", capacity=STREAMS)

    @worker.on_turn
    async def talk(turn):
        count, interval = map(float, turn.text.split())
        start = time.monotonic()
        for number in range(int(count)):
            if (early := start + number * interval - time.monotonic()) > 0:
                await asyncio.sleep(early)
            await turn.say(PIECE)
        return "done"

    async with worker:
        print("ready", flush=True)
        await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    uvloop.run(serve())

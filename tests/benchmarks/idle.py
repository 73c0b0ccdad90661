"""The server's memory with 100,000 idle sessions."""

import asyncio

from tests.benchmarks.traffic import mailbox_throughput

SESSIONS = 100_000
CREATORS = 128
MESSAGES = 5_000


async def measure(run):
    count = run.size(SESSIONS)
    numbers = iter(range(count))

    async def create():
        for number in numbers:
            await client.create_session(f"idle-{number}", agent="idle")

    with run.turnwire() as server:
        async with server.client() as client:
            await asyncio.gather(*(create() for _ in range(CREATORS)))
            for number in 0, count - 1:
                assert (await client.session(f"idle-{number}")).status == "idle"
        for _ in run.rounds:
            await mailbox_throughput(server, run.size(MESSAGES))
            run.record_memory("memory", server)

"""Whole turns (request, grant, handler, reply) over 100 sessions."""

import asyncio

from tests.benchmarks.peers import autogen
from tests.benchmarks.program import companion
from tests.benchmarks.traffic import BODY, TIMEOUT_SECONDS, Meter
from tests.compatibility.release import ReleasedServer
from tests.processes import ServerProcess

SESSIONS = 100
TURNS = 10_000


async def measure(run):
    count = run.size(TURNS)
    programs = [("turnwire", ServerProcess), *[("released", ReleasedServer)] * run.release]
    for number in run.rounds:
        for figure, program in programs if number % 2 else reversed(programs):
            with run.turnwire(program) as server:
                result = await turn_throughput(server, count)
            run.record_throughput(figure, result)
            if run.release:
                run.record(f"{figure} CPU", result.server_cpu_us, "µs a turn")
        if run.peers:
            run.systems["AutoGen"] = autogen.describe()
            with run.folder() as folder:
                rate = autogen.replies_per_second(folder, SESSIONS, count)
            run.record("autogen", rate, "a second")


async def turn_throughput(server, count):
    names = [f"echo-{number}" for number in range(SESSIONS)]

    async def converse(name, numbers):
        for _ in numbers:
            assert (await client.ask(name, BODY)).body == BODY

    with companion("echo", server, SESSIONS):
        async with asyncio.timeout(TIMEOUT_SECONDS), server.client() as client:
            await asyncio.gather(*(client.create_session(name, agent="echo") for name in names))
            await asyncio.gather(*(converse(name, range(1)) for name in names))
            numbers, meter = iter(range(count)), Meter(server.process.pid)
            await asyncio.gather(*(converse(name, numbers) for name in names))
            throughput = meter.stop(count)
            sessions = await asyncio.gather(*map(client.session, names))
    assert sum(session.turns_started for session in sessions) == SESSIONS + count
    return throughput

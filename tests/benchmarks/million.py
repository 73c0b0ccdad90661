"""One data folder with 1,000,000 messages: first as a backlog, then drained, as history."""

import asyncio
import time

from tests.benchmarks.traffic import BODY, TIMEOUT_SECONDS, Traffic, mailbox_throughput

TENTH = 100_000
MESSAGES = 40_000


async def measure(run):
    tenth, count = run.size(TENTH), run.size(MESSAGES)
    with run.turnwire() as large:
        await _in_tenths(large, Traffic.send, tenth, 10, leaves=10 * tenth)
        with run.turnwire() as small:
            await _in_tenths(small, Traffic.send, tenth, 1, leaves=tenth)
            for _ in run.rounds:
                run.record_throughput("small backlog", await mailbox_throughput(small, count))
                run.record_throughput("large backlog", await mailbox_throughput(large, count))
                run.record_memory("backlog memory", large)

        await _in_tenths(large, Traffic.receive, 10 * tenth, 1, leaves=0)
        with run.turnwire() as small:
            # Each round adds to the history, so that the second starts from a tenth.
            await mailbox_throughput(small, tenth - count)
            for _ in run.rounds:
                run.record_throughput("small history", await mailbox_throughput(small, count))
                run.record_throughput("large history", await mailbox_throughput(large, count))

        with run.turnwire() as empty:
            async with empty.client() as client:
                await client.create_session("box-0")
            for _ in run.rounds:
                run.record("empty start", await _start_up_ms(empty), "ms")
                run.record("large start", await _start_up_ms(large), "ms")


async def _in_tenths(server, step, tenth, tenths, *, leaves):
    start = time.perf_counter()
    async with server.client() as client:
        traffic = await Traffic.create(client)
        for _ in range(tenths):
            async with asyncio.timeout(TIMEOUT_SECONDS):
                await step(traffic, tenth)
        assert len({*traffic.sent, *traffic.acknowledged}) == tenth * tenths
        assert await traffic.waiting() == leaves
    print(f"  ({step.__name__} {tenth * tenths:,}: {time.perf_counter() - start:.0f} s)")


async def _start_up_ms(server):
    assert server.stop() == 0
    start = time.perf_counter()
    async with server.start().client() as client:
        await client.tell("box-0", BODY)
        return (time.perf_counter() - start) * 1000

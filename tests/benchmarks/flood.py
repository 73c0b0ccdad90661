"""The mailbox workload at full rate. As a process, it runs until its input ends."""

import asyncio
import sys
import time
from contextlib import suppress

import uvloop

from tests.benchmarks.traffic import Traffic
from turnwire import Client

MOST_MESSAGES = 5_000_000


async def flood_during(client, work):
    """Calls `work` once mail flows. Gives its result, and the acknowledgements a second."""
    traffic = await Traffic.create(client)
    flow = asyncio.create_task(traffic.flow(MOST_MESSAGES))
    try:
        while not traffic.acknowledged and not flow.done():
            await asyncio.wait([flow], timeout=0.01)
        before, start = len(traffic.acknowledged), time.perf_counter()
        result = await work()
        rate = (len(traffic.acknowledged) - before) / (time.perf_counter() - start)
        assert not flow.done(), "the flood ended early"
        return result, rate
    finally:
        flow.cancel()
        with suppress(asyncio.CancelledError):
            await flow


async def main():
    async def until_told():
        print("ready", flush=True)
        await asyncio.to_thread(sys.stdin.read)

    async with Client() as client:
        _, rate = await flood_during(client, until_told)
    print(rate)


if __name__ == "__main__":
    uvloop.run(main())

"""A process that keeps answers flowing in a project of its own, and times them in server CPU.

Its argument is the server's process id. A line of input starts a stretch, in a new turn, and it
prints "started". The next line ends it, and it prints the stretch's figures as JSON. They
say when the longest stall was, by the monotonic clock, so that it can be found in a profile.
"""

import asyncio
import gc
import json
import sys
import time
from pathlib import Path

import uvloop

from turnwire import Client, TurnwireError, Worker

PROJECT = "bystander"
PAUSE_SECONDS = 0.002


def cpu_clock(pid):
    """Linux's id for the clock of a process's CPU time, as clock_getcpuclockid(3) gives it."""
    return (~pid << 3) | 2


def loop_seconds(pid):
    """The CPU time of the process's main thread. Linux updates it every few milliseconds."""
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


async def serve(pid):
    worker, granted = Worker("bystander", projects=[PROJECT]), asyncio.Queue()

    @worker.on_turn
    async def stay(turn):
        granted.put_nowait((turn, done := asyncio.Event()))
        await done.wait()

    async with worker, Client(project=PROJECT) as client:
        print("ready", flush=True)
        gc.freeze()
        while name := (await asyncio.to_thread(sys.stdin.readline)).strip():
            await client.create_session(name, agent="bystander")
            await client.request(name, "wait")
            turn, done = await granted.get()
            # The SDK opens its streams for the first answer, which is not timed.
            await _answered(client, turn, await turn.request_confirmation("Ready?"))
            print("started", flush=True)
            end = asyncio.create_task(asyncio.to_thread(sys.stdin.readline))
            figures = await _stretch(client, turn, pid, end)
            await end
            done.set()
            print(json.dumps(figures), flush=True)


async def _answered(client, turn, question):
    answer = client.answer(question.id, approve=True)
    assert (await asyncio.gather(turn.wait_for_answer(question), answer))[0]


async def _stretch(client, turn, pid, end):
    clock, longest, in_loop, during, is_last, lost = cpu_clock(pid), 0.0, 0.0, None, False, 0

    async def timed(response):
        nonlocal longest, in_loop, during
        loop_start = loop_seconds(pid)
        start, began = time.clock_gettime(clock), time.monotonic()
        try:
            return await response
        finally:
            if (spent := time.clock_gettime(clock) - start) > longest:
                longest, during = spent, (began, time.monotonic())
            in_loop = max(in_loop, min(loop_seconds(pid) - loop_start, spent))

    try:
        while not is_last:
            is_last = end.done()
            # Asking is timed too, or a stall that began during it would be missed.
            question = await timed(turn.request_confirmation("Go?"))
            await timed(_answered(client, turn, question))
            await asyncio.sleep(PAUSE_SECONDS)
    except TurnwireError as error:
        print(f"the bystander failed: {error}", file=sys.stderr)
        lost = 1
    return {"stall": longest * 1000, "in_loop": in_loop * 1000, "during": during, "lost": lost}


if __name__ == "__main__":
    uvloop.run(serve(int(sys.argv[1])))

"""A worker's process, whose turns reply with their request. Its argument is its capacity."""

import asyncio
import sys

import uvloop

from turnwire import Worker


async def serve(capacity):
    worker = Worker("echo", capacity=capacity)

    @worker.on_turn
    async def echo(turn):
        return turn.message.body

    async with worker:
        print("ready", flush=True)
        await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    uvloop.run(serve(int(sys.argv[1])))

"""An agent's turn: saved state, two durable steps, output to a reader, and some confirmations."""

import asyncio
import sys
from contextlib import AsyncExitStack

import uvloop

from tests.benchmarks.conversations import (
    CONVERSATIONS,
    PIECE,
    PIECES,
    REQUEST,
    converse,
    new_state,
)
from tests.benchmarks.program import companion
from turnwire import Worker


async def measure(run):
    for _ in run.rounds:
        with run.turnwire() as server, companion("agents", server):
            await _measure_turnwire(run, server)
        if run.peers:
            await _measure_peers(run)


async def _measure_turnwire(run, server):
    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(server.client())
        names = [f"chat-{number}" for number in range(run.size(CONVERSATIONS))]
        await asyncio.gather(*(client.create_session(name, agent="chat") for name in names))
        feeds = [await stack.enter_async_context(client.follow(name)) for name in names]

        async def take_turn(conversation, asks):
            await client.request(names[conversation], f"{asks:d}{REQUEST}")
            pieces = []
            async for entry in feeds[conversation]:
                if entry.kind == "text":
                    pieces.append(entry.text)
                elif entry.kind == "confirmation":
                    await client.answer(entry.confirmation, approve=True)
                elif entry.kind == "reply":
                    return int(entry.text), pieces

        await converse(run, "turnwire", take_turn)


async def _measure_peers(run):
    from tests.benchmarks.peers import restate_server, rivet

    run.systems["Restate"] = restate_server.describe()
    with run.folder() as folder:
        async with restate_server.chatting(folder) as take_turn:
            await converse(run, "restate", take_turn)
    run.systems["Rivet"] = rivet.describe()
    with run.folder() as folder:
        rivet.converse(run, folder)


async def serve():
    """The worker's process."""
    worker = Worker("chat", capacity=CONVERSATIONS)

    async def call(name):
        return f"the {name}'s result"

    @worker.on_turn
    async def chat(turn):
        state = turn.state or new_state()
        await turn.step("model", call, "model")
        for _ in range(PIECES):
            await turn.say(PIECE)
        if turn.text[0] == "1":
            assert await turn.confirm("Run the tool?")
        await turn.step("tool", call, "tool")
        state["turns"] += 1
        turn.state = state
        return str(state["turns"])

    async with worker:
        print("ready", flush=True)
        await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    uvloop.run(serve())

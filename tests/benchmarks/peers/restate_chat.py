"""The agent's turn as a virtual object, with a topic for its reader. It serves on PORT.

Restate streams nothing to a caller, so its guides send output through a pub-sub object. This one
publishes a turn's pieces together, as Turnwire's SDK gathers them.
"""

import sys

import restate
import uvloop
from granian.constants import HTTPModes, Interfaces
from granian.server.embed import Server

from tests.benchmarks.conversations import PIECE, PIECES, new_state
from tests.benchmarks.program import HOST

chat, topic = restate.VirtualObject("Chat"), restate.VirtualObject("Topic")


async def call(what):
    return f"the {what}'s result"


@chat.handler()
async def turn(context: restate.ObjectContext, request: str) -> int:
    state = await context.get("state") or new_state()
    await context.run_typed("model", call, what="model")
    output = {"pieces": [PIECE] * PIECES}
    if request[0] == "1":
        output["confirmation"], answer = context.awakeable()
    context.object_send(publish, context.key(), output)
    if request[0] == "1":
        assert await answer
    await context.run_typed("tool", call, what="tool")
    state["turns"] += 1
    context.set("state", state)
    return state["turns"]


@topic.handler()
async def publish(context: restate.ObjectContext, output: dict) -> None:
    count = await context.get("count") or 0
    context.set(f"output {count}", output)
    context.set("count", count + 1)
    if reader := await context.get("reader"):
        context.resolve_awakeable(reader, output)
        context.clear("reader")


@topic.handler()
async def subscribe(context: restate.ObjectContext, wanted: dict) -> None:
    if output := await context.get(f"output {wanted['offset']}"):
        context.resolve_awakeable(wanted["reader"], output)
    else:
        context.set("reader", wanted["reader"])


@topic.handler(kind="shared")
async def pull(context: restate.ObjectSharedContext, offset: int) -> dict:
    if output := await context.get(f"output {offset}"):
        return output
    reader, output = context.awakeable()
    context.object_send(subscribe, context.key(), {"reader": reader, "offset": offset})
    return await output


async def serve(port):
    app = restate.app([chat, topic])
    await Server(app, HOST, port, interface=Interfaces.ASGI, http=HTTPModes.http2).serve()


if __name__ == "__main__":
    uvloop.run(serve(int(sys.argv[1])))

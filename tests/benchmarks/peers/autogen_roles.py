"""AutoGen's host, agents and caller. It runs in AutoGen's own environment: ROLE ADDRESS ..."""

import asyncio
import sys
import time
from dataclasses import dataclass

import uvloop
from autogen_core import AgentId, BaseAgent, try_get_known_serializers_for_type
from autogen_ext.runtimes.grpc import GrpcWorkerAgentRuntime, GrpcWorkerAgentRuntimeHost


@dataclass
class Text:
    text: str


class Echo(BaseAgent):
    async def on_message_impl(self, message, ctx):
        return message


async def connect(address):
    runtime = GrpcWorkerAgentRuntime(address)
    runtime.add_message_serializer(try_get_known_serializers_for_type(Text))
    await runtime.start()
    return runtime


async def host(address):
    server = GrpcWorkerAgentRuntimeHost(address)
    server.start()
    await server.stop_when_signal()


async def agents(address):
    runtime = await connect(address)
    await Echo.register(runtime, "echo", lambda: Echo("Replies with its request"))
    print("ready", flush=True)
    await runtime.stop_when_signal()


async def caller(address, sessions, count):
    runtime = await connect(address)
    body = Text("x" * 256)

    async def converse(agent, numbers):
        for _ in numbers:
            assert await runtime.send_message(body, agent) == body

    ids = [AgentId("echo", str(number)) for number in range(int(sessions))]
    await asyncio.gather(*(converse(id, range(1)) for id in ids))
    numbers, start = iter(range(int(count))), time.perf_counter()
    await asyncio.gather(*(converse(id, numbers) for id in ids))
    print(int(count) / (time.perf_counter() - start))
    await runtime.stop()


if __name__ == "__main__":
    role = {"host": host, "agents": agents, "caller": caller}[sys.argv[1]]
    uvloop.run(role(*sys.argv[2:]))

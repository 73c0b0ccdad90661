"""A Restate server with one partition, a handler's process, and a way to call the handler."""

import asyncio
import json
import sys
from collections import Counter
from contextlib import asynccontextmanager, suppress
from functools import partial
from importlib.metadata import version

import aiohttp

from tests.benchmarks.conversations import REQUEST
from tests.benchmarks.program import HOST, START_SECONDS, TOOLS, free_ports, output_of, serving

PROGRAM = TOOLS / "bin/restate-server"
CONFIG = """
disable-telemetry = true
base-dir = "{folder}/data"
default-num-partitions = 1
log-filter = "error"
listen-mode = "tcp"
bind-address = "{host}:{node}"
advertised-address = "http://{host}:{node}"

[admin]
bind-address = "{host}:{admin}"
disable-web-ui = true

[ingress]
bind-address = "{host}:{ingress}"
"""


def describe():
    server = output_of(PROGRAM, "--version").split()[1]
    return {
        "version": f"{server}, restate-sdk {version('restate-sdk')}, Granian {version('granian')}",
        "sync": "its default: the log's RocksDB WAL is synced",
    }


@asynccontextmanager
async def asking(folder):
    """Gives `ask(body)`."""
    async with _deployed(folder, "restate_echo") as post:

        def ask(body):
            return post("Echo/one/ask", data=body)

        await _once_up(lambda: ask(b"hello"))
        yield ask


@asynccontextmanager
async def chatting(folder):
    """Gives the `take_turn` of the agent workload."""
    offsets = Counter()
    async with _deployed(folder, "restate_chat") as post:

        async def read(conversation):
            offset = offsets[conversation]
            offsets[conversation] += 1
            output = json.loads(await post(f"Topic/{conversation}/pull", json=offset))
            if awakeable := output.get("confirmation"):
                await post(f"restate/awakeables/{awakeable}/resolve", json=True)
            return output["pieces"]

        async def take_turn(conversation, asks):
            turn = post(f"Chat/{conversation}/turn", json=f"{asks:d}{REQUEST}")
            count, pieces = await asyncio.gather(turn, read(conversation))
            return int(count), pieces

        await _once_up(lambda: post("Topic/first/publish", json={}))
        yield take_turn


@asynccontextmanager
async def _deployed(folder, module):
    """Gives a way to post to the ingress. It uses aiohttp, which is quicker than the SDK's own."""
    node, admin, ingress, handler = free_ports(4)
    config = folder / "restate.toml"
    ports = {"node": node, "admin": admin, "ingress": ingress}
    config.write_text(CONFIG.format(folder=folder, host=HOST, **ports))
    with (
        serving([PROGRAM, "--config-file", config], folder, admin, env={"DO_NOT_TRACK": "1"}),
        serving([sys.executable, "-m", f"{__package__}.{module}", handler], folder, handler),
    ):
        unlimited = aiohttp.TCPConnector(limit=0)
        async with aiohttp.ClientSession(connector=unlimited, raise_for_status=True) as http:

            async def post(port, path, **content):
                async with http.post(f"http://{HOST}:{port}/{path}", **content) as response:
                    return await response.read()

            deployment = {"uri": f"http://{HOST}:{handler}"}
            await _once_up(lambda: post(admin, "deployments", json=deployment))
            yield partial(post, ingress)


async def _once_up(call):
    """Restate listens before it has started."""
    async with asyncio.timeout(START_SECONDS):
        while True:
            with suppress(aiohttp.ClientError):
                return await call()
            await asyncio.sleep(0.05)

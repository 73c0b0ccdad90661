"""A Restate server with one partition, a handler's process, and a way to call the handler."""

import asyncio
import sys
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version

import aiohttp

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
    """Gives `ask(body)`. It uses aiohttp, which is quicker than the SDK's own client."""
    node, admin, ingress, handler = free_ports(4)
    config = folder / "restate.toml"
    ports = {"node": node, "admin": admin, "ingress": ingress}
    config.write_text(CONFIG.format(folder=folder, host=HOST, **ports))
    echo = [sys.executable, "-m", f"{__package__}.restate_echo", handler]
    with (
        serving([PROGRAM, "--config-file", config], folder, admin, env={"DO_NOT_TRACK": "1"}),
        serving(echo, folder, handler),
    ):
        async with aiohttp.ClientSession(raise_for_status=True) as http:

            async def post(port, path, **content):
                async with http.post(f"http://{HOST}:{port}/{path}", **content) as response:
                    return await response.read()

            def ask(body):
                return post(ingress, "Echo/one/ask", data=body)

            deployment = {"uri": f"http://{HOST}:{handler}"}
            await _once_up(lambda: post(admin, "deployments", json=deployment))
            await _once_up(lambda: ask(b"hello"))
            yield ask


async def _once_up(call):
    """Restate listens before it has started."""
    async with asyncio.timeout(START_SECONDS):
        while True:
            with suppress(aiohttp.ClientError):
                return await call()
            await asyncio.sleep(0.05)

"""`turnwire up`: the server, as a child process, and a worker for each agent."""

import asyncio
import logging
import os
import shlex
import signal
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from turnwire import Client, Worker
from turnwire._wire.endpoint import DEFAULT_ADDRESS
from turnwire.bridges.accepted import Accepted, review
from turnwire.bridges.agent import AgentRefused
from turnwire.bridges.bridge import bridge, prepare_sessions
from turnwire.bridges.process import Process, ProcessLost
from turnwire.bridges.spawn import TURNWIRE
from turnwire.bridges.tidying import tidy
from turnwire.cli.project_server import config_files, find_server, reachable
from turnwire.cli.text import prose
from turnwire.gateway import require_a2a_extra
from turnwire.gateway.child import child_gateway, wants_gateway

_SERVER_STOP_SECONDS = 30


@dataclass(frozen=True, slots=True)
class _Server:
    address: str
    token: str | None = None
    data: Path | None = None
    process: Process | None = None


class _Console(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if record.exc_info and isinstance(error := record.exc_info[1], AgentRefused):
            text = f"{record.getMessage()}: {error}"  # It is no bug of ours to trace.
        else:
            text = super().format(record)
        # Indented, no line of an agent's can pass for a record of its own.
        return prose(text).replace("\n", "\n    ")


def run_up(path: Path, *, serve: bool, accept_changes: bool) -> None:
    accepted = review(path, accept_changes=accept_changes)
    console = logging.StreamHandler()
    console.setFormatter(_Console())
    logging.basicConfig(handlers=[console])
    logging.getLogger(__package__).setLevel(logging.INFO)
    try:
        asyncio.run(_until_signal(_up(accepted, serve=serve)))
    except ProcessLost as error:
        raise ChildProcessError(str(error)) from None


async def _until_signal(work: Coroutine[Any, Any, None]) -> None:
    task = asyncio.create_task(work)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    with suppress(asyncio.CancelledError):
        await task


async def _up(accepted: Accepted, *, serve: bool) -> None:
    path, agents = accepted.path, accepted.agents
    has_gateway = wants_gateway(path)
    async with AsyncExitStack() as stack:
        server = await stack.enter_async_context(_own_server(path)) if serve else _running_server()
        client = await stack.enter_async_context(Client(server.address, token=server.token))
        sessions, workers = [], []
        for name, config in agents.items():
            sessions += await prepare_sessions(client, name, config, widen=name in accepted.widened)
            if config.speaks == "a2a":
                require_a2a_extra(f"agents.{name}")
                from turnwire.bridges.a2a.hosting import remote_bridge

                hosting = remote_bridge(name, config, client, server.address, server.token)
            else:
                hosting = bridge(name, config, client, server.address, server.token, agents)
            workers.append(await stack.enter_async_context(hosting))
        greeting = _greeting(server, sessions, path)
        if has_gateway:
            gateway = child_gateway(path, server.address, server.token, server.data)
            url = await stack.enter_async_context(gateway)
            greeting += f"\nThe gateway is on {url}, and `turnwire console` opens the console."
        accepted.remember()
        if any(config.workspace == "branch" for config in agents.values()):
            for folder in {config.worktree for config in agents.values()}:
                await tidy(client, folder)
        serving = _serve(workers, greeting)
        await (server.process.guard(serving) if server.process else serving)


async def _serve(workers: list[Worker], greeting: str) -> None:
    tasks = [asyncio.create_task(worker.serve()) for worker in workers]
    try:
        await asyncio.gather(*(worker.wait_until_attached() for worker in workers))
        print(greeting, flush=True)
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        ended.pop().result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _running_server() -> _Server:
    address, data = find_server(None, None)
    address = address or os.environ.get("TURNWIRE_ADDRESS") or DEFAULT_ADDRESS
    if data is None or "TURNWIRE_TOKEN" in os.environ:
        return _Server(address)
    return _Server(address, (data / "operator.token").read_text(), data)


@asynccontextmanager
async def _own_server(path: Path) -> AsyncIterator[_Server]:
    command = [*TURNWIRE, "serve", f"--config={path}", "--json", "--log-level=warning"]
    process = await Process.start(
        "the server", command, grace_seconds=_SERVER_STOP_SECONDS, capture_stderr=False
    )
    try:
        ready = await process.receive() or {}
        if "address" not in ready:
            raise ProcessLost("the server did not start: see its error above")
        data = Path(ready["data"])
        token = data / "operator.token"
        address = reachable(ready["address"])
        yield _Server(address, token.read_text() if token.exists() else "", data, process)
    finally:
        await process.stop()


def _greeting(server: _Server, sessions: list[str], path: Path) -> str:
    lines = [f"turnwire is up on {server.address} with the sessions: {', '.join(sessions)}"]
    exports = []
    if server.address != DEFAULT_ADDRESS:
        exports.append(f"TURNWIRE_ADDRESS={shlex.quote(server.address)}")
    if server.data not in (None, platformdirs.user_data_path("turnwire")):
        exports.append(f"TURNWIRE_DATA={shlex.quote(str(server.data))}")
    if sessions:
        is_found = server.process and path.absolute() == next(config_files(), None)
        lines.append(f"In another terminal{', in this folder' if is_found else ''}:")
        if exports and not is_found:
            lines.append(f"  export {' '.join(exports)}")
        lines.append(f'  turnwire ask {sessions[0].removeprefix("default/")} "hello"')
    return prose("\n".join(lines))

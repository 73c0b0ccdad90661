"""The gateway as a child process of `turnwire up`."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from turnwire.bridges.process import Process, ProcessLost
from turnwire.bridges.spawn import TURNWIRE
from turnwire.gateway import is_installed, require_a2a_extra, require_extra
from turnwire.gateway.config import load_config

log = logging.getLogger(__name__)

_STOP_SECONDS = 10
_RESTART_SECONDS = 2


def wants_gateway(path: Path) -> bool:
    """Raises ValueError if the file's tables for it are wrong, or need the missing extra."""
    config = load_config(path)
    if config.a2a:
        require_a2a_extra(str(path))
    if config.needs_gateway:
        require_extra(str(path))
    return is_installed()


@asynccontextmanager
async def child_gateway(
    path: Path, address: str, token: str | None, data: Path | None
) -> AsyncIterator[str]:
    """Gives its URL. If it dies it is started again, since the agents need not stop for that."""
    settings = {"TURNWIRE_ADDRESS": address, "TURNWIRE_TOKEN": token, "TURNWIRE_DATA": data}
    env = os.environ | {name: str(value) for name, value in settings.items() if value is not None}
    for webhook in load_config(path).webhooks.values():
        os.environ.pop(webhook.secret_env, None)  # Agents inherit this process's environment.
    tables = _own_tables(path)
    process, url = await _start(path, env)

    async def keep_running() -> None:
        nonlocal process
        while True:
            try:
                await process.guard(asyncio.Event().wait())
            except ProcessLost as error:
                log.warning("%s: starting it again", error)
            await asyncio.sleep(_RESTART_SECONDS)
            if _own_tables(path) != tables:
                # An agent can edit the file, and only a start of `up` has a person accept that.
                log.warning("%s has changed, so the gateway stays down until `up` restarts", path)
                return
            with suppress(ProcessLost):
                process, _ = await _start(path, env)

    keeper = asyncio.create_task(keep_running())
    try:
        yield url
    finally:
        keeper.cancel()
        await asyncio.wait([keeper])
        await process.stop()


def _own_tables(path: Path) -> dict[str, object] | None:
    with suppress(ValueError):
        return load_config(path).model_dump(exclude={"server", "limits", "links", "agents"})
    return None


async def _start(path: Path, env: dict[str, str]) -> tuple[Process, str]:
    command = [*TURNWIRE, "gateway", f"--config={path}", "--any-port", "--json"]
    process = await Process.start(
        "the gateway", command, grace_seconds=_STOP_SECONDS, env=env, capture_stderr=False
    )
    try:
        ready = await process.receive() or {}
        if "url" not in ready:
            raise ProcessLost("the gateway did not start: see its error above")
    except BaseException:
        await process.stop()
        raise
    return process, ready["url"]

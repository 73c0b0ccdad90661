"""Shows on standard error how far a long command has come."""

import asyncio
import os
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from turnwire import Client, Progress, TurnwireError
from turnwire.cli.output import counted, duration, remark
from turnwire.cli.text import visible

INTERVAL_SECONDS = 1.0
_LOGGED_INTERVALS = 5
"""A terminal's line is redrawn, but a log keeps every line, so it gets fewer."""


@asynccontextmanager
async def showing_progress(
    client: Client, doing: str, session: str | None = None, project: str | None = None
) -> AsyncIterator[None]:
    """Surround a call that acts on a session, on a project, or with neither on all projects."""
    showing = asyncio.create_task(_show(client, doing, session, project))
    try:
        yield
    finally:
        showing.cancel()
        await asyncio.wait([showing])


async def _show(client: Client, doing: str, session: str | None, project: str | None) -> None:
    began, is_terminal, width = time.monotonic(), sys.stderr.isatty(), 0
    await asyncio.sleep(INTERVAL_SECONDS)
    try:
        while True:
            found = []
            # The command must go on even if its token or its server cannot list progress.
            with suppress(TurnwireError):
                found = await _under_way(client, session, project)
            done = f"{counted(sum(one.done for one in found), 'item')} in " if found else ""
            line = visible(f"{doing}: {done}{duration(time.monotonic() - began)} so far")
            if is_terminal:
                remark(f"\r{line:{width}}", end="")
                width = max(width, len(line))
            else:
                remark(line)
            await asyncio.sleep(INTERVAL_SECONDS * (1 if is_terminal else _LOGGED_INTERVALS))
    finally:
        if width:
            remark(f"\r{'':{width}}\r", end="")


async def _under_way(client: Client, session: str | None, project: str | None) -> list[Progress]:
    if not session:
        return await client.progress(project)
    project, _, name = session.rpartition("/")
    project = project or os.environ.get("TURNWIRE_PROJECT")
    project = project or (await client.server_info()).default_project
    return [one for one in await client.progress(project) if one.session == f"{project}/{name}"]

"""Several obedient agents, hosted in the test's own process, and a git repository for them."""

import asyncio
import json
import subprocess
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from tests.bridges.waiting import question
from turnwire.bridges.bridge import bridge, prepare_sessions
from turnwire.bridges.config import AgentConfig

OBEDIENT_AGENT = [sys.executable, "-S", str(Path(__file__).with_name("obedient_agent.py"))]


@asynccontextmanager
async def crew(server, folder, **tables):
    """Gives an operator's client."""
    team = {
        name: AgentConfig(**{"command": OBEDIENT_AGENT, "worktree": folder, **keys})
        for name, keys in tables.items()
    }
    async with server.client() as client, AsyncExitStack() as stack:
        for name, config in team.items():
            await prepare_sessions(client, name, config)
            hosting = bridge(name, config, client, server.address, server.token, team)
            await stack.enter_async_context(await stack.enter_async_context(hosting))
        yield client


def tool(name, /, **arguments):
    return f"tool {name} {json.dumps(arguments)}"


async def verdict(client, session, command):
    """What becomes of a command: `allowed`, `refused`, or `asked`, after which it is denied."""
    request = await client.request(session, f"? {command}")
    ended, asked = asyncio.create_task(client.wait(request)), asyncio.create_task(question(client))
    await asyncio.wait([ended, asked], return_when=asyncio.FIRST_COMPLETED)
    if asked.done():
        await client.answer(asked.result(), approve=False)
        await ended
        return "asked"
    asked.cancel()
    await asyncio.wait([asked])
    return "allowed" if ended.result().text.startswith("allowed") else "refused"


def git(folder, *words):
    command = ["git", "-C", folder, *words]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def new_repository(folder, **files):
    folder.mkdir(exist_ok=True)
    git(folder, "init", "-b", "main")
    git(folder, "config", "user.name", "Test")
    git(folder, "config", "user.email", "test@example.com")
    for name, text in files.items():
        (folder / name).write_text(text)
    git(folder, "add", ".")
    git(folder, "commit", "--allow-empty", "-m", "Begin")
    return folder

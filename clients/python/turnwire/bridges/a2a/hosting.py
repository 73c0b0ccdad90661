"""The worker for an [agents.NAME] table whose protocol is a2a."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from turnwire import Client, Turn, Worker
from turnwire.bridges.a2a.cancels import Cancels
from turnwire.bridges.a2a.exchange import Exchange
from turnwire.bridges.a2a.remote import Remote, Unreachable
from turnwire.bridges.agent import AgentRefused
from turnwire.bridges.config import AgentConfig


@asynccontextmanager
async def remote_bridge(
    name: str, config: AgentConfig, client: Client, address: str, token: str | None
) -> AsyncIterator[Worker]:
    worker = Worker(name, address, token=token, capacity=config.capacity, projects=[config.project])
    remote = Remote(name, config)
    cancels = Cancels(remote, client, config)

    @worker.on_turn
    async def run(turn: Turn) -> Any:
        if turn.message is None:
            return None  # A2A has only requests, so a timer or a report has nothing to send.
        cancels.watch(turn.message)
        try:
            return await Exchange(turn, turn.message, remote, config.start_seconds).run()
        except Unreachable as error:
            await turn.give_up(str(error))

    try:
        await cancels.resume()
        yield worker
    finally:
        await cancels.close()
        await remote.close()


async def problem_with(name: str, config: AgentConfig) -> str | None:
    """Reads the agent's card as a turn would, and sends it nothing."""
    try:
        remote = Remote(name, config)
        try:
            await remote.connect()
        finally:
            await remote.close()
    except (ValueError, Unreachable, AgentRefused) as error:
        return str(error)
    return None

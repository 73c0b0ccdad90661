"""Hosts one configured agent: a worker, and a process for each of its sessions that has work."""

import asyncio
import logging
import os
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from weakref import WeakValueDictionary

from turnwire import Client, Starting, Turn, TurnwireError, Worker
from turnwire.bridges.config import AgentConfig, session_names
from turnwire.bridges.session import HostedSession, Hosting

_log = logging.getLogger(__name__)


async def prepare_sessions(
    client: Client, name: str, config: AgentConfig, *, widen: bool = False
) -> list[str]:
    """Create the agent's sessions and apply its continuation policy. Return their addresses.

    Existing sessions lose what the table no longer gives, and gain the rest only with `widen`.
    """
    addresses = [f"{config.project}/{session}" for session in session_names(name, config)]
    for address in addresses:
        try:
            # The model stays out of the profile, so that editing the file changes it.
            await client.create_session(
                address,
                agent=name,
                permissions=config.permissions,
                ceiling=config.ceiling,
                worktree=str(config.worktree),
            )
        except TurnwireError as refusal:
            if refusal.reason != "SESSION_EXISTS":
                raise
            await _update_existing(client, address, name, config, widen=widen)
    if config.continuation is not None:
        # A project exists only once it has a session.
        project = config.project if addresses else None
        await client.set_continuation(config.continuation, project=project, agent=name)
    return addresses


@asynccontextmanager
async def bridge(
    name: str,
    config: AgentConfig,
    client: Client,
    address: str,
    token: str | None,
    team: Mapping[str, AgentConfig] | None = None,
) -> AsyncIterator[Worker]:
    """Give a worker that runs the agent, and stop every process of it afterwards."""
    worker = Worker(
        name,
        address,
        token=token,
        capacity=config.capacity,
        projects=[config.project],
        continues=True,
        steers=True,
    )
    # A session with a process is kept by its idle timer. One without is forgotten.
    sessions: WeakValueDictionary[str, HostedSession] = WeakValueDictionary()

    def hosted(session: str) -> HostedSession:
        return sessions.get(session) or sessions.setdefault(
            session, HostedSession(session, hosting)
        )

    @worker.on_start
    async def start(starting: Starting) -> None:
        session = hosted(starting.session)
        # Each delegation leaves an idle child behind, and an agent takes hundreds of megabytes.
        idle = [each for each in sessions.values() if each.idle_since and each is not session]
        idle.sort(key=lambda each: each.idle_since or 0)
        for oldest in idle[: -config.capacity]:
            oldest.retire()
        await session.start(starting)

    @worker.on_turn
    async def run(turn: Turn) -> None:
        await hosted(turn.session).run(turn)

    with tempfile.TemporaryDirectory(prefix="turnwire-") as scratch:
        hosting = Hosting(
            config, worker, client, _server_env(address), Path(scratch), team or {name: config}
        )
        try:
            yield worker
        finally:
            await asyncio.gather(*(session.close() for session in list(sessions.values())))


def _server_env(address: str) -> dict[str, str]:
    env = {"TURNWIRE_ADDRESS": address}
    if tls := os.environ.get("TURNWIRE_TLS"):
        env["TURNWIRE_TLS"] = tls
    for name in ("TURNWIRE_TLS_CA", "TURNWIRE_TLS_CERT", "TURNWIRE_TLS_KEY"):
        if path := os.environ.get(name):
            env[name] = str(Path(path).expanduser().absolute())  # Agents run in other folders.
    return env


async def _update_existing(
    client: Client, address: str, name: str, config: AgentConfig, *, widen: bool
) -> None:
    session = await client.session(address)
    replace = f"`turnwire session archive {address}`"
    if (session.agent, session.worktree) != (name, str(config.worktree)):
        raise ValueError(
            f"agents.{name}: the session {address} exists already, with the agent "
            f"{session.agent!r} in {session.worktree!r}. Give this agent another `project` or "
            f"other `sessions`, or start `turnwire serve` and run {replace}"
        )
    has = (set(session.permissions), set(session.ceiling))
    given = (set[str](config.permissions), set[str](config.children_ceiling))
    permissions, ceiling = given if widen else (has[0] & given[0], has[1] & given[1])
    if (permissions, ceiling) != has:
        try:
            await client.update_session(address, permissions=permissions, ceiling=ceiling)
        except TurnwireError as refusal:
            # The bridge goes by the file as well as the profile, so what is narrower still holds.
            _log.warning("%s keeps its profile: %s", address, refusal)
            return
        shown = (", ".join(sorted(kinds)) or "none" for kinds in (permissions, ceiling))
        _log.info("%s now has the permissions: %s; and the ceiling: %s", address, *shown)
    if missing := (given[0] - permissions) | (given[1] - ceiling):
        _log.warning(
            "%s has less than agents.%s gives, so it or its children go on asking for %s. "
            "To change that, restart with `turnwire up --accept-changes`",
            *(address, name, ", ".join(sorted(missing))),
        )

"""`turnwire doctor`: starts each agent as `up` would, short of sending it a prompt."""

import asyncio
import shlex
import textwrap
from dataclasses import dataclass
from pathlib import Path

from turnwire.bridges.agent import AgentRefused
from turnwire.bridges.config import AgentConfig, load_agents
from turnwire.bridges.process import ProcessLost
from turnwire.bridges.spawn import spawn
from turnwire.bridges.turn_host import TurnHost
from turnwire.cli.output import to_json, write
from turnwire.cli.text import prose


@dataclass(frozen=True, slots=True)
class Checkup:
    agent: str
    ok: bool
    model: str | None = None
    error: str | None = None


def run_doctor(path: Path, *, as_json: bool) -> bool:
    checkups = []
    for name, config in load_agents(path).items():
        checkups.append(checkup := asyncio.run(check(name, config)))
        if not as_json:
            write(prose(_describe(checkup)))
    healthy = all(checkup.ok for checkup in checkups)
    if as_json:
        write(to_json({"ok": healthy, "agents": checkups}))
    return healthy


async def check(name: str, config: AgentConfig) -> Checkup:
    # With no turn and an empty token, the agent can neither be admitted nor send mail.
    host = TurnHost(None, Path(), wants_turn=lambda: None, acted_unowned=lambda _: None)
    try:
        agent = await spawn(name, config, config.worktree, {"TURNWIRE_TOKEN": ""}, host)
    except ProcessLost as error:
        return Checkup(name, ok=False, error=str(error))
    try:
        await agent.restore("")
        await agent.configure(config.model, config.mode)
    except AgentRefused as error:
        return Checkup(name, ok=False, error=str(error))
    except ProcessLost as error:
        fix = (
            f"Run `{shlex.join(config.argv)}` yourself: it must stay running, and write nothing "
            f"but {'Pi RPC' if config.speaks == 'pi' else 'ACP'} messages to standard output."
        )
        return Checkup(name, ok=False, error=f"{error}\n{fix}")
    finally:
        await agent.process.stop()
    return Checkup(name, ok=True, model=agent.model or None)


def _describe(checkup: Checkup) -> str:
    if checkup.ok:
        return f"ok      {checkup.agent}" + (f", with {checkup.model}" if checkup.model else "")
    return f"FAILED  {checkup.agent}\n{textwrap.indent(checkup.error or '', ' ' * 8)}"

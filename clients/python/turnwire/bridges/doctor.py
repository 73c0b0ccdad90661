"""`turnwire doctor`: starts each agent as `up` would, short of sending it a prompt."""

import asyncio
import json
import shlex
import tempfile
import textwrap
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from turnwire.bridges.agent import Agent, AgentRefused
from turnwire.bridges.config import AgentConfig, load_agents
from turnwire.bridges.process import ProcessLost
from turnwire.bridges.spawn import TURNWIRE, spawn
from turnwire.bridges.turn_host import TurnHost
from turnwire.cli.output import to_json, write
from turnwire.cli.text import prose
from turnwire.gateway import require_a2a_extra

# How long an agent has to list the mail tools once it has started. One with no preset may well
# have no use for them.
_TOOLS_SECONDS = 20.0
_UNKNOWN_AGENTS_TOOLS_SECONDS = 3.0


@dataclass(frozen=True, slots=True)
class Checkup:
    agent: str
    ok: bool
    model: str | None = None
    error: str | None = None
    warnings: list[str] = field(default_factory=list)


def run_doctor(path: Path, *, as_json: bool) -> bool:
    checkups = []
    for name, config in load_agents(path).items():
        checkups.append(checkup := asyncio.run(check(name, config)))
        if not as_json:
            write(prose(_describe(checkup)))
    healthy = all(checkup.ok for checkup in checkups)
    if as_json:
        agents = [
            {"agent": c.agent, "ok": c.ok, "model": c.model, "error": c.error} for c in checkups
        ]
        warnings = {checkup.agent: checkup.warnings for checkup in checkups if checkup.warnings}
        write(to_json({"ok": healthy, "agents": agents, "warnings": warnings}))
    return healthy


async def check(name: str, config: AgentConfig) -> Checkup:
    if config.speaks == "a2a":
        require_a2a_extra(f"agents.{name}")
        from turnwire.bridges.a2a.hosting import problem_with

        problem = await problem_with(name, config)
        return Checkup(name, ok=problem is None, error=problem)
    # With no turn and no real token, the agent can neither be admitted nor send mail.
    host = TurnHost(None, Path(), wants_turn=lambda: None, acted_unowned=lambda _: None)
    with tempfile.NamedTemporaryFile(prefix="turnwire-") as heard:
        # The copy of what the agent says to the mail tools shows whether it has listed them.
        copy = shlex.join(["tee", "-a", heard.name])
        tools = ("/bin/sh", "-c", f"{copy} | {shlex.join([*TURNWIRE, 'mcp'])}")
        try:
            agent = await spawn(
                name, config, config.worktree, {"TURNWIRE_TOKEN": "none"}, host, tools
            )
        except ProcessLost as error:
            return Checkup(name, ok=False, error=str(error))
        try:
            return await _examine(name, config, agent, Path(heard.name))
        except AgentRefused as error:
            return Checkup(name, ok=False, error=str(error))
        except ProcessLost as error:
            fix = (
                f"Run `{shlex.join(config.argv)}` yourself: it must stay running, and write "
                f"{'Pi RPC' if config.speaks == 'pi' else 'ACP'} messages to standard output."
            )
            return Checkup(name, ok=False, error=f"{error}\n{fix}")
        finally:
            await agent.process.stop()


async def _examine(name: str, config: AgentConfig, agent: Agent, heard: Path) -> Checkup:
    await agent.restore("")
    await agent.configure(config.model, config.mode)
    await agent.check_sign_in()
    warnings = list(filter(None, [_why_it_may_not_ask(config, agent), *agent.warnings]))
    stock = None if config.command else config.known
    seconds = min(config.start_seconds, _TOOLS_SECONDS if stock else _UNKNOWN_AGENTS_TOOLS_SECONDS)
    if not await agent.process.guard(_lists_tools(heard, seconds)):
        problem = "has not taken up the mail tools"
        if stock:
            raise AgentRefused(f"{name} {problem}: {stock.tools_fix}")
        warnings.append(f"It {problem}, so it may be unable to send mail or delegate.")
    return Checkup(name, True, agent.model or None, warnings=warnings)


async def _lists_tools(heard: Path, seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while b"tools/list" not in heard.read_bytes():
                await asyncio.sleep(0.05)
            return True
    return False


def _why_it_may_not_ask(config: AgentConfig, agent: Agent) -> str:
    preset = config.known
    if config.speaks == "pi":
        return ""  # `restore` has found the gate.
    if preset is None:
        return "It has no preset, so it decides for itself what to ask approval for."
    if preset.mode and agent.mode not in (preset.mode, "plan"):
        mode = repr(agent.mode) if agent.mode else "that it has"
        return f"In the mode {mode} it may act without asking. The mode {preset.mode!r} asks."
    if "OPENCODE_PERMISSION" in preset.env:
        try:
            rules = json.loads(agent.launch.env["OPENCODE_PERMISSION"])
            unasked = [
                t for t in ("bash", "edit") if rules.get(t, rules.get("*")) not in ("ask", "deny")
            ]
        except (ValueError, AttributeError):
            unasked = ["bash", "edit"]
        if unasked:
            return (
                f"With this OPENCODE_PERMISSION it may use {' and '.join(unasked)} without asking."
            )
    return ""


def _describe(checkup: Checkup) -> str:
    if not checkup.ok:
        return f"FAILED  {checkup.agent}\n{textwrap.indent(checkup.error or '', ' ' * 8)}"
    headline = f"ok      {checkup.agent}" + (f", with {checkup.model}" if checkup.model else "")
    return "\n".join([headline, *(f"        {warning}" for warning in checkup.warnings)])

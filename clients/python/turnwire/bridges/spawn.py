"""Starts an agent's process, in an environment that holds its own credentials and no others."""

import json
import os
import shutil
import sys
import tempfile
from contextlib import AsyncExitStack
from itertools import takewhile
from pathlib import Path

from turnwire.bridges.acp_agent import AcpAgent
from turnwire.bridges.agent import Agent, Host, Launch
from turnwire.bridges.config import AgentConfig
from turnwire.bridges.pi_agent import GATE, PiAgent
from turnwire.bridges.process import Process, ProcessLost
from turnwire.bridges.rules import Rule

SHUTDOWN_SECONDS = 5
_QWEN_DEFAULTS = "QWEN_CODE_SYSTEM_DEFAULTS_PATH"
# With the least priority, so that it never softens a policy of the user's own.
_GEMINI_ASKS = """
[[rule]]
toolName = "run_shell_command"
commandRegex = '{}'
decision = "ask_user"
priority = 0
"""
# -P: a folder named `turnwire` in the worktree must not be imported instead of ours.
TURNWIRE = (sys.executable, "-P", "-m", "turnwire.cli")


async def spawn(
    name: str,
    config: AgentConfig,
    worktree: Path,
    credentials: dict[str, str],
    host: Host,
    tools_command: tuple[str, ...] = (*TURNWIRE, "mcp"),
) -> Agent:
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("TURNWIRE_")}
    # With a token of its own, `turnwire` in the agent's shell never falls back to the operator's.
    env = {**inherited, **(config.known.env if config.known else {}), **config.env, **credentials}
    program, *args = config.argv
    # A relative path must not depend on the worktree, which a parent session may choose.
    located = config.folder / os.path.expanduser(program) if "/" in program else program
    found = shutil.which(located, path=env.get("PATH"))
    if not found:
        fix = f"install it with `{config.known.install}`, or set" if config.known else "correct"
        raise ProcessLost(
            f"{name} cannot start: {program!r} was not found, or is not executable: "
            f"{fix} agents.{name}.command"
        )
    if not worktree.is_dir():
        raise ProcessLost(f"{name} cannot start: its worktree {str(worktree)!r} is not a folder")
    sign_in = f"sign in with `{config.known.sign_in if config.known else program}`"
    prefixes = list(map(_prefix, config.deny))
    launch = Launch(
        worktree,
        tools_command,
        credentials,
        config.start_seconds,
        sign_in,
        env,
        config.known,
        _asking_mode(config),
        is_stock=not config.command,
        must_ask=tuple(f"Bash({prefix} *)" if prefix else "Bash" for prefix in prefixes),
    )
    args += config.known.args if config.known else ()
    if config.speaks == "pi":
        args += ["--extension", str(GATE)]
        env["TURNWIRE_TOOLS_COMMAND"] = json.dumps(launch.tools_command)
        env["TURNWIRE_TOOLS_ENV"] = json.dumps(list(credentials))
    files = AsyncExitStack()
    if config.preset == "qwen" and launch.must_ask and _QWEN_DEFAULTS not in config.env:
        defaults = json.loads(Path(env[_QWEN_DEFAULTS]).read_text())
        defaults["permissions"]["ask"] = launch.must_ask
        env[_QWEN_DEFAULTS] = _temporary(files, "defaults.json", json.dumps(defaults))
    if config.preset == "gemini" and prefixes:
        policy = "".join(_GEMINI_ASKS.format(rf"{one}\b" if one else ".") for one in prefixes)
        args += ["--policy", _temporary(files, "ask.toml", policy)]
    process = await Process.start(
        name,
        [os.path.abspath(found), *args],
        grace_seconds=SHUTDOWN_SECONDS,
        cwd=worktree,
        env={**env, "PWD": str(worktree)},
    )
    process.at_exit(files.aclose)
    return (PiAgent if config.speaks == "pi" else AcpAgent)(process, launch, host)


def _asking_mode(config: AgentConfig) -> str:
    said = {*(word.partition("=")[0] for word in config.argv), *config.env}
    return config.known.mode if config.known and said.isdisjoint(config.known.mode_choices) else ""


def _temporary(files: AsyncExitStack, name: str, text: str) -> str:
    path = Path(files.enter_context(tempfile.TemporaryDirectory(prefix="turnwire-")), name)
    path.write_text(text)
    return str(path)


def _prefix(rule: str) -> str:
    """A rule acts only on a command that is asked about, and agents think some too safe to ask."""
    plain = takewhile(lambda word: word.text.replace("-", "").isalnum(), Rule.parse(rule).words)
    return " ".join(word.text for word in plain)

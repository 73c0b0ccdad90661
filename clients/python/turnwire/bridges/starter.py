"""Writes a first turnwire.toml."""

import asyncio
import shutil
from pathlib import Path

from turnwire.bridges.git import git_or_none
from turnwire.bridges.presets import PRESETS, Preset

_HEADER = """\
# `turnwire doctor` checks this file, and `turnwire up` runs it.
# A commented key shows an example or its default.

[server]
# listen = "127.0.0.1:7411"
# metrics = "127.0.0.1:7412"

# Each [agents.NAME] table is one agent. `up` creates a session of the same name, so that you can
# run: turnwire ask NAME "your request". Any table takes these keys:
#
#   model = "provider/model"   Default: the agent's own choice.
#   mode = "plan"              One of the agent's modes.
#   permissions = ["edit"]     Kinds of tool that need no approval, such as edit or execute.
#   allow = ["pytest *"]       Commands that need no approval. A last * stands for any words.
#   deny = ["git push *"]      Commands that are refused.
#   ceiling = ["execute"]      What its children may have. Their `allow` rules need execute here.
#   workspace = "branch"       As a child, it gets a git branch and worktree of its own.
#   worktree = "."             Where it works, relative to this file.
#   project = "default"        The project of its sessions.
#   sessions = ["one", "two"]  The sessions to create, each with its own conversation.
#   args = ["--flag"]          Added to its command.
#   env.NAME = "value"         Added to its environment.
#   capacity = 4               How many of its sessions work at once.
#   idle_seconds = 300         When an idle session's process is stopped.
#   start_seconds = 60         How long it may take to start.
#   continuation = false       Interrupted work waits for a release, instead of going on.
"""
_FOOTER = """
# Any other program that speaks the Agent Client Protocol:
# [agents.mine]
# command = ["my-agent", "--acp"]
"""


def write_starter(path: Path, *, replace: bool) -> str:
    """Write the file, and return what to tell the user."""
    found = [name for name, preset in PRESETS.items() if shutil.which(preset.command[0])]
    in_git = asyncio.run(git_or_none(path.parent, "rev-parse", "--is-inside-work-tree")) == "true"
    keys = 'workspace = "branch"\n' if in_git else ""
    tables = [_table(name, preset, keys, name in found) for name, preset in PRESETS.items()]
    try:
        with path.open("w" if replace else "x", encoding="utf-8") as file:
            file.write(_HEADER + "".join(tables) + _FOOTER)
    except FileExistsError:
        raise ValueError(f"{path} exists already: edit it, or pass --force to replace it") from None
    report = [
        f"Wrote {path} with {', '.join(found)}."
        if found
        else f"Wrote {path}, but found no agent on PATH. The file says how to install each."
    ]
    report += [
        f"{preset.title} needs its adapter: {preset.install}"
        for name, preset in PRESETS.items()
        if name not in found and preset.adapts and shutil.which(preset.adapts)
    ]
    if in_git:
        report.append("This is a git repository, so each child will work on a branch of its own.")
    if found:
        report.append(f'Next: turnwire doctor, turnwire up, then turnwire ask {found[0]} "hello".')
    return "\n".join(report)


def _table(name: str, preset: Preset, keys: str, found: bool) -> str:
    table = f'[agents.{name}]\npreset = "{name}"\n{keys}'
    if found:
        return f"\n{table}"
    commented = "".join(f"# {line}\n" for line in table.splitlines())
    return f"\n# {preset.title} was not found. Install it with: {preset.install}\n{commented}"

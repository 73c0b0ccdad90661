"""What `up` runs of turnwire.toml: an agent can edit that file, so a person accepts what is wider.

The accepted version is kept in the user's state folder. The data folder would not do, since the
file itself says where that is.
"""

import hashlib
import json
import os
import sys
import termios
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from turnwire.bridges.config import AgentConfig, agents_in
from turnwire.bridges.config_changes import Change, compare_agent, compare_others
from turnwire.cli.approver import at_terminal
from turnwire.cli.config_file import read_tables
from turnwire.cli.output import remark
from turnwire.cli.text import visible

_HOW_TO_ACCEPT = "run `turnwire up` at a terminal and say yes, or pass --accept-changes"


@dataclass(frozen=True, slots=True)
class Accepted:
    path: Path
    agents: dict[str, AgentConfig]
    # The file's other tables.
    others: dict[str, Any]
    # The agents whose existing sessions may gain what their tables give.
    widened: set[str] = field(default_factory=set)

    def remember(self) -> None:
        record = _record_path(self.path)
        agents = {name: config.model_dump(mode="json") for name, config in self.agents.items()}
        try:
            record.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = record.with_suffix(f".{os.getpid()}")
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
                json.dump({"file": str(self.path), "agents": agents, "others": self.others}, file)
            draft.replace(record)
        except OSError as error:
            remark(visible(f"warning: the next start cannot say what has changed: {error}"))


def review(path: Path, *, accept_changes: bool) -> Accepted:
    """Read the file, say what has changed, and leave out what is wider unless it is accepted."""
    tables = read_tables(path)
    agents = agents_in(tables, path)
    others = {name: table for name, table in tables.items() if name != "agents"}
    others = json.loads(json.dumps(others, default=str))
    whole = Accepted(path, agents, others, set(agents) if accept_changes else set())
    if (last := _last_accepted(path)) is None:
        return whole
    compared = {name: compare_agent(name, config, last.agents) for name, config in agents.items()}
    removed = [Change(f"agents.{name}", "removed") for name in last.agents if name not in agents]
    elsewhere = list(compare_others(last.others, others))
    changes = [*(c for each in compared.values() for c in each.changes), *removed, *elsewhere]
    if changes:
        remark(visible(f"{path} has changed since it was last accepted:"))
    for change in changes:
        remark(visible(f"  {'WIDER' if change.wider else '     '}  {change.key}: {change.text}"))
    if accept_changes or not any(change.wider for change in changes):
        return whole
    if _says_yes():
        wider = {name for name, each in compared.items() if any(c.wider for c in each.changes)}
        return Accepted(path, agents, others, wider)
    narrowed = {name: each.narrowed for name, each in compared.items() if each.narrowed}
    if not narrowed or any(change.wider for change in elsewhere):
        raise ValueError(f"{path} cannot be run without its wider changes: {_HOW_TO_ACCEPT}")
    remark(f"Going on without the wider changes. To apply them, {_HOW_TO_ACCEPT}.")
    return Accepted(path, narrowed, others)


def _last_accepted(path: Path) -> Accepted | None:
    try:
        record = json.loads(_record_path(path).read_text())
        agents = {
            name: AgentConfig.model_validate(table, context=path.parent)
            for name, table in record["agents"].items()
        }
        return Accepted(path, agents, dict(record["others"]))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return Accepted(path, {}, {})  # A damaged record vouches for nothing.


def _record_path(path: Path) -> Path:
    # Replacing the file with a link must not make it another file.
    name = hashlib.sha256(os.fsencode(path.parent.resolve() / path.name)).hexdigest()[:32]
    return platformdirs.user_state_path("turnwire") / "accepted" / f"{name}.json"


def _says_yes() -> bool:
    if not at_terminal():
        return False
    termios.tcflush(sys.stdin, termios.TCIFLUSH)  # Earlier keys are no answer to this.
    remark("Apply the wider changes? (y or n) ", end="")
    return sys.stdin.readline().strip().lower() in ("y", "yes")

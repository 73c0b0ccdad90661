"""Reads the [agents.NAME] tables of turnwire.toml. The server reads the others."""

import re
import shlex
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails

from turnwire.bridges.presets import PRESETS, Preset, Protocol
from turnwire.bridges.rules import Rule
from turnwire.cli.config_file import read_tables
from turnwire.cli.text import excerpt, visible
from turnwire.gateway.config import is_loopback, split_authority

REMOTE_KEYS = ("url", "token_env", "insecure")
# The Agent Client Protocol's kinds of tool.
Permission = Literal[
    "read", "search", "edit", "delete", "move", "execute", "fetch", "think", "switch_mode", "other"
]
_NAME_RULE = "a name is up to 128 letters, digits, '.', '_' and '-', and begins with no punctuation"
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$")]
Seconds = Annotated[float, Field(gt=0, le=7 * 86400)]


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("it holds a NUL character")
    return text


def _words(command: object) -> object:
    return shlex.split(command) if isinstance(command, str) else command


def _known_preset(name: str) -> str:
    if name.lower() not in PRESETS:
        raise ValueError(f"choose from {', '.join(PRESETS)}, or give a `command` instead")
    return name.lower()


def _beside_file(path: Path, info: ValidationInfo) -> Path:
    try:
        return Path(info.context or "", path.expanduser()).resolve()
    except RuntimeError:
        raise ValueError("its ~ names no home folder, or its links go in a circle") from None


def _rule(text: str) -> str:
    Rule.parse(text)
    return text.strip()


Rules = Annotated[tuple[Annotated[str, AfterValidator(_rule)], ...], Field(max_length=1000)]
Text = Annotated[str, AfterValidator(_without_nul)]
Words = Annotated[tuple[Text, ...], BeforeValidator(_words)]


class AgentConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    preset: Annotated[str, AfterValidator(_known_preset)] | None = None
    command: Words = ()
    args: Words = ()
    protocol: Protocol | None = None
    url: Annotated[str, Field(max_length=2048)] = ""
    token_env: Annotated[str, Field(max_length=128)] = ""
    insecure: bool = False
    model: Text = ""
    mode: Text = ""
    permissions: tuple[Permission, ...] = ()
    ceiling: tuple[Permission, ...] | None = None
    allow: Rules = ()
    deny: Rules = ()
    workspace: Literal["parent", "own", "branch"] = "parent"
    env: dict[Text, Text] = {}
    worktree: Annotated[Path, AfterValidator(_beside_file)] = Field(Path(), validate_default=True)
    project: Name = "default"
    sessions: tuple[Name, ...] | None = None
    capacity: int = Field(4, ge=1, le=1000)
    idle_seconds: Seconds = 300
    start_seconds: Seconds = 60
    continuation: bool | None = None
    _folder: Path

    @model_validator(mode="after")
    def _can_start(self, info: ValidationInfo) -> Self:
        if self.protocol == "a2a":
            self._check_remote()
        elif given := [key for key in REMOTE_KEYS if getattr(self, key)]:
            raise ValueError(f'`{given[0]}` goes with protocol = "a2a"')
        elif not (self.preset or self.command):
            raise ValueError(f"give a `command`, or a `preset`: {', '.join(PRESETS)}")
        if self.mode and self.speaks == "pi":
            raise ValueError("Pi has no modes: remove `mode`")
        if any(not name or "=" in name for name in self.env):
            raise ValueError("a name in `env` is empty or holds '='")
        self._folder = _beside_file(Path(), info)
        return self

    def _check_remote(self) -> None:
        for key in ("preset", "command", "args", "model", "mode", "env", "allow", "deny"):
            if getattr(self, key):
                raise ValueError(f"`{key}` has no hold on a remote agent: remove it")
        try:
            parts = urlsplit(self.url)
            host, _ = split_authority(parts.netloc)
            if parts.scheme not in ("http", "https") or not re.fullmatch(r"[^\s?#]+", self.url):
                raise ValueError
        except ValueError:
            raise ValueError("give a `url` like https://example.com/agent") from None
        if parts.scheme == "http" and not (is_loopback(host) or self.insecure):
            raise ValueError(f"{host} is not loopback: use https://, or set insecure = true")
        if not re.fullmatch(r"([A-Z_][A-Z0-9_]*)?", self.token_env):
            raise ValueError("`token_env` names an environment variable, in capitals")

    @property
    def folder(self) -> Path:
        """Where the config file is."""
        return self._folder

    @property
    def children_ceiling(self) -> tuple[Permission, ...]:
        return self.permissions if self.ceiling is None else self.ceiling

    @property
    def known(self) -> Preset | None:
        return PRESETS.get(self.preset or "")

    @property
    def speaks(self) -> Protocol:
        return self.protocol or (self.known.protocol if self.known else "acp")

    @property
    def argv(self) -> tuple[str, ...]:
        return (self.command or PRESETS[self.preset or ""].command) + self.args


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    agents: dict[Name, AgentConfig] = {}
    server: Any = None
    limits: Any = None
    links: Any = None
    gateway: Any = None
    webhooks: Any = None
    a2a: Any = None


def load_agents(path: Path) -> dict[str, AgentConfig]:
    """Raise ValueError, naming the file and each key at fault, unless the agents can be run."""
    return agents_in(read_tables(path), path)


def agents_in(tables: dict[str, Any], path: Path) -> dict[str, AgentConfig]:
    try:
        agents = _File.model_validate(tables, context=path.parent).agents
    except ValidationError as error:
        raise ValueError(f"{path}: " + "; ".join(map(_explain, error.errors()))) from None
    if not agents:
        raise ValueError(f"{path} names no agent: add an [agents.NAME] table")
    owners: dict[tuple[str, str], str] = {}
    for name, agent in agents.items():
        for session in session_names(name, agent):
            if (owner := owners.setdefault((agent.project, session), name)) != name:
                raise ValueError(f"{path}: agents.{name}.sessions: {session} is {owner}'s already")
    return agents


def session_names(name: str, agent: AgentConfig) -> tuple[str, ...]:
    return (name,) if agent.sessions is None else agent.sessions


def _explain(error: ErrorDetails) -> str:
    key = visible(".".join(str(part) for part in error["loc"] if part != "[key]"))
    if error["type"] == "extra_forbidden":
        known = _File.model_fields if len(error["loc"]) == 1 else AgentConfig.model_fields
        near = get_close_matches(str(error["loc"][-1]).lower(), known, n=2)
        hint = f"did you mean {' or '.join(near)}?" if near else f"the keys are {', '.join(known)}"
        return f"{key}: unknown key ({hint})"
    problem = {
        "string_pattern_mismatch": _NAME_RULE,
        "tuple_type": 'write a list, such as ["a", "b"]',
        "model_type": "write a table for each agent, such as [agents.NAME]",
        "dict_type": "write a table",
    }.get(error["type"], error["msg"].removeprefix("Value error, "))
    if isinstance(error["input"], dict) or "env" in error["loc"]:  # It may hold secrets.
        return f"{key}: {problem}"
    return f"{key} = {excerpt(repr(error['input']))}: {problem}"

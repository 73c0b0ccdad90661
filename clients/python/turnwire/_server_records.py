"""Frozen snapshots of a server, its tokens, its links and its cluster."""

from dataclasses import dataclass, field
from datetime import datetime

from turnwire._enums import Origin, Role


@dataclass(frozen=True, slots=True)
class Token:
    name: str
    origin: Origin
    projects: list[str]
    roles: list[Role]
    link: str | None
    created_at: datetime | None
    own: bool = False
    expires_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class ServerInfo:
    version: str
    store: str
    format_version: int
    settings: dict[str, float]
    projects: list[str]
    default_project: str
    workers: dict[str, int]
    features: list[str] = field(default_factory=list)
    token: Token | None = None
    """The caller's own. A turn has none."""


@dataclass(frozen=True, slots=True)
class IssuedToken:
    """The secret is shown this once."""

    token: Token
    secret: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Link:
    name: str
    address: str
    up: bool
    error: str | None
    outbox_depth: int
    oldest_age: float


@dataclass(frozen=True, slots=True)
class Progress:
    """A long command that has taken effect, and is still working through its items."""

    project: str
    command: str
    session: str | None
    by: str
    started_at: datetime | None
    done: int


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    address: str
    alive: bool
    projects: list[str]
    seen_at: datetime | None


@dataclass(frozen=True, slots=True)
class Cluster:
    nodes: list[Node]
    unowned: list[str]

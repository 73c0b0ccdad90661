"""Named tokens. Only their hashes are stored."""

import hashlib
import math
import secrets
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from turnwire_actors import DEFAULT_PROJECT, SERVER, Caller, seconds_of
from turnwire_api import v1 as pb

OPERATOR = pb.Token(
    name="operator", origin=pb.ORIGIN_HUMAN, roles=sorted(filter(None, SERVER.roles))
)
_OWNER_BYTES = 12
"""This much of its secret's hash marks what an own token owns."""


@dataclass(slots=True)
class StoredToken:
    key: str
    digest: bytes
    token: bytes
    """A serialised public `Token`."""


def new_secret() -> str:
    return f"tw_{secrets.token_urlsafe(32)}"


def digest_of(secret: str) -> bytes:
    # A secret is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).digest()


def caller_of(token: pb.Token, digest: bytes = b"") -> Caller:
    local = [project for project in token.projects if "@" not in project]
    return Caller(
        f"@{token.name}",
        token.origin,
        frozenset(token.roles),
        frozenset(token.projects) or None,
        local[0] if len(local) == 1 else DEFAULT_PROJECT,
        token.name,
        token.link,
        owner=digest[:_OWNER_BYTES].hex() if token.own else "",
    )


class Tokens:
    """The stored tokens. One that has expired stays among them until it is removed."""

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self.clock = clock
        self.stored: dict[str, StoredToken] = {}
        self.by_digest: dict[bytes, Caller] = {}
        self.by_name: dict[str, Caller] = {}
        self.created: dict[str, str] = {}
        """By name: tells a token from an earlier one of that name."""
        self.expiries: dict[str, float] = {}
        """By name, for those that expire."""
        self._operators: set[str] = set()
        """The keys of the nodes' operators, which share one name, and may share a secret."""

    def replace(self, stored: Iterable[StoredToken]) -> set[str]:
        """As `change`, given all the tokens that there are."""
        wanted = {record.key: record for record in stored}
        new = [record for key, record in wanted.items() if self.stored.get(key) != record]
        return self.change(new, self.stored.keys() - wanted.keys())

    def change(self, new: Collection[StoredToken], removed: Iterable[str]) -> set[str]:
        """Returns the names of the tokens whose secrets no longer work."""
        keys = {*removed, *(record.key for record in new)}
        old = dict(self._remove(key) for key in keys if key in self.stored)
        for record in (*(self.stored[key] for key in self._operators), *new):
            self._add(record)
        return {name for digest, name in old.items() if digest not in self.by_digest}

    def _add(self, record: StoredToken) -> None:
        token = pb.Token.FromString(record.token)
        self.stored[record.key] = record
        self.by_digest[record.digest] = self.by_name[token.name] = caller_of(token, record.digest)
        self.created[token.name] = f"{token.created_at.ToMicroseconds():x}"
        if token.HasField("expires_at"):
            self.expiries[token.name] = seconds_of(token.expires_at)
        if token.name == OPERATOR.name:
            self._operators.add(record.key)

    def _remove(self, key: str) -> tuple[bytes, str]:
        record = self.stored.pop(key)
        name = pb.Token.FromString(record.token).name
        self._operators.discard(key)
        self.by_digest.pop(record.digest, None)
        for by_name in (self.by_name, self.created, self.expiries):
            by_name.pop(name, None)
        return record.digest, name

    def described(self, caller: Caller) -> pb.Token | None:
        """The caller's token, unless it has just been revoked."""
        if caller.token == OPERATOR.name:
            return OPERATOR  # It is stored under the name of its node.
        stored = self.stored.get(caller.token)
        return pb.Token.FromString(stored.token) if stored else None

    def seconds_left(self, name: str) -> float:
        return self.expiries[name] - self.clock() if name in self.expiries else math.inf

    def has_expired(self, name: str) -> bool:
        return self.seconds_left(name) <= 0

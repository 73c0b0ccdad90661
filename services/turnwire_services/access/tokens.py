"""Named tokens. Only their hashes are stored."""

import hashlib
import math
import secrets
import time
from collections.abc import Callable, Iterable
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

    def replace(self, stored: Iterable[StoredToken]) -> None:
        self.stored = {record.key: record for record in stored}
        tokens = {one.digest: pb.Token.FromString(one.token) for one in self.stored.values()}
        self.by_digest = {digest: caller_of(token, digest) for digest, token in tokens.items()}
        self.created = {t.name: f"{t.created_at.ToMicroseconds():x}" for t in tokens.values()}
        self.by_name = {caller.token: caller for caller in self.by_digest.values()}
        self.expiries = {
            t.name: seconds_of(t.expires_at) for t in tokens.values() if t.HasField("expires_at")
        }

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

"""Who is calling an exposed agent, and which sessions and requests are theirs."""

import hashlib
import re
from dataclasses import dataclass
from typing import Self, TypeVar
from urllib.parse import quote, unquote

from a2a.utils.errors import InvalidParamsError
from google.protobuf.message import Message as Proto

from turnwire.gateway.config import A2aTable
from turnwire.gateway.refusals import Refused
from turnwire.gateway.upstream import Upstream
from turnwire_api import v1 as pb

R = TypeVar("R", bound=Proto)

CONTEXT_CHARS = 88
"""What is left of a session's name after its prefix."""
_THREAD_CHARS = 128


@dataclass(frozen=True, slots=True)
class Exposed:
    """One [a2a.NAME] table."""

    name: str
    table: A2aTable
    upstream: Upstream


@dataclass(frozen=True, slots=True, repr=False)
class Caller:
    exposed: Exposed
    authorization: str
    token: pb.Token
    project: str
    prefix: str
    """How the addresses of its contexts begin.

    It is made from the token's secret. So two callers who choose one context id get two sessions,
    and neither can find the other's by trying names.
    """

    @classmethod
    async def identify(cls, exposed: Exposed, authorization: str) -> Self:
        request = pb.GetServerRequest()
        server = await exposed.upstream.unary(request, pb.GetServerResponse, authorization)
        if pb.ROLE_READ not in server.token.roles:
            raise Refused("permission_denied", "A2A needs a token with the roles read and send")
        secret = authorization.rpartition(" ")[2]
        scope = hashlib.sha256(f"a2a {exposed.name} {secret}".encode()).hexdigest()[:16]
        project = exposed.table.project or server.default_project
        prefix = f"{project}/{exposed.name[:22]}-{scope}."
        return cls(exposed, authorization, server.token, project, prefix)

    @property
    def sender(self) -> str:
        return f"@{self.token.name}"

    @property
    def may_approve(self) -> bool:
        return pb.ROLE_APPROVE in self.token.roles

    async def call(self, request: Proto, response: type[R]) -> R:
        return await self.exposed.upstream.unary(request, response, self.authorization)

    def session_of(self, context_id: str) -> str:
        """A byte that a name cannot have is written as `_` and two hex digits."""
        name = re.sub(rb"[^A-Za-z0-9.-]", lambda byte: b"_%02X" % byte[0][0], context_id.encode())
        if len(name) > CONTEXT_CHARS:
            raise InvalidParamsError(
                f"contextId is over {CONTEXT_CHARS} characters, where each byte but a letter, "
                "a digit, '.' or '-' counts as three"
            )
        return self.prefix + name.decode()

    def context_of(self, session: str) -> str:
        return unquote(session.removeprefix(self.prefix).replace("_", "%"))

    def sent(self, request: pb.Message) -> bool:
        """Whether it sent this request over A2A, to this agent."""
        is_mine = request.sender == self.sender and request.to.startswith(self.prefix)
        return is_mine and Thread.of(request) is not None


@dataclass(frozen=True, slots=True)
class Thread:
    """What a request keeps of its A2A message, in its `task` field."""

    follows: str
    """The task that it follows up. Empty if it began one."""
    message_id: str

    @classmethod
    def of(cls, request: pb.Message) -> Self | None:
        match = re.fullmatch(r"a2a/([^/]*)/([^/]*)", request.task)
        return cls(unquote(match[1]), unquote(match[2]) or request.id) if match else None

    @property
    def key(self) -> str:
        """A message id that does not fit is left out, and the request's own id stands in."""
        start = f"a2a/{quote(self.follows, safe=':')}/"
        whole = start + quote(self.message_id, safe=":")
        return whole if len(whole) <= _THREAD_CHARS else start

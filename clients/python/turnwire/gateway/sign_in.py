"""Sign-in links, which give a browser a token without putting the token in a URL.

`turnwire console` creates a named token that expires, and leaves it here in exchange for a code.
The link carries the code in its fragment, which no server logs. The page gives the code back, once,
and gets the token. Codes are kept in memory alone, so a restart voids those that are unused.
"""

import asyncio
import hashlib
import json
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from turnwire.gateway.refusals import Refused, over_limit
from turnwire.gateway.upstream import Upstream
from turnwire_api import v1 as pb

LINK_SECONDS = 300.0
OPEN_LINKS = 1000
_SWEEP_SECONDS = 10.0


@dataclass(frozen=True, slots=True)
class _Link:
    secret: str
    token: pb.Token
    expires_at: float


class SignIn:
    def __init__(
        self, upstream: Upstream, url: str, clock: Callable[[], float] = time.time
    ) -> None:
        self._upstream = upstream
        self._url = url
        self._clock = clock
        self._links: dict[bytes, _Link] = {}

    def routes(self) -> list[Route]:
        return [
            Route("/v1/sign-in-links", self._on_create, methods=["POST"]),
            Route("/v1/sign-in", self._on_redeem, methods=["POST"]),
        ]

    async def create_link(self, authorization: str) -> str:
        """A link that becomes the caller's own token."""
        asked = pb.GetServerRequest()
        token = (await self._upstream.unary(asked, pb.GetServerResponse, authorization)).token
        if not token.HasField("expires_at"):
            text = "a page gets only a token that expires, and never the operator's"
            raise Refused("permission_denied", text)
        # One link for each token, so that no holder of one can use up the limit.
        self._links = {key: one for key, one in self._links.items() if one.token != token}
        if len(self._links) >= OPEN_LINKS:
            raise over_limit(f"{OPEN_LINKS} sign-in links are unused")
        code, secret = secrets.token_urlsafe(24), authorization.partition(" ")[2]
        self._links[_digest(code)] = _Link(secret, token, self._clock() + LINK_SECONDS)
        return f"{self._url}/#sign-in={code}"

    def redeem(self, code: str) -> dict[str, str]:
        link = self._links.get(_digest(code))
        if link is None or link.expires_at <= self._clock():
            text = "this link has been used or has expired: run `turnwire console` for another"
            raise Refused("unauthenticated", text)
        del self._links[_digest(code)]
        expires_at = link.token.expires_at.ToJsonString()
        return {"token": link.secret, "name": link.token.name, "expires_at": expires_at}

    async def forget_old_links(self) -> None:
        """Runs until cancelled, so that no secret stays in memory long after its link's end."""
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            now = self._clock()
            self._links = {key: one for key, one in self._links.items() if one.expires_at > now}

    async def _on_create(self, request: Request) -> Response:
        url = await self.create_link(request.headers.get("authorization", ""))
        return JSONResponse({"url": url})

    async def _on_redeem(self, request: Request) -> Response:
        code = None
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            code = json.loads(await request.body())["code"]
        if not isinstance(code, str):
            raise Refused("invalid_argument", 'the body must be {"code": "..."}')
        return JSONResponse(self.redeem(code))


def _digest(code: str) -> bytes:
    return hashlib.sha256(code.encode(errors="replace")).digest()

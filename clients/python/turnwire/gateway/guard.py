"""What every request passes first: its Host and Origin, the limits, and the response's headers.

Any page that the user has open can send requests to this port, and under `--no-auth` they need no
token. The Origin check stops those. A page can also point its own name at 127.0.0.1, which makes
its requests same-origin. The Host check stops those.
"""

import asyncio
import socket
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from turnwire.gateway.config import GatewayTable, ip_of, is_loopback, split_authority
from turnwire.gateway.refusals import Refused, over_limit

HEADER_BYTES = 16 << 10
BODY_SECONDS = 30.0
SMALL_BODY_BYTES = 64 << 10
LARGE_BODIES = 32
"""How many requests may have a larger body at once. They need no token to take memory."""

CONTENT_POLICY = "; ".join(
    [
        "default-src 'none'",
        *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "font", "connect")),
        "worker-src 'self'",
        "manifest-src 'self'",
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
        "require-trusted-types-for 'script'",
        "trusted-types turnwire",
    ]
)
_RESPONSE_HEADERS = {
    "content-security-policy": CONTENT_POLICY,
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
    "referrer-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


def check_source(table: GatewayTable, method: str, headers: Headers) -> None:
    """Refuses a request that is for another host, or that another site's page has sent."""
    for name in ("host", "origin", "authorization"):
        if len(headers.getlist(name)) > 1:
            raise Refused("invalid_argument", f"the request has more than one {name} header")
    authority = headers.get("host", "")
    if not _is_own_host(table, authority):
        raise Refused(
            "permission_denied",
            f"this gateway does not answer for the host {authority[:200]!a}: "
            "to reach it by that name, start it with --url",
        )
    own_origins = (f"{'https' if table.tls_cert else 'http'}://{authority.lower()}", table.url)
    is_foreign = "origin" in headers and headers["origin"] not in own_origins
    # A browser sends no Origin for an image or a script. It may follow a link from anywhere.
    is_link = method == "GET" and headers.get("sec-fetch-mode") == "navigate"
    is_embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link
    if is_foreign or is_embedded:
        raise Refused("permission_denied", "this gateway takes no request from another origin")


def _is_own_host(table: GatewayTable, authority: str) -> bool:
    """The port does not matter, so that a tunnel may have another."""
    try:
        host, _ = split_authority(authority)
    except ValueError:
        return False
    if is_loopback(host) or host in (table.host, table.url and urlsplit(table.url).hostname):
        return True
    listens_everywhere = (ip := ip_of(table.host)) is not None and ip.is_unspecified
    return listens_everywhere and (ip_of(host) is not None or host == socket.gethostname().lower())


class Guard:
    def __init__(self, app: ASGIApp, table: GatewayTable) -> None:
        self._app = app
        self._table = table
        self._open = 0
        self._large: set[Receive] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(raw=list(message.get("headers", ())))
                for name, value in _RESPONSE_HEADERS.items():
                    headers.setdefault(name, value)
                message = {**message, "headers": headers.raw}
            await send(message)

        self._open += 1
        try:
            try:
                self._check(scope)
                body = await self._read_body(receive)
            except Refused as refusal:
                await refusal.response(scope["path"])(scope, receive, send_guarded)
                return
            if body is not None:
                await self._app(scope, _replaying(body, receive), send_guarded)
        finally:
            self._open -= 1
            self._large.discard(receive)

    def _check(self, scope: Scope) -> None:
        headers, table = Headers(scope=scope), self._table
        size = sum(len(name) + len(value) for name, value in headers.raw)
        if size + len(scope["raw_path"]) + len(scope["query_string"]) > HEADER_BYTES:
            raise over_limit(f"the URL and headers are over {HEADER_BYTES} bytes", 431)
        try:
            b"\n".join(value for _, value in headers.raw).decode()
        except UnicodeDecodeError:
            raise Refused("invalid_argument", "a header is not UTF-8 text") from None
        check_source(table, scope["method"], headers)
        if self._open > table.open_requests:
            raise over_limit(f"the gateway's limit open_requests is {table.open_requests}")
        self._check_size(int(headers.get("content-length", 0)))

    def _check_size(self, size: int) -> None:
        if size > (most := self._table.request_bytes):
            raise over_limit(f"the request is over the gateway's limit request_bytes, {most}", 413)

    async def _read_body(self, receive: Receive) -> bytes | None:
        """None if the client has left."""
        body = bytearray()
        try:
            async with asyncio.timeout(BODY_SECONDS):
                while (message := await receive())["type"] == "http.request":
                    body += message.get("body", b"")
                    self._check_size(len(body))
                    if len(body) > SMALL_BODY_BYTES and receive not in self._large:
                        if len(self._large) >= LARGE_BODIES:
                            raise over_limit(f"{LARGE_BODIES} large requests are under way")
                        self._large.add(receive)
                    if not message.get("more_body"):
                        return bytes(body)
        except TimeoutError:
            text = f"the request's body did not arrive in {BODY_SECONDS:g} s"
            raise Refused("deadline_exceeded", text, status=408) from None
        return None


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay

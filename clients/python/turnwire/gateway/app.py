"""The gateway's routes. A new protocol adds its own in `build_app`, behind the same guard."""

from collections.abc import Sequence
from dataclasses import dataclass

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from turnwire.gateway.config import Config
from turnwire.gateway.connect import SERVED, ConnectApplication
from turnwire.gateway.console_files import console_routes
from turnwire.gateway.event_stream import event_stream_route
from turnwire.gateway.guard import Guard
from turnwire.gateway.refusals import Refused
from turnwire.gateway.registry import Location
from turnwire.gateway.sign_in import SignIn
from turnwire.gateway.upstream import Upstream


@dataclass(frozen=True, slots=True)
class Gateway:
    """What the routes of a running gateway share."""

    config: Config
    upstream: Upstream
    sign_in: SignIn
    address: str
    """The HOST:PORT that it listens on."""
    location: Location


def build_app(gateway: Gateway, a2a_routes: Sequence[BaseRoute] = ()) -> ASGIApp:
    table = gateway.config.gateway
    connect = ConnectApplication(gateway.upstream, table.request_bytes)
    routes: list[BaseRoute] = [
        Route("/turnwire.v1.{service}/{method}", _Calls(connect)),
        event_stream_route(gateway.upstream),
        *gateway.sign_in.routes(),
        *a2a_routes,
        *console_routes(),
    ]
    handlers = {Refused: _on_refusal, HTTPException: _on_refusal}
    app = Starlette(routes=routes, exception_handlers=handlers)
    app.router.redirect_slashes = False
    return Guard(app, table)


class _Calls:
    """Explains the mistakes to which Connect itself gives only a status."""

    def __init__(self, connect: ConnectApplication) -> None:
        self._connect = connect

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (method := SERVED.get(scope["path"])) is None:
            text = f"{scope['path'][:200]!a} is no unary or server-streaming method"
            raise Refused("unimplemented", text, status=404)
        prefix = "application/connect+" if method.server_streaming else "application/"
        given = Request(scope).headers.get("content-type", "").partition(";")[0].strip().lower()
        if scope["method"] == "POST" and given not in (f"{prefix}json", f"{prefix}proto"):
            text = f"{method.name} takes the content-type {prefix}json or {prefix}proto"
            raise Refused("invalid_argument", text, status=415)
        await self._connect(scope, receive, send)


def _on_refusal(request: Request, error: Exception) -> Response:
    path = request.scope["path"]
    if isinstance(error, HTTPException):
        code = "not_found" if error.status_code == 404 else "invalid_argument"
        response = Refused(code, error.detail.lower(), status=error.status_code).response(path)
        response.headers.update(error.headers or {})
        return response
    assert isinstance(error, Refused)
    return error.response(path)

"""Serves the console's bundle, which clients/console builds into `static/`."""

from pathlib import Path

from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from turnwire.gateway.refusals import A2A_PREFIX, Refused

BUNDLE = Path(__file__).with_name("static")
_NOT_VIEWS = ("/v1/", A2A_PREFIX, "/turnwire.v1.")


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["cache-control"] = "no-cache"  # An upgrade must show at once.
        return response


def console_routes(bundle: Path = BUNDLE) -> list[BaseRoute]:
    """They match every path, so they go last."""
    files = _Files(directory=bundle, check_dir=False)

    async def view(request: Request) -> Response:
        path = request.scope["path"]
        if path == "/favicon.ico":
            return await files.get_response("favicon.ico", request.scope)
        is_view = "text/html" in request.headers.get("accept", "")
        if path == "/" or (is_view and not path.startswith(_NOT_VIEWS)):
            return await files.get_response("index.html", request.scope)
        raise Refused("not_found", f"there is nothing at {path[:200]!a}")

    return [Mount("/static", GZipMiddleware(files)), Route("/{path:path}", view)]

"""JSON-RPC and REST: the SDK's routes, with a token checked first and HTTP's own statuses."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress

from a2a.server.context import ServerCallContext
from a2a.server.routes.common import ServerCallContextBuilder
from a2a.server.routes.jsonrpc_routes import create_jsonrpc_routes
from a2a.server.routes.rest_routes import create_rest_routes
from a2a.types.a2a_pb2 import TaskState
from a2a.utils.constants import A2A_JSON_MEDIA_TYPE, VERSION_HEADER
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from turnwire.gateway.a2a.caller import Caller, Exposed
from turnwire.gateway.a2a.handler import Call, Handler
from turnwire.gateway.refusals import REASON_HEADER, Refused

Endpoint = Callable[[Request], Awaitable[Response]]

_STATES = frozenset(TaskState.keys())
_SERVER_ERROR = -32000
"""JSON-RPC's code for an error that the server defines."""


def http_routes(exposed: Exposed, path: str) -> list[Route]:
    handler, contexts = Handler(exposed), _Contexts()
    calls = [
        route
        for url in (path, f"{path}/")
        for route in create_jsonrpc_routes(handler, url, contexts)
    ]
    rest = create_rest_routes(handler, contexts, path_prefix=path)
    return [
        Route(
            route.path,
            _admitting(exposed, route.endpoint, is_rpc=is_rpc),
            methods=list(route.methods or ()),
        )
        for is_rpc, routes in ((True, calls), (False, rest))
        for route in routes
        if isinstance(route, Route)  # The other is for tenants, and would take every path.
    ]


class _Contexts(ServerCallContextBuilder):
    def build(self, request: Request) -> ServerCallContext:
        call: Call = request.scope["a2a"]
        return ServerCallContext(state={"call": call, "headers": {VERSION_HEADER: call.version}})


def _admitting(exposed: Exposed, endpoint: Endpoint, *, is_rpc: bool) -> Endpoint:
    async def serve(request: Request) -> Response:
        version = request.headers.get(VERSION_HEADER) or request.query_params.get(VERSION_HEADER)
        call = request.scope["a2a"] = Call(request.headers.get("authorization", ""), version or "")
        body = await request.body()
        call.has_unknown_status = not _is_state(_status_filter(request, body))
        try:
            call.caller = await Caller.identify(exposed, call.authorization)
            response = await _unless_left(request, endpoint)
            if call.refusal:
                raise call.refusal
        except Refused as refusal:
            return _refusing(refusal, body if is_rpc else None)
        return response

    return serve


def _status_filter(request: Request, body: bytes) -> object:
    if b'"ListTasks"' in body:
        with suppress(ValueError, RecursionError, LookupError, TypeError):
            return json.loads(body)["params"]["status"]
    return request.query_params.get("status")


def _is_state(word: object) -> bool:
    return not (word and isinstance(word, str)) or word.isdigit() or word in _STATES


async def _unless_left(request: Request, endpoint: Endpoint) -> Response:
    """A send may wait for days, and must stop waiting when its caller leaves."""
    work, leaving = (
        asyncio.ensure_future(endpoint(request)),
        asyncio.ensure_future(request.receive()),
    )
    try:
        await asyncio.wait((work, leaving), return_when=asyncio.FIRST_COMPLETED)
        return work.result() if work.done() else Response(status_code=499)
    finally:
        work.cancel()
        leaving.cancel()


def _refusing(refusal: Refused, rpc_request: bytes | None) -> Response:
    headers = {REASON_HEADER: refusal.reason}
    if refusal.code == "unauthenticated":
        headers["www-authenticate"] = "Bearer"
    info = {
        "@type": "type.googleapis.com/google.rpc.ErrorInfo",
        "reason": refusal.reason,
        "domain": "turnwire",
    }
    if rpc_request is None:
        error = {"code": refusal.status, "status": refusal.code.upper(), "details": [info]}
        content = {"error": error | {"message": refusal.message}}
        return JSONResponse(content, refusal.status, headers, A2A_JSON_MEDIA_TYPE)
    id = None
    with suppress(ValueError, RecursionError, AttributeError):
        id = json.loads(rpc_request).get("id")
    answer = {
        "jsonrpc": "2.0",
        "id": id if type(id) in (str, int) else None,
        "error": {"code": _SERVER_ERROR, "message": refusal.message, "data": [info]},
    }
    return Response(json.dumps(answer), refusal.status, headers, "application/json")

"""JSON-RPC and REST: the SDK's routes, with a token checked first and HTTP's own statuses."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from a2a.server import jsonrpc_models
from a2a.server.context import ServerCallContext
from a2a.server.request_handlers.response_helpers import build_error_response
from a2a.server.routes.common import ServerCallContextBuilder
from a2a.server.routes.jsonrpc_routes import create_jsonrpc_routes
from a2a.server.routes.rest_routes import create_rest_routes
from a2a.types.a2a_pb2 import TaskState
from a2a.utils import errors
from a2a.utils.constants import A2A_JSON_MEDIA_TYPE, VERSION_HEADER
from a2a.utils.error_handlers import build_rest_error_payload
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from turnwire.gateway.a2a.caller import Caller, Exposed
from turnwire.gateway.a2a.handler import Call, Handler
from turnwire.gateway.refusals import Refused, is_json_rpc

Endpoint = Callable[[Request], Awaitable[Response]]

_STATES = frozenset(TaskState.keys())
_JSON = "application/json"


def http_routes(exposed: Exposed, path: str) -> list[Route]:
    handler, contexts = Handler(exposed), _Contexts()
    routes = [
        *create_jsonrpc_routes(handler, path, contexts),
        *create_jsonrpc_routes(handler, f"{path}/", contexts),
        *create_rest_routes(handler, contexts, path_prefix=path),
    ]
    return [
        Route(route.path, _admitting(exposed, route.endpoint), methods=list(route.methods or ()))
        for route in routes
        if isinstance(route, Route)  # The other is for tenants, and would take every path.
    ]


class _Contexts(ServerCallContextBuilder):
    def build(self, request: Request) -> ServerCallContext:
        call: Call = request.scope["a2a"]
        return ServerCallContext(state={"call": call, "headers": {VERSION_HEADER: call.version}})


def _admitting(exposed: Exposed, endpoint: Endpoint) -> Endpoint:
    async def serve(request: Request) -> Response:
        version = request.headers.get(VERSION_HEADER) or request.query_params.get(VERSION_HEADER)
        call = request.scope["a2a"] = Call(request.headers.get("authorization", ""), version or "")
        path, is_rpc = request.scope["path"], is_json_rpc(request.scope["path"])
        body, mistake = _read(await request.body(), request, is_rpc=is_rpc)
        id = body.get("id") if type(body.get("id")) in (str, int) else None
        params = body.get("params") if is_rpc else dict(request.query_params)
        call.has_unknown_status = isinstance(params, dict) and not _is_state(params.get("status"))
        try:
            call.caller = await Caller.identify(exposed, call.authorization)
            if mistake is None:
                response = await _unless_left(request, endpoint)
            elif not is_rpc:
                response = JSONResponse(build_rest_error_payload(mistake), 400)
            elif isinstance(mistake, errors.JSONParseError):  # The SDK cannot render this one.
                unread = jsonrpc_models.JSONParseError(message=mistake.message)
                response = JSONResponse(build_error_response(None, unread))
            else:
                response = JSONResponse(build_error_response(id, mistake))
            if call.refusal:
                raise call.refusal
        except Refused as refusal:
            response = refusal.response(path, id)
        if not is_rpc and isinstance(response, JSONResponse):
            response.headers["content-type"] = _rest_media_type(request)
        return response

    return serve


def _read(
    body: bytes, request: Request, *, is_rpc: bool
) -> tuple[dict[str, Any], errors.A2AError | None]:
    """Its object, and any mistake that the SDK would take for a fault of its own, or misname."""
    value: object = {}
    mistake: errors.A2AError | None = None
    unreadable = errors.JSONParseError if is_rpc else errors.InvalidRequestError
    try:
        if is_rpc or body.strip():
            value = json.loads(body)
        with suppress(RecursionError):
            json.dumps(value, ensure_ascii=False).encode()
    except UnicodeError:
        value, mistake = {}, unreadable("the body has text that is not Unicode")
    except (ValueError, RecursionError) as error:
        mistake = unreadable(f"the body cannot be read as JSON: {error}")
    kind = request.headers.get("content-type", _JSON).partition(";")[0].strip().lower()
    if is_rpc and kind not in (_JSON, A2A_JSON_MEDIA_TYPE):
        mistake = errors.ContentTypeNotSupportedError(f"JSON-RPC takes the content-type {_JSON}")
    if isinstance(value, dict):
        return value, mistake
    return {}, mistake or errors.InvalidRequestError("the body must be one JSON object")


def _rest_media_type(request: Request) -> str:
    """A2A 1.0.0 demands plain JSON's, and 1.0.1 prefers its own. Both call themselves 1.0."""
    named = " ".join(request.headers.get(name, "") for name in ("accept", "content-type"))
    return A2A_JSON_MEDIA_TYPE if A2A_JSON_MEDIA_TYPE in named.lower() else _JSON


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

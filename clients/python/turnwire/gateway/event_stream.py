"""One request's entries as server-sent events, which plain `curl` can read."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from turnwire.gateway.json_form import to_json
from turnwire.gateway.refusals import Refused
from turnwire.gateway.upstream import Upstream
from turnwire_api import v1 as pb

OUTAGE_SECONDS = 30.0
"""How long a stream that has begun waits for the server to come back."""
_PAUSE_SECONDS = 0.25
_HEARTBEAT = ":\n\n"

Pages = AsyncGenerator[pb.StreamReplyResponse]


def event_stream_route(upstream: Upstream) -> Route:
    async def stream(request: Request) -> Response:
        pages = _pages(upstream, _asked(request), request.headers.get("authorization", ""))
        first = await anext(pages)  # A refusal must come before the status line.
        if first.done and not first.entries:
            await pages.aclose()
            return Response(status_code=204)  # This tells an EventSource not to reconnect.
        return _EventStream(first, pages)

    return Route("/v1/messages/{id}/stream", stream)


def _asked(request: Request) -> pb.StreamReplyRequest:
    query = request.query_params
    if unknown := query.keys() - {"after", "tree"}:
        raise Refused("invalid_argument", f"{min(unknown)[:64]!a} is not `after` or `tree`")
    if query.get("tree", "false") not in ("true", "false"):
        raise Refused("invalid_argument", "tree must be true or false")
    return pb.StreamReplyRequest(
        message_id=request.path_params["id"],
        after=request.headers.get("last-event-id") or query.get("after", ""),
        tree=query.get("tree") == "true",
    )


async def _pages(upstream: Upstream, asked: pb.StreamReplyRequest, authorization: str) -> Pages:
    """Goes on from the last position when the server restarts, and ends only with `done`."""
    has_begun, lost_at = False, None
    while True:
        try:
            responses = upstream.stream(asked, pb.StreamReplyResponse, authorization)
            async with aclosing(responses):
                async for page in responses:
                    has_begun, lost_at = True, None
                    if page.entries:
                        asked.after = page.entries[-1].position
                    yield page
                    if page.done:
                        return
            raise Refused("unavailable", "the server ended the stream")
        except Refused as refusal:
            lost_at = lost_at or time.monotonic()
            is_over = upstream.closed or time.monotonic() - lost_at > OUTAGE_SECONDS
            if refusal.code != "unavailable" or not has_begun or is_over:
                raise
        yield pb.StreamReplyResponse()
        await asyncio.sleep(_PAUSE_SECONDS)


class _EventStream(StreamingResponse):
    def __init__(self, first: pb.StreamReplyResponse, rest: Pages) -> None:
        self._rest = rest
        headers = {"x-accel-buffering": "no"}
        super().__init__(_events(first, rest), media_type="text/event-stream", headers=headers)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with aclosing(self._rest):
            await super().__call__(scope, receive, send)


async def _events(first: pb.StreamReplyResponse, rest: Pages) -> AsyncGenerator[str]:
    yield _render(first)
    try:
        async for page in rest:
            yield _render(page)
    except Refused as refusal:
        error = refusal.as_json() | {"reason": refusal.reason}
        yield f"event: error\ndata: {json.dumps(error)}\n\n"


def _render(page: pb.StreamReplyResponse) -> str:
    events = (
        f"id: {entry.position}\nevent: {_kind(entry)}\ndata: {to_json(entry)}\n\n"
        for entry in page.entries
    )
    return "".join(events) or _HEARTBEAT


def _kind(entry: pb.Entry) -> str:
    if entry.kind not in pb.EntryKind.values():
        return "unknown"  # The server is newer than the gateway.
    return pb.EntryKind.Name(entry.kind).removeprefix("ENTRY_KIND_").lower()

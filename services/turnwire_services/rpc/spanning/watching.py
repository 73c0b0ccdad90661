"""Watch: a snapshot, then the project's event log, read at the watcher's own pace."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from itertools import islice

from turnwire_actors import PAGE_BYTES, Caller, Refusal, Transition, in_tree, set_time
from turnwire_api import v1 as pb
from turnwire_services.engine.engine import Engine
from turnwire_services.node import Node
from turnwire_services.rpc.routes import ROUTES

EVENTS_PER_FRAME = 512
_KNOWN_SESSIONS = 10_000
_FOUNDING_POLL_SECONDS = 0.1


async def watch(
    node: Node, caller: Caller, request: pb.WatchRequest
) -> AsyncGenerator[pb.WatchResponse, None]:
    router = node.router
    project = router.locate(ROUTES["Watch"], caller, request)
    snapshot: pb.Event = await router.call("Watch", caller, request)
    tree = _Tree(router.engine, project, snapshot.session)
    if request.HasField("after"):
        cursor = request.after
        yield pb.WatchResponse()
    else:
        cursor = snapshot.sequence
        yield pb.WatchResponse(events=[snapshot])

    # A project can be watched before its first session is created.
    while not ((hosted := router.engine.hosted.get(project)) and (log := hosted.log)):
        request.after = cursor
        if elsewhere := router.watch_elsewhere(project, caller, request):
            async with aclosing(elsewhere):
                async for response in elsewhere:
                    yield response
        await asyncio.sleep(_FOUNDING_POLL_SECONDS)
        await router.call("Watch", caller, request)  # It finds the owner, which can change.

    while not log.closed:
        if not log.floor <= cursor <= log.sequence:
            snapshot = await router.call("Watch", caller, request)
            snapshot.snapshot.gap, cursor = True, snapshot.sequence
            yield pb.WatchResponse(events=[snapshot])
        await log.wait(cursor)
        if cursor < log.floor:
            continue
        entries = list(islice(log.after(cursor), EVENTS_PER_FRAME))
        await tree.learn([event for _, _, event in entries])
        response, room = pb.WatchResponse(), PAGE_BYTES
        for cursor, at, event in entries:
            if tree.includes(_sessions_of(event)):
                room -= _add(response, project, cursor, at, event)
                if room < 0:
                    break
        if response.events:
            yield response
        else:
            await asyncio.sleep(0)
    raise Refusal(pb.REASON_UNAVAILABLE, f"the project {project} has moved")


def _sessions_of(event: Transition | pb.Event) -> tuple[str, ...]:
    return event[2:4] if isinstance(event, tuple) else (event.session,)


def _add(
    response: pb.WatchResponse, project: str, sequence: int, at: float, event: Transition | pb.Event
) -> int:
    out, size = response.events.add(), 512
    if isinstance(event, tuple):
        shown = out.message
        number, shown.kind, shown.sender, shown.to, shown.state, shown.outcome = event
        shown.id, out.session = f"{project}:m{number}", shown.to
    else:
        out.CopyFrom(event)
        size = event.ByteSize()
    out.sequence = sequence
    set_time(out.at, at)
    return size


class _Tree:
    """Which sessions are the watched one or its descendants. With no root, all are."""

    def __init__(self, engine: Engine, project: str, root: str) -> None:
        self._engine, self._project, self._root = engine, project, root
        self._known: dict[str, bool] = {}

    def includes(self, names: tuple[str, ...]) -> bool:
        return not self._root or any(self._known[name] for name in names)

    async def learn(self, events: list[Transition | pb.Event]) -> None:
        if not self._root:
            return
        if len(self._known) > _KNOWN_SESSIONS:
            self._known.clear()
        for event in events:
            if isinstance(event, pb.Event) and event.HasField("changed"):
                self._known.pop(event.session, None)  # It may be new, under another parent.
        if new := {n for event in events for n in _sessions_of(event) if n not in self._known}:
            async with self._engine.lock:
                self._known |= self._engine.view(self._project, in_tree, self._root, new)

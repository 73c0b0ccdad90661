"""Watch: a snapshot, then the project's event log, read at the watcher's own pace."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import ExitStack, aclosing, suppress
from functools import partial

from turnwire_actors import PAGE_BYTES, Caller, resolve
from turnwire_api import v1 as pb
from turnwire_services.engine.audience import audience_of
from turnwire_services.engine.engine import Engine
from turnwire_services.engine.event_router import EventRouter
from turnwire_services.node import Node
from turnwire_services.rpc.routes import ROUTES

_OWNERSHIP_SECONDS = 1.0


def events_of(engine: Engine, project: str) -> EventRouter | None:
    """None if the project does not exist yet, or is another node's."""
    hosted = engine.hosted.get(project)
    if hosted and hosted.log and not hosted.events:
        read, pacer = partial(engine.read, project), audience_of(engine.stats).pacer
        hosted.events = EventRouter(project, hosted.log, read, pacer)
    return hosted.events if hosted else None


async def watch(
    node: Node, caller: Caller, request: pb.WatchRequest
) -> AsyncGenerator[pb.WatchResponse, None]:
    router, engine = node.router, node.router.engine
    project = router.locate(ROUTES["Watch"], caller, request)
    root = resolve(request.session, project).full if request.session else ""
    with ExitStack() as stack:
        # It subscribes first, so that no flood during the snapshot can cost it its place.
        events = events_of(engine, project)
        subscription = stack.enter_context(events.subscribe(root)) if events else None
        snapshot: pb.Event = await router.call("Watch", caller, request)
        if request.HasField("after"):
            yield pb.WatchResponse()
        else:
            request.after = snapshot.sequence
            yield pb.WatchResponse(events=[snapshot])
        del snapshot  # A watch may stay open for days.

        # A project can be watched before its first session is created.
        while not (events := events or events_of(engine, project)):
            if elsewhere := router.watch_elsewhere(project, caller, request):
                async with aclosing(elsewhere):
                    async for response in elsewhere:
                        yield response
            if not await _is_founded_here(engine, project):
                await router.call("Watch", caller, request)  # It finds the new owner.

        subscription = subscription or stack.enter_context(events.subscribe(root))
        subscription.cursor = request.after
        while True:
            if sequences := await subscription.next():
                response = events.render(sequences, PAGE_BYTES)
            else:
                response = pb.WatchResponse(events=[await router.call("Watch", caller, request)])
                response.events[0].snapshot.gap = True
            subscription.cursor = response.events[-1].sequence
            yield response
            del response


async def _is_founded_here(engine: Engine, project: str) -> bool:
    """Waits for the project to be founded, or for this node to stop being the one to found it.

    A node of a cluster gives up a name that stays unused, and no batch says so. So there, and only
    there, the watcher also looks at the node's own list of leases now and then.
    """
    seconds = None if engine.store.name == "sqlite" else _OWNERSHIP_SECONDS
    while not events_of(engine, project):
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await audience_of(engine.stats).next_batch(project)
        if engine.refusal_of(project):
            return False
    return True

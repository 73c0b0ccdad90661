"""Watch: a snapshot, then the project's event log, read at the watcher's own pace."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from contextlib import ExitStack, aclosing, nullcontext, suppress
from functools import partial

from turnwire_actors import PAGE_BYTES, Caller, Refusal, arguments, invalid, resolve
from turnwire_api import v1 as pb
from turnwire_services.engine.audience import audience_of
from turnwire_services.engine.engine import Engine
from turnwire_services.engine.event_router import EventRouter
from turnwire_services.engine.pacer import paced
from turnwire_services.node import Node
from turnwire_services.rpc.routes import ROUTES
from turnwire_services.rpc.spanning.listings import UNREACHABLE

HEARTBEAT_SECONDS = 15.0
_OWNERSHIP_SECONDS = 1.0
_LISTING_PAUSE_SECONDS = 0.05
_RESPONSES_IN_HAND = 8
"""What a watch of all keeps ready of this node's projects, however slowly its client reads."""


def events_of(engine: Engine, project: str) -> EventRouter | None:
    """None if the project does not exist yet, or is another node's."""
    hosted = engine.hosted.get(project)
    if hosted and hosted.log and not hosted.events:
        hosted.events = EventRouter(project, hosted.log, partial(engine.read, project))
    return hosted.events if hosted else None


def watch(
    node: Node, caller: Caller, request: pb.WatchRequest
) -> AsyncGenerator[pb.WatchResponse, None]:
    if request.all:
        if request.project or request.session or request.HasField("after"):
            raise invalid("all", "cannot be given beside project, session or after")
        arguments.check_ids(request.after_by_project, "after_by_project")
        return _WatchOfAll(node, caller, request.after_by_project).responses()
    if request.after_by_project:
        raise invalid("after_by_project", "is for a watch of all")
    return _watch_project(node, caller, request)


async def _watch_project(
    node: Node, caller: Caller, request: pb.WatchRequest, slots: asyncio.Semaphore | None = None
) -> AsyncGenerator[pb.WatchResponse, None]:
    """It holds one of the `slots` from making a response until that has been taken."""
    router, engine, slot = node.router, node.router.engine, slots or nullcontext()
    project = router.locate(ROUTES["Watch"], caller, request)
    root = resolve(request.session, project).full if request.session else ""
    with ExitStack() as stack:
        # It subscribes first, so that no flood during the snapshot can cost it its place.
        events = events_of(engine, project)
        subscription = stack.enter_context(events.subscribe(root)) if events else None
        async with slot:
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
            if slots:
                await subscription.next()  # A quiet project must not hold a slot.
            async with slot:
                if sequences := await subscription.next():
                    response = events.render(sequences, PAGE_BYTES)
                else:
                    response = pb.WatchResponse(
                        events=[await router.call("Watch", caller, request)]
                    )
                    response.events[0].snapshot.gap = True
                subscription.cursor = response.events[-1].sequence
                yield response
                del response


class _WatchOfAll:
    """One task watches each project, and outlasts that project's moves."""

    def __init__(self, node: Node, caller: Caller, cursors: Mapping[str, int]) -> None:
        self._node, self._caller, self._cursors = node, caller, dict(cursors)
        self._tasks: dict[str, asyncio.Task[None]] = {}
        """By project. The task that looks for projects is under ""."""
        self._ready: asyncio.Queue[pb.WatchResponse | Exception] = asyncio.Queue(1)
        self._slots = asyncio.Semaphore(_RESPONSES_IN_HAND)
        self._stranger = asyncio.Event()

    async def responses(self) -> AsyncGenerator[pb.WatchResponse, None]:
        listeners = audience_of(self._node.router.engine.stats).listeners
        listeners.append(self._hear)
        self._start("", self._find_projects)
        try:
            yield pb.WatchResponse()
            while True:
                yield await self._next()
        finally:
            listeners.remove(self._hear)
            for task in self._tasks.values():
                task.cancel()

    async def _next(self) -> pb.WatchResponse:
        try:
            async with asyncio.timeout(HEARTBEAT_SECONDS):
                found = await self._ready.get()
        except TimeoutError:
            return pb.WatchResponse()
        if isinstance(found, Exception):
            raise found
        return found

    def _start(self, project: str, work: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            try:
                await work()
            except Exception as error:
                await self._ready.put(error)

        self._tasks[project] = asyncio.create_task(run())

    def _hear(self, project: str, *_: object) -> None:
        if project not in self._tasks and self._caller.covers(project):
            self._stranger.set()

    async def _find_projects(self) -> None:
        """No batch here tells of a project that another node founds, so a cluster also polls."""
        router = self._node.router
        seconds = None if router.engine.store.name == "sqlite" else _OWNERSHIP_SECONDS
        while True:
            self._stranger.clear()
            async for project in paced(await router.projects(self._caller)):
                if project not in self._tasks:
                    self._start(project, partial(self._follow, project))
            await asyncio.sleep(_LISTING_PAUSE_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self._stranger.wait()

    async def _follow(self, project: str) -> None:
        while True:
            request = pb.WatchRequest(project=project, after=self._cursors.get(project))
            responses = _watch_project(self._node, self._caller, request, self._slots)
            try:
                async with aclosing(responses):
                    async for response in responses:
                        await self._pass_on(project, response)
                        del response
            except Refusal as refusal:
                if refusal.reason not in UNREACHABLE or self._node.router.stopping:
                    raise
            await asyncio.sleep(_OWNERSHIP_SECONDS)

    async def _pass_on(self, project: str, response: pb.WatchResponse) -> None:
        if response.events:
            for event in response.events:
                event.project = project
            self._cursors[project] = response.events[-1].sequence
            await self._ready.put(response)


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

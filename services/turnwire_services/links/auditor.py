"""Ends requests that a linked server took and will never answer, because one end was restored.

While requests are open over a link, its server is asked once a second for its boot id. An id that
is new means a restart, which may have been a restore, and calls for an *audit*: the open requests
are looked up at the far end, a page at a time. This server's own restart calls for one too, since
it forgets the boot ids that it has seen. With no request open, nothing runs.

Release 0.1.0 has no boot id. It is audited without end, at a page a second, and at full speed after
its link has been down.
"""

import asyncio
import logging
import secrets
from functools import partial

from turnwire_actors import Audit, Refusal, audits, end_lost_requests
from turnwire_api import v1 as pb
from turnwire_services.engine.engine import Engine
from turnwire_services.engine.pacer import paced
from turnwire_services.errors import StoreError
from turnwire_services.links.peers import Peers

log = logging.getLogger(__name__)

INTERVAL_SECONDS = 1.0
_BOOT_ID_SECONDS = 2.0


class Auditor:
    def __init__(self, engine: Engine, peers: Peers) -> None:
        self._engine = engine
        self._peers = peers
        self._routes: dict[str, dict[tuple[str, str], Audit]] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}

    def watch(self, project: str, destination: str) -> None:
        """The project has parcels for the destination, or has been loaded with requests there."""
        link = destination.partition("@")[2]
        if link not in self._peers.links:
            return
        routes = self._routes.setdefault(link, {})
        if (project, destination) not in routes:
            routes[project, destination] = Audit(project, destination)
        routes[project, destination].has_news = True
        if link not in self._tasks:
            self._tasks[link] = asyncio.create_task(self._keep_watch(link))

    async def stop(self) -> None:
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _keep_watch(self, link: str) -> None:
        routes, outage = self._routes[link], "none"
        try:
            while routes:
                await asyncio.sleep(INTERVAL_SECONDS)
                # One route in use is reason enough to ask, however many there are.
                while routes and not await self._keep_if_used(routes, next(iter(routes.values()))):
                    pass
                if not routes:
                    return
                try:
                    answer = await self._peers.call(
                        f"@{link}", "Probe", pb.ProbeRequest(), _BOOT_ID_SECONDS
                    )
                except Refusal:
                    outage = secrets.token_hex(8)  # It stands in for a boot id that is not given.
                    continue
                async for route in paced(list(routes.values())):
                    if answer.boot_id or await self._keep_if_used(routes, route):
                        await self._attend(route, answer.boot_id or outage, not answer.boot_id)
        finally:
            del self._tasks[link]

    async def _keep_if_used(self, routes: dict[tuple[str, str], Audit], route: Audit) -> bool:
        """A project that has left memory is watched again when it is loaded."""
        route.has_news = False
        try:
            is_loaded = route.project in self._engine.projects
            if is_loaded and await self._engine.read(route.project, audits.is_needed, route):
                return True
        except Refusal:
            return True  # It is looked at again in a second.
        if not route.has_news:
            del routes[route.project, route.destination]
        return route.has_news

    async def _attend(self, route: Audit, boot_id: str, is_endless: bool) -> None:
        is_new = boot_id not in route.audited
        if is_new or (is_endless and not route.is_auditing):
            route.is_auditing, route.is_urgent = True, is_new
            route.last_number, route.sessions = 0, None
        if is_new:
            route.audited.append(boot_id)
        try:
            while route.is_auditing and await self._audit_page(route):
                if not route.is_urgent:
                    break
        except Exception as error:
            # The audit goes on from this page. The far end's limit on lists may be below ours.
            route.page_size = max(route.page_size // 2, 1)
            # What another server answers must never stop this one.
            if not isinstance(error, Refusal | StoreError):
                log.exception("an audit failed", extra={"project": route.project})

    async def _audit_page(self, route: Audit) -> bool:
        """Returns whether there may be another page now."""
        if route.project not in self._engine.projects:
            return False
        page = await self._engine.read(route.project, audits.next_page, route)
        if not page:
            return False
        request = pb.InspectRequest(project=route.destination.partition("@")[0], brief=True)
        request.requests.extend(asked for _, asked in page)
        response = await self._peers.call(route.destination, "Inspect", request)
        ids = {asked.message_id for asked in request.requests}
        found = [one for one in response.inspections if one.message_id in ids]
        if not all(one.message.reply_expected or one.reply_in_transit for one in found):
            await self._engine.do(route.project, partial(end_lost_requests, inspections=found))
        to, last = page[-1]
        assert route.sessions
        while route.sessions[-1] != to:
            route.sessions.pop()
        route.after = last.message_id
        return True

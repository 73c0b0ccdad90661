"""Cancels the remote task of a request that has ended without it, for any reason."""

import asyncio
import logging
import time
from contextlib import suppress

from a2a.utils.constants import TERMINAL_TASK_STATES

from turnwire import Client, Message, Outcome, TurnwireError
from turnwire.bridges.a2a.exchange import SEARCH_SECONDS, TOOL, context_of, message_id_of
from turnwire.bridges.a2a.remote import Remote, Unreachable
from turnwire.bridges.agent import AgentRefused
from turnwire.bridges.config import AgentConfig

_log = logging.getLogger(__name__)

RESUMED_REQUESTS = 200
_RETRY_SECONDS = 2.0


class Cancels:
    def __init__(self, remote: Remote, client: Client, config: AgentConfig) -> None:
        self._remote, self._client, self._config = remote, client, config
        self._watching: dict[str, asyncio.Task[None]] = {}
        self._one_of_few = asyncio.Semaphore(8)

    def watch(self, request: Message) -> None:
        if request.id not in self._watching:
            task = self._watching[request.id] = asyncio.create_task(self._see_to(request))
            task.add_done_callback(lambda _: self._watching.pop(request.id))

    async def resume(self) -> None:
        """Takes up the requests that an earlier bridge began, those that have ended since too."""
        client, project = self._client, self._config.project
        sessions = await client.sessions(project=project, agent=self._remote.name)
        names = {session.name for session in sessions if session.turns_started}
        for outcome in ("open", "cancelled", "timed_out", "failed") if names else ():
            for request in await client.requests(
                project=project, outcome=outcome, newest_first=True, limit=RESUMED_REQUESTS
            ):
                if request.to in names:
                    self.watch(request)

    async def close(self) -> None:
        tasks = list(self._watching.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _see_to(self, request: Message) -> None:
        try:
            outcome = await self._outcome_of(request)
            deadline = time.monotonic() + self._config.start_seconds
            while outcome is not Outcome.OK:
                try:
                    async with self._one_of_few:
                        return await self._cancel(request, outcome)
                except Unreachable:
                    if time.monotonic() > deadline:
                        raise
                    await asyncio.sleep(_RETRY_SECONDS)
        except (Unreachable, TurnwireError) as error:
            _log.warning("the remote task of %s may still be running: %s", request.id, error)

    async def _outcome_of(self, request: Message) -> Outcome | None:
        while True:
            try:
                return (await self._client.wait(request.id)).outcome
            except TurnwireError as error:
                if error.reason != "UNAVAILABLE":
                    raise
                await asyncio.sleep(_RETRY_SECONDS)

    async def _cancel(self, request: Message, outcome: Outcome | None) -> None:
        task_id, has_begun = "", False
        async for entry in self._client.stream(request.id):
            has_begun |= entry.turn is not None
            if entry.tool_result:
                return
            if entry.tool_call and entry.tool_call.name == TOOL:
                task_id = entry.tool_call.id
        with suppress(AgentRefused):  # It is gone, has ended, or cannot be cancelled.
            if task_id:
                task = await self._remote.get(task_id)
            elif outcome is Outcome.FAILED or not has_begun:
                return
            else:  # It ended while its message was on the way.
                context = context_of(await self._client.state(request.to))
                found = await self._remote.find(message_id_of(request, 0), context, SEARCH_SECONDS)
                if found is None:
                    return
                task = found
            if task.status.state not in TERMINAL_TASK_STATES:
                await self._remote.cancel(task.id)

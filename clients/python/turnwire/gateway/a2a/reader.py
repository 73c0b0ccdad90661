"""Reads one task from the server: what is stored, and then what comes."""

import asyncio
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from typing import Self

from a2a.utils.errors import TaskNotFoundError

from turnwire.gateway.a2a.caller import Caller, Thread
from turnwire.gateway.a2a.task_log import TaskLog, Update
from turnwire.gateway.refusals import Refused
from turnwire_api import v1 as pb

OUTAGE_SECONDS = 60.0
"""How long a stream, or a call that waits, outlasts the server."""
POLL_SECONDS = 0.5
_PAGE = 250
_UNKNOWN = ("not_found", "invalid_argument", "permission_denied", "failed_precondition")


class TaskReader:
    def __init__(self, caller: Caller, first: pb.Entry, *, has_reply: bool) -> None:
        self.log = TaskLog(caller, first.request)
        self._caller, self._position = caller, first.position
        self._began_at, self._has_reply = first.request.enqueued_at, has_reply

    @classmethod
    async def open(cls, caller: Caller, task_id: str) -> Self:
        """At the task's beginning. Another's task and an unknown one get the same error."""
        request = pb.StreamReplyRequest(message_id=task_id)
        stream = caller.exposed.upstream.stream(
            request, pb.StreamReplyResponse, caller.authorization
        )
        with _as_not_found():
            async with aclosing(stream) as frames:
                frame = await anext(frames)
        entries = frame.entries
        if not (entries and caller.sent(entries[0].request)) or entries[0].request.erased:
            raise TaskNotFoundError
        if (thread := Thread.of(entries[0].request)) and thread.follows:
            raise TaskNotFoundError
        return cls(caller, entries[0], has_reply=frame.done)

    @classmethod
    async def read(cls, caller: Caller, task_id: str) -> Self:
        """At the present."""
        reader = await cls.open(caller, task_id)
        await reader.catch_up()
        return reader

    async def catch_up(self) -> None:
        with _as_not_found():
            async for _ in self._stored():
                pass

    async def changes(self) -> AsyncGenerator[list[Update]]:
        """The events of each entry, until the task ends. `log` is always as of the latest."""
        heard_at = time.monotonic()
        while not self.log.has_ended:
            try:
                with _as_not_found():
                    # An own token cannot follow other sessions, so their questions are polled for.
                    is_polling = bool(self.log.awaited)
                    async with aclosing(self._stored() if is_polling else self._live()) as source:
                        async for updates in source:
                            heard_at = time.monotonic()
                            yield updates
                    if is_polling and not self.log.has_ended:
                        await asyncio.sleep(POLL_SECONDS)
            except Refused as refusal:
                if refusal.code != "unavailable" or self._caller.exposed.upstream.closed:
                    raise
                if time.monotonic() - heard_at > OUTAGE_SECONDS:
                    text = f"the Turnwire server is out of reach: read the task {self.log.id} later"
                    raise Refused("unavailable", text) from None
                await asyncio.sleep(POLL_SECONDS)

    async def _stored(self) -> AsyncGenerator[list[Update]]:
        while not self.log.has_ended:
            request = pb.GetTranscriptRequest(
                session=self.log.session, after=self._position, page_size=_PAGE
            )
            page = await self._caller.call(request, pb.GetTranscriptResponse)
            for entry in page.entries:
                yield self._apply(entry)
            if not page.more:
                break
        if self._has_reply and self.log.id in self.log.open_requests:
            raise TaskNotFoundError  # Retention has removed its entries.
        yield self.log.apply_elsewhere(await self.questions() if self.log.awaited else [])

    async def _live(self) -> AsyncGenerator[list[Update]]:
        request = pb.FollowTranscriptRequest(session=self.log.session, after=self._position)
        stream = self._caller.exposed.upstream.stream(
            request, pb.FollowTranscriptResponse, self._caller.authorization
        )
        async with aclosing(stream) as frames:
            async for frame in frames:
                for entry in frame.entries:
                    yield self._apply(entry)
                if self.log.has_ended or self.log.awaited:
                    return
                yield []
        raise Refused("unavailable", "the Turnwire server ended the stream")

    def _apply(self, entry: pb.Entry) -> list[Update]:
        self._position = entry.position
        return self.log.apply(entry)

    async def questions(self, *, settled: bool = False) -> list[pb.Question]:
        """Those of all its work, in any session."""
        found: list[pb.Question] = []
        for message_id in self.log.open_requests:
            request = pb.ListQuestionsRequest(
                message_id=message_id, settled=settled, since=self._began_at
            )
            while True:
                page = await self._caller.call(request, pb.ListQuestionsResponse)
                found += page.questions
                if not page.next_page_token:
                    break
                request.page_token = page.next_page_token
        return found


@contextmanager
def _as_not_found() -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        if refusal.code in _UNKNOWN:
            raise TaskNotFoundError from None
        raise

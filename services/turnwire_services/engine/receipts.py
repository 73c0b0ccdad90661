"""Keeps a call's receipt from retention while the mail or work that it made is still waiting.

A Send's request id is on its message, and lasts as long as that does. A BatchSend's or a
RequestTurn's is on a receipt, and that of mail to a room is on the message that was copied.
Their retention starts at once, which costs the usual call nothing. A few times within each
retention time, it is started again for those that are still needed.
"""

import asyncio
from collections.abc import Iterator

from turnwire_actors.kernel.changes import Changes
from turnwire_actors.kernel.reader import StoreReader
from turnwire_actors.kernel.records import CommandResult
from turnwire_actors.mail.message import AMBIENT, IN_HAND, SCHEDULED, STALE, Message
from turnwire_actors.project import Project
from turnwire_api import v1 as pb
from turnwire_services.engine.engine import Engine

_PASSES_PER_RETENTION = 4
_PAGE = 200


async def keep_needed_receipts(engine: Engine, name: str, stopping: asyncio.Event) -> bool:
    """Returns whether the project may be swept now."""
    hosted, project, now = engine.hosted.get(name), engine.projects.get(name), engine.clock()
    period = engine.limits.retention_seconds / _PASSES_PER_RETENTION
    if hosted is None or project is None:
        return False
    if 0 < hosted.receipts_due - now <= period:
        return True
    pages = _Pass(project, now - period, now + period).pages()
    while not stopping.is_set():
        async with engine.lock:
            if engine.projects.get(name) is not project:
                break  # It has moved, or failed to commit. The next sweep begins again.
            if (batch := next(pages, None)) is None:
                hosted.receipts_due = now + period
                return True
            if batch.retired or batch.messages:
                await engine.store.commit({name: batch})
        await asyncio.sleep(0)
    return False


class _Pass:
    def __init__(self, project: Project, sent_before: float, ended_at: float) -> None:
        self._project, self._sent_before, self._ended_at = project, sent_before, ended_at
        self._reader: StoreReader = project.reader
        self._needed: set[int] = set()
        """The numbers of old mail and work that has not ended."""
        self._copies: set[int] = set()

    def pages(self) -> Iterator[Changes]:
        """Reads a little at a time, and gives what to commit after each read."""
        project = self._project
        for owner in [project.loaded[name].owner for name in project.to_recover]:
            for work in (*owner.pending, *([owner.turn.work] if owner.turn else ())):
                # A continuation that 0.1.0 stored has no first trigger, and may be the agent's own.
                if work.first_trigger in (pb.TRIGGER_SELF, pb.TRIGGER_UNSPECIFIED):
                    self._needed.add(work.number)
        for page in self._unfinished_mail():
            batch = Changes()
            for message in filter(self._is_old, page):
                self._note(message, batch)
            yield batch
        after = ""
        while self._needed and (receipts := self._reader.page(CommandResult, after, _PAGE)):
            after = receipts[-1].key
            kept = [one for one in receipts if not self._needed.isdisjoint(one.numbers)]
            yield Changes(retired={(CommandResult, one.key): self._ended_at for one in kept})

    def _is_old(self, message: Message) -> bool:
        is_informational = message.kind == pb.KIND_INFORMATIONAL
        return is_informational and message.enqueued_at < self._sent_before

    def _unfinished_mail(self) -> Iterator[list[Message]]:
        messages = self._project.messages
        yield [message for message in messages.resident.values() if message.queue == IN_HAND]
        for to in list(messages.queues.mailboxes):
            for queue in (AMBIENT, STALE, SCHEDULED):
                after = 0
                while messages.queues.depth(to, queue):
                    yield (page := self._reader.backlog(to, queue, after, _PAGE))
                    if len(page) < _PAGE or not any(map(self._is_old, page)):
                        break
                    after = page[-1].number

    def _note(self, message: Message, batch: Changes) -> None:
        if not message.details.room:
            if not message.request_id:
                self._needed.add(message.number)
        elif message.number not in self._copies and (original := self._original(message)):
            self._copies.update(original.details.copies)
            if not original.request_id:
                self._needed.add(original.number)
            original.ended_at = self._ended_at
            batch.messages[original.number] = original

    def _original(self, copy: Message) -> Message | None:
        """A room's copies are numbered straight after the message that they were made from."""
        lowest = max(copy.number - self._project.limits.room_members, 1)
        for number in range(copy.number - 1, lowest - 1, -1):
            if (found := self._reader.message(number)) and not found.details.room:
                return found if copy.number in found.details.copies else None
        return None

"""Keeps a call's result from retention while the mail or work that it made is still waiting.

A Send's request id is on its message, and lasts as long as that does. A BatchSend's or a
RequestTurn's is on a `CommandResult`, and that of mail to a room is on the message that was copied.
Their retention starts at once, which costs the usual call nothing. A few times within each
retention time, it is started again for those that are still needed.
"""

from collections.abc import Iterable, Iterator

from turnwire_actors.context import Context
from turnwire_actors.kernel.records import CommandResult
from turnwire_actors.kernel.steps import MORE, Steps
from turnwire_actors.mail.message import AMBIENT, IN_HAND, SCHEDULED, STALE, Message
from turnwire_actors.peer_mailbox.handovers import postpone_retention
from turnwire_api import v1 as pb

_PAGE = 200


def keep_needed_results(context: Context, period: float) -> Steps[None]:
    """`period` is the time until this runs again."""
    sent_before, ended_at = context.now - period, context.now + period
    needed: set[int] = set()
    for name in list(context.to_recover):
        yield from context.pace()
        if name not in context.to_recover:
            continue
        owner = context.actors(name).owner
        for work in owner.unfinished_work:
            # A continuation that 0.1.0 stored has no first trigger, and may be the agent's own.
            if work.first_trigger in (pb.TRIGGER_SELF, pb.TRIGGER_UNSPECIFIED):
                needed.add(work.number)
    copies: set[int] = set()
    for page in _old_mail(context, sent_before):
        for message in page:
            if message.details.room and message.number not in copies:
                message = _original(context, message)
                copies.update(message.details.copies)
                postpone_retention(context, message, ended_at)
            if not (message.request_id or message.details.room):
                needed.add(message.number)
        yield from context.pace(1 + len(page))
    after = ""
    while needed and (results := context.reader.page(CommandResult, after, _PAGE)):
        for result in results:
            if not needed.isdisjoint(result.numbers):
                context.records.retire(CommandResult, result.key, ended_at)
        after = results[-1].key
        yield MORE


def _old_mail(context: Context, sent_before: float) -> Iterator[list[Message]]:
    """Pages of informational mail that has not ended."""
    messages = context.messages

    def old(page: Iterable[Message]) -> list[Message]:
        return [m for m in page if m.kind == pb.KIND_INFORMATIONAL and m.enqueued_at < sent_before]

    packed = messages.packed
    for stretch in [one for one in packed.in_hand if one.bundle.enqueued_at < sent_before]:
        packed.unpack(stretch)
    resident = list(messages.resident.values())
    for start in range(0, len(resident), _PAGE):
        yield old(m for m in resident[start : start + _PAGE] if m.queue == IN_HAND)
    for to in list(messages.queues.mailboxes):
        yield []
        for queue in (AMBIENT, STALE, SCHEDULED):
            after = 0
            while messages.queues.depth(to, queue):
                page = context.reader.backlog(to, queue, after, _PAGE)
                yield old(page)
                if len(page) < _PAGE or not old(page):
                    break
                after = page[-1].number


def _original(context: Context, copy: Message) -> Message:
    if copy.details.room_message:
        return context.messages.find(copy.details.room_message) or copy
    # In storage format 1, copies are numbered straight after the message that they were made from.
    lowest = max(copy.number - context.limits.room_members, 1)
    for number in range(copy.number - 1, lowest - 1, -1):
        if (found := context.messages.find(number)) and not found.details.room:
            return found if copy.number in found.details.copies else copy
    return copy

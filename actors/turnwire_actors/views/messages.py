"""Messages, and pages of them that fit in a frame."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice

from google.protobuf.internal.containers import RepeatedCompositeFieldContainer

from turnwire_actors.context import Context
from turnwire_actors.kernel.limits import MIB
from turnwire_actors.kernel.steps import Steps
from turnwire_actors.kernel.times import duration, set_time
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import NO_DETAILS, Message
from turnwire_actors.supervisor.queries import is_held
from turnwire_api import v1 as pb

PAGE_BYTES = 2 * MIB
_HEADER_BYTES = 512
_AT_A_TIME = 40


def fill_receipt(context: Context, out: pb.Message, message: Message) -> None:
    """All but the body. It fills a message in place, since a copy costs as much again."""
    state = message.state
    if state == delivery.QUEUED and is_held(context, message):
        state = delivery.HELD
    out.MergeFromString(
        _shared_fields(
            message.kind, message.origin, state,
            message.attempts, message.enqueued_at, message.delivered_at,
        )
    )  # fmt: skip
    out.id = f"{context.name}:m{message.number}"
    out.sender = message.sender
    out.to = message.to
    out.sequence = message.sequence
    if not message.size and message.erased:
        out.erased = True
    if message.task or message.supersede:
        out.task = message.task
        out.supersede = message.supersede
    if message.details is not NO_DETAILS:
        _fill_details(context, out, message)


@lru_cache(maxsize=256)
def _shared_fields(
    kind: pb.Kind,
    origin: pb.Origin,
    state: pb.DeliveryState,
    attempts: int,
    enqueued_at: float,
    delivered_at: float,
) -> bytes:
    """What the messages of a batch mostly have in common. One merge is cheaper than ten fields."""
    shared = pb.Message(kind=kind, origin=origin, state=state, attempts=attempts)
    set_time(shared.enqueued_at, enqueued_at)
    set_time(shared.delivered_at, delivered_at)
    return shared.SerializeToString()


def fill_message(context: Context, out: pb.Message, message: Message) -> None:
    fill_receipt(context, out, message)
    out.body.MergeFromString(context.messages.body(message))
    if message.details.source_at:
        set_age(out, message, message.delivered_at or context.now)


def fill_record(context: Context, out: pb.Message, message: Message) -> None:
    """A message with its age, for reads."""
    fill_message(context, out, message)
    waiting = message.state in delivery.WAITING or message.state == delivery.CLAIMED
    until = context.now if waiting else message.delivered_at or message.ended_at or context.now
    set_age(out, message, until)


def set_age(out: pb.Message, message: Message, until: float) -> None:
    """Mail from another project has also waited in that project's outbox."""
    details, since = message.details, message.enqueued_at
    if details.source_at and not details.deliver_at:
        since = min(since, details.source_at)
    out.age.CopyFrom(duration(until - since))


def _fill_details(context: Context, out: pb.Message, message: Message) -> None:
    details = message.details
    if details.outcome:
        out.outcome = details.outcome
    if details.error:
        out.error = details.error
    if details.in_reply_to:
        out.in_reply_to = context.id(details.in_reply_to)
        if details.option:
            out.option = details.option
    elif message.kind == pb.KIND_REPLY_REQUIRED:
        out.task = message.task or out.id
        out.mode = details.mode or pb.MODE_QUEUE
        if details.wake or details.mode:
            out.wake, out.steer_missed = details.wake, details.steer_missed
            out.steered_into = context.id(details.steered_into)
    else:
        out.superseded_by = context.id(details.superseded_by)
        out.room = details.room
        out.copies.extend(map(context.id, details.copies))
    if message.expects_reply:
        out.reply_expected = not details.outcome
        if details.reply:
            out.reply_id = context.id(details.reply)
    if details.cause or message.kind == pb.KIND_REPLY_REQUIRED:
        out.cause = details.cause or out.id
    if details.interruption:
        out.interruption.MergeFromString(details.interruption)
    if details.stale or details.trace_parent:
        out.stale, out.trace_parent = details.stale, details.trace_parent
        out.trace_state = details.trace_state
    if details.deliver_at or details.expires_at or details.deadline:
        set_time(out.deliver_at, details.deliver_at)
        set_time(out.expires_at, details.expires_at)
        set_time(out.deadline, details.deadline)


def weight(message: Message) -> int:
    details = message.details
    if details is NO_DETAILS:
        return message.size + _HEADER_BYTES
    action = details.question.action.encode() if details.question else b""
    texts = (
        len(details.error.encode())
        + len(action)
        + len(details.interruption)
        + len(details.trace_state)
    )
    return message.size + _HEADER_BYTES + texts


def fill_within(
    context: Context,
    out: RepeatedCompositeFieldContainer[pb.Message],
    messages: Iterable[Message],
    space: int = PAGE_BYTES,
) -> list[str]:
    """Adds every message. Returns the ids of those whose bodies there was no room for."""
    truncated = []
    for message in context.pausing(messages):
        if weight(message) <= space or not message.size:
            space -= weight(message)
            fill_message(context, out.add(), message)
        else:
            fill_receipt(context, out.add(), message)
            truncated.append(context.id(message.number))
    return truncated


def first_page(messages: Iterable[Message], size: int) -> tuple[list[Message], bool]:
    """A page, and whether more follow."""
    page: list[Message] = []
    space = PAGE_BYTES
    for message in messages:
        space -= weight(message)
        if len(page) == size or (page and space < 0):
            return page, True
        page.append(message)
    return page, False


def pages(messages: list[Message]) -> Iterator[list[Message]]:
    while messages:
        page, _ = first_page(messages, len(messages))
        yield page
        messages = messages[len(page) :]


def each_in_page(
    context: Context,
    fetch: Callable[[int], Iterable[Message]],
    after: int,
    size: int,
    add: Callable[[Message], object],
) -> Steps[str]:
    """Goes through a page in slices. `fetch` gives what follows a number. Returns a token."""
    count, space = 0, PAGE_BYTES
    while some := list(islice(fetch(after), min(_AT_A_TIME, size - count + 1))):
        for message in some:
            space -= weight(message)
            if count == size or (count and space < 0):
                return str(after)
            add(message)
            count, after = count + 1, message.number
        yield from context.pace(6 * len(some))
    return ""

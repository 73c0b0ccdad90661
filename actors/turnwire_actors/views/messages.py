"""Messages, and pages of them that fit in a frame."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from google.protobuf.internal.containers import RepeatedCompositeFieldContainer

from turnwire_actors.kernel import delivery
from turnwire_actors.kernel.limits import MIB
from turnwire_actors.kernel.message import NO_TERMS, Message
from turnwire_actors.supervisor.holds import is_held
from turnwire_actors.views.times import duration, set_time
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project

PAGE_BYTES = 2 * MIB
_HEADER_BYTES = 512


def fill_receipt(project: Project, out: pb.Message, message: Message) -> None:
    """All but the body. It fills a message in place, since a copy costs as much again."""
    state = message.state
    if state == delivery.QUEUED and is_held(project, message):
        state = delivery.HELD
    out.MergeFromString(
        _shared_fields(
            message.kind, message.origin, state,
            message.attempts, message.enqueued_at, message.delivered_at,
        )
    )  # fmt: skip
    out.id = f"{project.name}:m{message.number}"
    out.sender = message.sender
    out.to = message.to
    out.sequence = message.sequence
    if message.task or message.supersede:
        out.task = message.task
        out.supersede = message.supersede
    if message.terms is not NO_TERMS:
        _fill_terms(project, out, message)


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


def fill_message(project: Project, out: pb.Message, message: Message) -> None:
    fill_receipt(project, out, message)
    out.body.MergeFromString(project.ledger.body(message))
    if message.terms.source_at:
        set_age(out, message, message.delivered_at or project.now)


def fill_record(project: Project, out: pb.Message, message: Message) -> None:
    """A message with its age, for reads."""
    fill_message(project, out, message)
    waiting = message.state in delivery.WAITING or message.state == delivery.CLAIMED
    until = project.now if waiting else message.delivered_at or message.ended_at or project.now
    set_age(out, message, until)


def set_age(out: pb.Message, message: Message, until: float) -> None:
    """Mail from another project has also waited in that project's outbox."""
    terms, since = message.terms, message.enqueued_at
    if terms.source_at and not terms.deliver_at:
        since = min(since, terms.source_at)
    out.age.CopyFrom(duration(until - since))


def _fill_terms(project: Project, out: pb.Message, message: Message) -> None:
    terms = message.terms
    if terms.outcome or terms.error:
        out.outcome = terms.outcome
        out.error = terms.error
    if terms.in_reply_to:
        out.in_reply_to = project.id(terms.in_reply_to)
        out.option = terms.option
    elif message.kind == pb.KIND_REPLY_REQUIRED:
        out.task = message.task or out.id
        out.mode = terms.mode or pb.MODE_QUEUE
        if terms.wake or terms.mode:
            out.wake, out.steer_missed = terms.wake, terms.steer_missed
            out.steered_into = project.id(terms.steered_into)
    else:
        out.superseded_by = project.id(terms.superseded_by)
        out.room = terms.room
        out.copies.extend(map(project.id, terms.copies))
    if message.expects_reply:
        out.reply_expected = not terms.outcome
        out.reply_id = project.id(terms.reply)
    if terms.cause or message.kind == pb.KIND_REPLY_REQUIRED:
        out.cause = terms.cause or out.id
    if terms.interruption:
        out.interruption.MergeFromString(terms.interruption)
    if terms.stale or terms.trace_parent:
        out.stale, out.trace_parent = terms.stale, terms.trace_parent
        out.trace_state = terms.trace_state
    if terms.deliver_at or terms.expires_at or terms.deadline:
        set_time(out.deliver_at, terms.deliver_at)
        set_time(out.expires_at, terms.expires_at)
        set_time(out.deadline, terms.deadline)


def weight(message: Message) -> int:
    terms = message.terms
    if terms is NO_TERMS:
        return message.size + _HEADER_BYTES
    action = terms.question.action.encode() if terms.question else b""
    texts = (
        len(terms.error.encode()) + len(action) + len(terms.interruption) + len(terms.trace_state)
    )
    return message.size + _HEADER_BYTES + texts


def fill_within(
    project: Project,
    out: RepeatedCompositeFieldContainer[pb.Message],
    messages: Iterable[Message],
    room: int = PAGE_BYTES,
) -> list[str]:
    """Adds every message. Returns the ids of those whose bodies there was no room for."""
    truncated = []
    for message in messages:
        if weight(message) <= room or not message.size:
            room -= weight(message)
            fill_message(project, out.add(), message)
        else:
            fill_receipt(project, out.add(), message)
            truncated.append(project.id(message.number))
    return truncated


def first_page(messages: Iterable[Message], size: int) -> tuple[list[Message], bool]:
    """A page, and whether more follow."""
    page: list[Message] = []
    room = PAGE_BYTES
    for message in messages:
        room -= weight(message)
        if len(page) == size or (page and room < 0):
            return page, True
        page.append(message)
    return page, False


def pages(messages: list[Message]) -> Iterator[list[Message]]:
    while messages:
        page, _ = first_page(messages, len(messages))
        yield page
        messages = messages[len(page) :]

"""Messages as columns. Protobuf fills a list many times faster than as many messages."""

from collections.abc import Iterable
from itertools import groupby

from google.protobuf.internal.containers import RepeatedCompositeFieldContainer

from turnwire_actors.context import Context
from turnwire_actors.mail.bundles import is_plain
from turnwire_actors.mail.message import Message
from turnwire_actors.views.messages import fill_message, fill_receipt
from turnwire_api import v1 as pb


def fill_runs(
    context: Context,
    out: RepeatedCompositeFieldContainer[pb.Run],
    messages: Iterable[Message],
    *,
    bodies: bool,
) -> None:
    for shared, alike in groupby(messages, _shared):
        if shared is None:
            for message in alike:
                (fill_message if bodies else fill_receipt)(context, out.add().shared, message)
        else:
            fill_run(context, out.add(), list(alike), bodies=bodies)


def fill_run(context: Context, run: pb.Run, members: list[Message], *, bodies: bool) -> None:
    fill_receipt(context, run.shared, members[0])
    prefix = f"{context.id_prefix}m"
    run.ids.extend([f"{prefix}{message.number}" for message in members])
    run.senders.extend([message.sender for message in members])
    run.to.extend([message.to for message in members])
    run.sequences.extend([message.sequence for message in members])
    run.enqueued_at.extend([message.enqueued_at for message in members])
    if bodies:
        fill_bodies(context, run, members)


def fill_bodies(context: Context, run: pb.Run, members: list[Message]) -> None:
    run.bodies.extend([message.body or context.messages.body(message) for message in members])


def _shared(message: Message) -> tuple[object, ...] | None:
    """What the messages of a `pb.Run` share. Only plain mail, which is never held, is in one."""
    if not is_plain(message):
        return None
    return message.origin, message.state, message.attempts, message.delivered_at

"""Messages as columns. Protobuf fills a list many times faster than as many messages."""

from collections.abc import Iterable
from itertools import groupby

from google.protobuf.internal.containers import RepeatedCompositeFieldContainer

from turnwire_actors.context import Context
from turnwire_actors.kernel.columns import Columns, Stretch
from turnwire_actors.mail.bundles import is_plain, messages_of, queued_mail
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
            _fill_run(context, out.add(), list(alike), bodies=bodies)


def _fill_run(context: Context, run: pb.Run, members: list[Message], *, bodies: bool) -> None:
    fill_receipt(context, run.shared, members[0])
    run.ids.extend(_ids(context, [message.number for message in members]))
    run.senders.extend([message.sender for message in members])
    run.to.extend([message.to for message in members])
    run.sequences.extend([message.sequence for message in members])
    run.enqueued_at.extend([message.enqueued_at for message in members])
    if bodies:
        run.bodies.extend([message.body or context.messages.body(message) for message in members])


def fill_receipts(context: Context, run: pb.Run, mail: Columns) -> list[str]:
    """Shows new mail as it was accepted, whichever way it then goes. Returns its ids."""
    first = mail.numbers[0], mail.senders[0], mail.recipients[0], mail.sequences[0], mail.bodies[0]
    fill_receipt(context, run.shared, *queued_mail(0, mail.origin, mail.enqueued_at, [first]))
    run.ids.extend(ids := _ids(context, mail.numbers))
    run.senders.extend(mail.senders)
    run.to.extend(mail.recipients)
    run.sequences.extend(mail.sequences)
    run.enqueued_at.extend([mail.enqueued_at] * len(ids))
    return ids


def fill_delivery(context: Context, run: pb.Run, whole: Stretch, receipts: pb.Run) -> None:
    run.CopyFrom(receipts)
    fill_receipt(context, run.shared, *messages_of(whole.part(whole.start, whole.start + 1)))
    run.bodies.extend(whole.bundle.bodies)


def _ids(context: Context, numbers: Iterable[int]) -> list[str]:
    prefix = f"{context.id_prefix}m"
    return [f"{prefix}{number}" for number in numbers]


def _shared(message: Message) -> tuple[object, ...] | None:
    """What the messages of a `pb.Run` share. Only plain mail, which is never held, is in one."""
    if not is_plain(message):
        return None
    return message.origin, message.state, message.attempts, message.delivered_at

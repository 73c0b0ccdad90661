"""Which mail goes with a deleted session, and what is left of it.

All that was sent to it goes. What it sent goes too, unless that is in the mailbox of another
session of this project. Mail that is still in the outbox goes once it has left.
"""

from dataclasses import replace

from turnwire_actors.context import Context
from turnwire_actors.kernel import steps
from turnwire_actors.mail import delivery, keys
from turnwire_actors.mail.message import DONE, Message, Question
from turnwire_actors.mail.outcomes import cancel_request
from turnwire_actors.peer_mailbox.state import ClosedTask
from turnwire_actors.session.decisions import Settled
from turnwire_actors.session.state import Sweep, Unnamed
from turnwire_api import internal as signals

_MESSAGES_PER_ITEM = 2


def erase_mail(context: Context, sweep: Sweep) -> bool:
    """Does a slice, and says whether it has caught up with the project's latest message."""
    context.changes.render_answers()
    names, after, until = sweep.members, sweep.mail_after, context.counters.number
    stored, searched = context.reader.involving(names, after, until)
    unsaved = (
        number
        for number, message in (context.changes.messages | context.changes.in_bundles).items()
        if after < number <= searched and (message.to in names or message.sender in names)
    )
    numbers, most = sorted({*stored, *unsaved}), _MESSAGES_PER_ITEM * steps.SLICE_ITEMS
    if len(numbers) > most:
        numbers, searched = numbers[:most], numbers[most - 1]
    unfinished = [number for number in numbers if not _erase_for_members(context, sweep, number)]
    sweep.mail_after = unfinished[0] - 1 if unfinished else searched
    context.spend(len(numbers) // _MESSAGES_PER_ITEM + 1)
    if sweep.mail_after < until:
        context.allowance = 0  # A search reads many rows, whatever it finds.
    return sweep.mail_after == until


def is_member(context: Context, sweep: Sweep, name: str) -> bool:
    """Another deletion may have removed a member, and a new session may have taken its name."""
    actors = context.find(name) if name in sweep.members else None
    return actors is not None and sweep.has(actors.session)


def _erase_for_members(context: Context, sweep: Sweep, number: int) -> bool:
    """Returns False if the message must end first."""
    message = context.messages.find(number)
    if message is None:
        context.changes.erased.add(number)  # Retention has removed it, but its run remains.
        return True
    return all(
        _erase_one(context, name, message)
        for name in dict.fromkeys((message.sender, message.to))
        if is_member(context, sweep, name) and number > sweep.members[name]
    )


def _erase_one(context: Context, name: str, message: Message) -> bool:
    number = message.number
    if message.is_open:
        cancel_request(context, number, f"{name} was deleted", disarm=True)
        return False
    if message.task:
        closed = keys.closed_task(message.sender, message.to, message.task)
        context.records.delete(ClosedTask, closed)
    if message.to != name and context.find(message.to):
        if message.expects_reply or (message.request_id and not message.details.in_reply_to):
            _disown(context, message)
    elif message.queue == DONE:
        if _is_being_copied(context, message):
            return False
        _erase(context, message, sender_deleted=message.sender == name)
    elif message.to == name:
        context.send(signals.Move(messages=[number], state=delivery.DISCARDED))
        return False
    else:
        _disown(context, message)
    return True


def _is_being_copied(context: Context, message: Message) -> bool:
    """A room's message is the source of its copies until the last one is made."""
    return bool(message.details.copies) and any(
        isinstance(signal, signals.CopyToMembers) and signal.message == message.number
        for _, signal in context.intents.pending.values()
    )


def _disown(context: Context, message: Message) -> None:
    if not message.details.sender_deleted:
        message.details = replace(message.details, sender_deleted=True)
        context.messages.touch(message)


def _erase(context: Context, message: Message, *, sender_deleted: bool) -> None:
    old, question = message.details, message.details.question
    if question:
        context.records.delete(Settled, keys.in_order(message.number))
        question = Question(
            generation=question.generation,
            answered_by=question.answered_by,
            for_input=question.for_input,
        )
    elif old.delegation:
        context.records.delete(Unnamed, keys.in_order(message.number))
    details = replace(
        old, erased=True, sender_deleted=old.sender_deleted or sender_deleted, question=question,
        error="", option="", interruption=b"", trace_parent="", trace_state="", shares_body=False,
    )  # fmt: skip
    context.messages.erase(message, details)


def erase_departed(context: Context, message: Message) -> None:
    """For mail that has left the outbox. Its sender may have been deleted while it waited."""
    if message.details.sender_deleted and message.queue == DONE and not message.erased:
        _erase(context, message, sender_deleted=True)
        context.changes.scrub = True

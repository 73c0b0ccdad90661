"""Tasks: threads between two addresses, which a terminal closes."""

from turnwire_actors.context import Context
from turnwire_actors.mail import delivery, keys
from turnwire_actors.mail.message import WAITING_QUEUES
from turnwire_actors.peer_mailbox.filing import drop, supersede
from turnwire_actors.peer_mailbox.state import ClosedTask
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def on_close_task(context: Context, signal: signals.CloseTask) -> None:
    """`one` has closed the task: by finishing it, or by replying to the request that opened it."""
    finisher, other, task = signal.one, signal.other, signal.task
    context.records.put(ClosedTask(keys.closed_task(finisher, other, task)), context.now)
    sweep_task(context, finisher, other, task, signal.terminal)


def sweep_task(context: Context, finisher: str, other: str, task: str, terminal: int) -> None:
    """Ends the waiting mail that a closed task has made pointless."""
    for to, sender in ((other, finisher), (finisher, other)):
        if context.messages.queues.depth(to, *WAITING_QUEUES):
            sweep = signals.SweepTask(
                session=to,
                sender=sender,
                task=task,
                terminal=terminal,
                withdraws=sender == finisher,
                before=context.counters.number,
            )
            on_sweep_task(context, sweep)


def on_sweep_task(context: Context, signal: signals.SweepTask) -> None:
    page, signal.after = context.messages.on_task(
        signal.session, signal.sender, signal.task, signal.after, max(context.allowance, 1)
    )
    context.spend(len(page))
    for message in (message for message in page if message.number <= signal.before):
        if message.supersede and message.state in delivery.WAITING:
            supersede(context, message, signal.terminal)
        elif message.is_open and signal.withdraws and not message.attempts:
            reason = "its sender finished the task"
            drop(context, message, delivery.WITHDRAWN, pb.OUTCOME_CANCELLED, reason)
    if 0 < signal.after < signal.before:
        context.later(signal, signal.session)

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
    if not signal.by_its_reply:
        context.records.put(ClosedTask(keys.closed_task(finisher, other, task)), context.now)
    queues = context.messages.queues
    for to, sender in ((other, finisher), (finisher, other)):
        if not (queues.total and queues.depth(to, *WAITING_QUEUES)):
            continue
        for message in context.messages.waiting(to, sender, task=task):
            if message.supersede and message.state in delivery.WAITING:
                supersede(context, message, signal.terminal)
            elif message.is_open and sender == finisher and not message.attempts:
                reason = "its sender finished the task"
                drop(context, message, delivery.WITHDRAWN, pb.OUTCOME_CANCELLED, reason)

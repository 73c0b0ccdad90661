"""Tasks: threads between two addresses, which a terminal closes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel import delivery, keys
from turnwire_actors.kernel.message import WAITING_QUEUES
from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.peer_mailbox.filing import drop, supersede
from turnwire_actors.peer_mailbox.state import ClosedTask
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project


def is_closed(project: Project, one: str, other: str, task: str) -> bool:
    opener = project.ledger.find(project.number_of(task))
    if (
        opener
        and opener.terms.reply
        and not opener.task
        and {opener.sender, opener.to} == {one, other}
    ):
        return True  # A request's own task needs no record: it is closed by the request's reply.
    return bool(task and project.records.get(ClosedTask, keys.closed_task(one, other, task)))


@handles(signals.CloseTask)
def on_close_task(project: Project, signal: signals.CloseTask) -> None:
    """`one` has closed the task: by finishing it, or by replying to the request that opened it."""
    finisher, other, task = signal.one, signal.other, signal.task
    if not signal.by_its_reply:
        project.records.put(ClosedTask(keys.closed_task(finisher, other, task)), project.now)
    queues = project.ledger.queues
    for to, sender in ((other, finisher), (finisher, other)):
        if not (queues.total and queues.depth(to, *WAITING_QUEUES)):
            continue
        for message in project.ledger.waiting(to, sender, task=task):
            if message.supersede and message.state in delivery.WAITING:
                supersede(project, message, signal.terminal)
            elif message.is_open and sender == finisher and not message.attempts:
                reason = "its sender finished the task"
                drop(project, message, delivery.WITHDRAWN, pb.OUTCOME_CANCELLED, reason)

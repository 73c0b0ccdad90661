"""Tells a turn that mail is waiting, without giving it the mail."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING

from turnwire_actors.kernel.message import AMBIENT, DUE_QUEUES, PARKED_QUEUES, REPLIES
from turnwire_actors.kernel.scheduler import handles
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.seat import Seat

_SENDERS_SCANNED = 100


def served_queues(seat: Seat) -> tuple[int, ...]:
    """Where its mail waits for a worker or a receiver."""
    return DUE_QUEUES if seat.session.agent else (*DUE_QUEUES, AMBIENT)


def unread_queues(seat: Seat) -> tuple[int, ...]:
    return PARKED_QUEUES if seat.session.agent else served_queues(seat)


def unread(project: Project, seat: Seat) -> int:
    return project.ledger.queues.depth(seat.name, *unread_queues(seat))


def show_notice(project: Project, seat: Seat) -> pb.Notice | None:
    """The notice, if this generation has not been shown."""
    mailbox, queues = seat.mailbox, project.ledger.queues
    if mailbox.noticed == mailbox.generation:
        return None
    count = queues.depth(seat.name, AMBIENT, REPLIES)
    if not count:
        return None
    project.send(signals.RetireNotice(session=seat.name))
    oldest = islice(queues.scan(seat.name, (AMBIENT, REPLIES)), _SENDERS_SCANNED)
    senders = dict.fromkeys(message.sender for message in oldest)
    return pb.Notice(count=count, senders=list(senders), generation=mailbox.generation)


@handles(signals.RetireNotice)
def on_retire_notice(project: Project, signal: signals.RetireNotice) -> None:
    mailbox = project.seat(signal.session).mailbox
    if mailbox.noticed != mailbox.generation:
        mailbox.noticed = mailbox.generation
        project.records.put(mailbox)

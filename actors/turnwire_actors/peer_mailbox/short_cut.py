"""Informational mail that has nothing to wait for skips its queue, a batch at a time.

The outcome is that of `filing.enqueue` and then `leases.deliver`, at a third of the cost.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING

from turnwire_actors.mail.message import AMBIENT, Message
from turnwire_actors.peer_mailbox.leases import WINDOW_BYTES, show
from turnwire_actors.peer_mailbox.queries import space_in
from turnwire_actors.peer_mailbox.state import Receiver
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project


def ready_receivers(
    project: Project, mailboxes: set[str], count: int, size: int
) -> dict[str, Receiver] | None:
    """Each mailbox's receiver, if all are alone, up to date, and able to take this much."""
    found = {}
    for name in mailboxes:
        receivers = project.receivers.by_session.get(name, ())
        if len(receivers) != 1 or not _is_clear(project, name, count):
            return None
        found[name] = receivers[0]
    for receiver in set(found.values()):
        credit = receiver.lanes[pb.LANE_AMBIENT]
        is_full = credit.messages + count > receiver.window or credit.bytes + size > WINDOW_BYTES
        # Mail that waits in any of its mailboxes has the first claim on its window.
        if is_full or credit.ready or receiver.last_attempts or receiver.silent_until:
            return None
    return found


def _is_clear(project: Project, name: str, count: int) -> bool:
    session, queues = project.actors(name).session, project.messages.queues
    if session.agent or session.archived:
        return False
    if not queues.total:
        return count <= project.limits.lane_messages
    return not queues.depth(name, AMBIENT) and count <= space_in(project, name, pb.LANE_AMBIENT)


def hand_over(project: Project, bundle: list[Message], receivers: Mapping[str, Receiver]) -> None:
    given: dict[Receiver, list[Message]] = defaultdict(list)
    for message in bundle:
        given[receivers[message.to]].append(message)
    for receiver, messages in given.items():
        project.receivers.lease_bundle(
            receiver, messages, project.now + project.limits.lease_seconds
        )
        show(project, receiver, messages, alike=True)

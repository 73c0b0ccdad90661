"""A child that its delegation did not name is history: retention removes it in the end."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from turnwire_actors.kernel import keys
from turnwire_actors.kernel.message import Message
from turnwire_actors.kernel.sequences import Sender
from turnwire_actors.seat import Marker, Seat
from turnwire_actors.session.state import SavedState
from turnwire_actors.supervisor.holds import holds_on
from turnwire_actors.turn_owner.state import Turn

if TYPE_CHECKING:
    from turnwire_actors.project import Project

_PAGE = 200


@dataclass(slots=True)
class Unnamed:
    key: str
    """Its delegation's number, padded so that the oldest comes first."""
    session: str
    created_at: float


def note_unnamed(project: Project, delegation: Message) -> None:
    project.records.put(Unnamed(keys.in_order(delegation.number), delegation.to, project.now))


def remove_unnamed(project: Project, after: str) -> str:
    """Looks at one page of old children. Returns where the next starts, if there is one."""
    cutoff = project.now - project.limits.retention_seconds
    page = project.shelf.page(Unnamed, after, _PAGE)
    old = [child for child in page if child.created_at < cutoff]
    for child in old:
        seat = project.find(child.session)
        if seat and seat.session.created_at != child.created_at:
            project.records.delete(Unnamed, child.key)  # Someone has chosen this name since.
        elif seat and not project.ledger.find(int(child.key)) and _is_unused(project, seat):
            project.records.delete(Unnamed, child.key)
            _remove(project, seat)
    return old[-1].key if len(old) == _PAGE else ""


def _is_unused(project: Project, seat: Seat) -> bool:
    name = seat.name
    return not (
        seat.needs_recovery
        or seat.session.children
        or name in project.changed
        or any(queue and queue.depth for queue in project.ledger.queues.mailboxes.get(name, ()))
        or holds_on(project, seat)
        or project.records.get(Turn, keys.of_number(seat.owner.last_turn))
    )


def _remove(project: Project, seat: Seat) -> None:
    name = seat.name
    for part in (seat.session, seat.owner, seat.mailbox, seat.supervision):
        project.records.delete(type(part), name)
    project.records.delete(Marker, name)
    project.records.delete(Sender, name)
    project.records.delete(SavedState, keys.of_number(seat.session.state_turn))
    project.marked.discard(name)
    project.ready[seat.session.agent].pop(name, None)
    project.ledger.queues.cool(name)
    del project.seats[name]

"""A child that its delegation did not name is history: retention removes it in the end."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.mail import keys
from turnwire_actors.mail.sequences import Sender
from turnwire_actors.session.state import SavedState, Unnamed
from turnwire_actors.session_actors import RecoveryMarker, SessionActors
from turnwire_actors.supervisor.queries import holds_on
from turnwire_actors.turn_owner.state import Turn

if TYPE_CHECKING:
    from turnwire_actors.project import Project


_PAGE = 200


def remove_unnamed(project: Project, after: str) -> str:
    """Looks at one page of old children. Returns where the next starts, if there is one."""
    cutoff = project.now - project.limits.retention_seconds
    page = project.reader.page(Unnamed, after, _PAGE)
    old = [child for child in page if child.created_at < cutoff]
    for child in old:
        actors = project.find(child.session)
        if actors and actors.session.created_at != child.created_at:
            project.records.delete(Unnamed, child.key)  # Someone has chosen this name since.
        elif actors and not project.messages.find(int(child.key)) and _is_unused(project, actors):
            project.records.delete(Unnamed, child.key)
            _remove(project, actors)
    return old[-1].key if len(old) == _PAGE else ""


def _is_unused(project: Project, actors: SessionActors) -> bool:
    name = actors.name
    return not (
        actors.needs_recovery
        or actors.session.children
        or name in project.changed
        or any(queue and queue.depth for queue in project.messages.queues.mailboxes.get(name, ()))
        or holds_on(project, actors)
        or project.records.get(Turn, keys.of_number(actors.owner.last_turn))
    )


def _remove(project: Project, actors: SessionActors) -> None:
    name = actors.name
    for part in (actors.session, actors.owner, actors.mailbox, actors.supervision):
        project.records.delete(type(part), name)
    project.records.delete(RecoveryMarker, name)
    project.records.delete(Sender, name)
    project.records.delete(SavedState, keys.of_number(actors.session.state_turn))
    project.to_recover.discard(name)
    project.ready[actors.session.agent].pop(name, None)
    project.messages.queues.cool(name)
    del project.loaded[name]

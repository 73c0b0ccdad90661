"""A session's errors. Later ones never replace the first."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.views.sessions import session_view

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.session_actors import SessionActors


KEPT_ERRORS = 8


def record_error(
    project: Project, actors: SessionActors, error: str, *, stops: bool = False
) -> None:
    owner = actors.owner
    if stops and not owner.stopped:
        # What stops a session explains its state, whatever earlier requests ran into.
        owner.stopped, owner.errors = True, (error, *(e for e in owner.errors if e != error))
    elif error not in owner.errors:
        owner.errors = (*owner.errors, error)
    owner.errors = owner.errors[:KEPT_ERRORS]
    project.save(actors, owner)
    project.announce(actors.name, changed=session_view(project, actors))

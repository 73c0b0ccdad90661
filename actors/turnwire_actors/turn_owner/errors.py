"""A session's errors. Later ones never replace the first."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.views.sessions import session_view

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.seat import Seat

KEPT_ERRORS = 8


def record_error(project: Project, seat: Seat, error: str, *, stops: bool = False) -> None:
    owner = seat.owner
    if stops and not owner.stopped:
        # What stops a session explains its state, whatever earlier requests ran into.
        owner.stopped, owner.errors = True, (error, *(e for e in owner.errors if e != error))
    elif error not in owner.errors:
        owner.errors = (*owner.errors, error)
    owner.errors = owner.errors[:KEPT_ERRORS]
    project.save(seat, owner)
    project.announce(seat.name, changed=session_view(project, seat))

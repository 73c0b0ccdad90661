"""A session's errors. Later ones never replace the first."""

from turnwire_actors.context import Context
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.views.sessions import session_view

KEPT_ERRORS = 8


def record_error(
    context: Context, actors: SessionActors, error: str, *, stops: bool = False
) -> None:
    owner = actors.owner
    if stops and not owner.stopped:
        # What stops a session explains its state, whatever earlier requests ran into.
        owner.stopped, owner.errors = True, (error, *(e for e in owner.errors if e != error))
    elif error not in owner.errors:
        owner.errors = (*owner.errors, error)
    owner.errors = owner.errors[:KEPT_ERRORS]
    context.save(owner)
    context.announce(actors.name, changed=session_view(context, actors))

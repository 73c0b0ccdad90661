"""Which sessions, and so which trees, an event concerns. Nothing here renders an event."""

from collections.abc import Iterable

from turnwire_actors.context import Context
from turnwire_actors.kernel.changes import Happening
from turnwire_actors.kernel.steps import MORE, Steps
from turnwire_actors.session.state import Session

_READS_PER_SLICE = 64


def sessions_of(event: Happening) -> tuple[str, ...]:
    """A message concerns both of its ends. "" stands for the whole project, as in a hold on it."""
    return event[2:4] if isinstance(event, tuple) else (event.session,)


def trees_of(context: Context, names: Iterable[str]) -> Steps[dict[str, tuple[str, ...]]]:
    """For each name, the roots of the trees that it is in: its ancestors, and itself."""
    trees, reads = {}, 0
    for name in names:
        actors = context.loaded.get(name)
        session = actors.session if actors else None
        if session is None and context.is_local(name):
            session = context.records.get(Session, name)
            if (reads := reads + 1) % _READS_PER_SLICE == 0:
                yield MORE
        trees[name] = (*session.ancestors, name) if session else (name,)
    return trees

"""EventService: the snapshot that a watch begins with."""

from collections.abc import Iterable

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.commands.sessions import list_sessions
from turnwire_actors.context import Context
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.times import timestamp
from turnwire_actors.session.queries import open_confirmations
from turnwire_actors.views.messages import first_page
from turnwire_actors.views.sessions import confirmation_view, session_view
from turnwire_api import v1 as pb


def snapshot(context: Context, caller: Caller, request: pb.WatchRequest) -> pb.Event:
    root = lookups.session(context, request.session, archived=True) if request.session else None
    everyone = pb.ListSessionsRequest(page_size=arguments.MAX_PAGE_SIZE)
    listed = list_sessions(context, caller, everyone)
    sessions = list(listed.sessions)
    if root:
        names = {session.name for session in sessions} | {
            actors.name for actors in context.active()
        }
        below = (s for s in map(context.actors, sorted(names)) if root.name in s.session.ancestors)
        sessions = [session_view(context, actors) for actors in (root, *below)]
    asked, more = first_page(open_confirmations(context, root.name if root else ""), 1000)
    found = pb.Snapshot(
        sessions=sessions[: arguments.MAX_PAGE_SIZE],
        confirmations=[confirmation_view(context, one) for one in asked],
        truncated=more or bool(listed.next_page_token),
    )
    return pb.Event(
        sequence=context.counters.events,
        at=timestamp(context.now),
        session=root.name if root else "",
        snapshot=found,
    )


def in_tree(context: Context, root: str, names: Iterable[str]) -> dict[str, bool]:
    """Whether each is the root or below it. "" stands for a hold on the whole project."""
    found = {name: context.find(name) for name in names}
    return {
        name: name in (root, "") or bool(actors and root in actors.session.ancestors)
        for name, actors in found.items()
    }

"""EventService: the snapshot that a watch begins with."""

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.commands.sessions import list_sessions
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.times import timestamp
from turnwire_actors.project import Project
from turnwire_actors.session.queries import open_confirmations
from turnwire_actors.views.messages import first_page
from turnwire_actors.views.sessions import confirmation_view, session_view
from turnwire_api import v1 as pb


def snapshot(project: Project, caller: Caller, request: pb.WatchRequest) -> pb.Event:
    root = lookups.session(project, request.session, archived=True) if request.session else None
    everyone = pb.ListSessionsRequest(page_size=arguments.MAX_PAGE_SIZE)
    listed = list_sessions(project, caller, everyone)
    sessions = list(listed.sessions)
    if root:
        names = {session.name for session in sessions} | {
            actors.name for actors in project.active()
        }
        below = (s for s in map(project.actors, sorted(names)) if root.name in s.session.ancestors)
        sessions = [session_view(project, actors) for actors in (root, *below)]
    asked, more = first_page(open_confirmations(project, root.name if root else ""), 1000)
    found = pb.Snapshot(
        sessions=sessions[: arguments.MAX_PAGE_SIZE],
        confirmations=[confirmation_view(project, one) for one in asked],
        truncated=more or bool(listed.next_page_token),
    )
    return pb.Event(
        sequence=project.counters.events,
        at=timestamp(project.now),
        session=root.name if root else "",
        snapshot=found,
    )

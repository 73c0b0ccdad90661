"""OperationService: one project's share of the calls about the server."""

from itertools import islice

from turnwire_actors.commands import arguments
from turnwire_actors.context import Context
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.times import duration, set_time
from turnwire_api import v1 as pb


def list_links(
    context: Context, caller: Caller, request: pb.ListLinksRequest
) -> pb.ListLinksResponse:
    """The backlog of each lane that leads over a link."""
    response = pb.ListLinksResponse()
    for (destination, _), parcels in context.outbox.lanes.items():
        if link := destination.partition("@")[2]:
            backlog = response.links.add(name=link, outbox_depth=len(parcels))
            backlog.oldest_age.CopyFrom(duration(context.now - next(iter(parcels.values())).at))
    return response


def list_progress(
    context: Context, caller: Caller, request: pb.ListProgressRequest
) -> pb.ListProgressResponse:
    response = pb.ListProgressResponse()
    for command in islice(context.intents.commands.values(), arguments.MAX_PAGE_SIZE):
        progress = command.progress
        shown = response.progress.add(
            project=context.name, command=progress.command, by=progress.by
        )
        shown.session, shown.done = (
            progress.scope if context.is_local(progress.scope) else "",
            progress.done,
        )
        set_time(shown.started_at, progress.started_at)
    return response

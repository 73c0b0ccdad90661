"""OperationService: one project's share of the calls about the server."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.times import duration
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
    """The long commands under way. Every command still ends in the batch that begins it."""
    return pb.ListProgressResponse()

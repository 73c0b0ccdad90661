"""Calls about the server itself."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import asdict
from itertools import repeat

from turnwire_actors import Caller
from turnwire_api import __version__
from turnwire_api import v1 as pb
from turnwire_services.node import Node
from turnwire_services.rpc.router import check_covers_all
from turnwire_services.rpc.spanning.listings import projects_in
from turnwire_services.rpc.spanning.shares import shares

FEATURES = ("history", "steps")


async def get_server(
    node: Node, caller: Caller, request: pb.GetServerRequest
) -> pb.GetServerResponse:
    engine = node.router.engine
    return pb.GetServerResponse(
        version=__version__,
        store=engine.store.name,
        format_version=engine.store.format_version,
        settings=asdict(engine.limits),
        projects=await node.router.projects(caller),
        default_project=caller.home,
        features=FEATURES,
        token=None if caller.is_turn else node.router.authenticator.tokens.described(caller),
        workers={
            agent: count
            for agent, attached in engine.pool.by_agent.items()
            if (count := sum(_shares_a_project(one.projects, caller) for one in attached))
        },
    )


def _shares_a_project(projects: frozenset[str] | None, caller: Caller) -> bool:
    return projects is None or any(map(caller.covers, projects))


async def backup(
    node: Node, caller: Caller, request: pb.BackupRequest
) -> AsyncIterator[pb.BackupResponse]:
    check_covers_all(caller, "a backup")
    async with aclosing(node.router.engine.store.backup()) as chunks:
        async for chunk in chunks:
            yield pb.BackupResponse(chunk=chunk)


async def list_links(
    node: Node, caller: Caller, request: pb.ListLinksRequest
) -> pb.ListLinksResponse:
    links = {link.name: link for link in await node.peers.check_links()}
    asked = zip(await node.router.projects(caller), repeat(request))
    async for share in shares(node, caller, "ListLinks", asked):
        for backlog in share.links:
            missing = pb.Link(name=backlog.name, error="it is not in this server's config")
            link = links.setdefault(backlog.name, missing)
            ages = (one.oldest_age.ToNanoseconds() for one in (link, backlog))
            link.oldest_age.FromNanoseconds(max(ages))
            link.outbox_depth += backlog.outbox_depth
    return pb.ListLinksResponse(links=links.values())


async def get_cluster(
    node: Node, caller: Caller, request: pb.GetClusterRequest
) -> pb.GetClusterResponse:
    return await node.describe_cluster(caller)


async def list_progress(
    node: Node, caller: Caller, request: pb.ListProgressRequest
) -> pb.ListProgressResponse:
    response = pb.ListProgressResponse()
    asked = zip(await projects_in(node, caller, request.project), repeat(request))
    async for share in shares(node, caller, "ListProgress", asked):
        response.MergeFrom(share)
    return response

"""Deletes a tree that may reach into other projects.

Each project deletes its part in one stored command. The parts furthest from the root go first, so
a deletion that a crash cuts short leaves its root, and can be asked for again.
"""

from collections.abc import AsyncIterator

from turnwire_actors import Caller, Refusal, deleting, resolve
from turnwire_api import internal
from turnwire_api import v1 as pb
from turnwire_services.node import Node
from turnwire_services.rpc.router import check_covers

MAX_ERRORS = 1000


async def delete_session(
    node: Node, caller: Caller, request: pb.DeleteSessionRequest
) -> pb.DeleteSessionResponse:
    request.name = resolve(request.name, caller.home, "name").full
    response = await _delete(node, caller, internal.Subtree(request=request), set())
    await node.router.engine.scrubbing.finish(lambda: node.router.stopping)
    return response


async def _delete(
    node: Node, caller: Caller, subtree: internal.Subtree, reached: set[tuple[str, str]]
) -> pb.DeleteSessionResponse:
    """A tree may lead back into a project, so two of its parts can list the same child."""
    request, elsewhere = subtree.request, pb.DeleteSessionResponse()
    project = check_covers(caller, resolve(request.name, "").project)
    if request.tree and (await _parents(node, caller, subtree)):
        # Or the parents would wake as their children go, and might make more.
        stop = pb.CancelRequest(session=request.name, tree=True, reason="it is being deleted")
        await node.router.call("Cancel", caller, stop, project)
    async for parent, child in _far_children(node, caller, subtree, elsewhere):
        if (parent, child) in reached:
            continue
        reached.add((parent, child))
        below = pb.DeleteSessionRequest(name=child, tree=True, request_id=request.request_id)
        branch = internal.Subtree(request=below, parent=parent)
        if request.tree:
            await _delete_branch(node, caller, branch, reached, elsewhere)
        elif await _may_exist(node, caller, branch):
            raise deleting.has_children(request.name, child)
    if len(elsewhere.errors) > MAX_ERRORS:
        elsewhere.errors[MAX_ERRORS - 1 :] = ["there are more, which are left out"]
    whole = internal.DeleteSubtreeRequest(subtree=subtree, elsewhere=elsewhere)
    response: pb.DeleteSessionResponse = await node.router.call(
        "DeleteSubtree", caller, whole, project
    )
    return response


async def _delete_branch(
    node: Node,
    caller: Caller,
    branch: internal.Subtree,
    reached: set[tuple[str, str]],
    total: pb.DeleteSessionResponse,
) -> None:
    child = resolve(branch.request.name, "")
    if child.link:
        total.errors.append(f"{child.full}: it is on the server {child.link}, so delete it there")
        return
    try:
        done = await _delete(node, caller, branch, reached)
    except Refusal as refusal:
        if node.router.stopping:
            raise
        if refusal.reason != pb.REASON_SESSION_NOT_FOUND:
            total.errors.append(f"{child.full}: {refusal.message}")
        return
    total.deleted += done.deleted
    total.errors.extend(done.errors)


async def _may_exist(node: Node, caller: Caller, branch: internal.Subtree) -> bool:
    """A parent remembers a child elsewhere even after that child has been deleted."""
    if resolve(branch.request.name, "").link:
        return True
    try:
        await _parents(node, caller, branch)
    except Refusal as refusal:
        return refusal.reason != pb.REASON_SESSION_NOT_FOUND
    return True


async def _parents(
    node: Node, caller: Caller, subtree: internal.Subtree
) -> list[internal.ListFarChildrenResponse.Parent]:
    project = check_covers(caller, resolve(subtree.request.name, "").project)
    parents, token = [], ""
    while True:
        asked = internal.ListFarChildrenRequest(subtree=subtree, page_token=token)
        page = await node.router.call("ListFarChildren", caller, asked, project)
        parents += page.parents
        if not (token := page.next_page_token):
            return parents


async def _far_children(
    node: Node, caller: Caller, subtree: internal.Subtree, total: pb.DeleteSessionResponse
) -> AsyncIterator[tuple[str, str]]:
    """Each with its parent. Those that a parent has forgotten are searched for."""
    parents = await _parents(node, caller, subtree)
    for parent in parents:
        for child in parent.children:
            yield parent.name, child
    forgetful = {parent.name for parent in parents if parent.full}
    home = resolve(subtree.request.name, "").project
    for project in await node.router.projects(caller) if forgetful else ():
        token = ""
        while project != home:
            asked = pb.ListSessionsRequest(page_size=1000, page_token=token)
            try:
                page = await node.router.call("ListSessions", caller, asked, project)
            except Refusal as refusal:
                total.errors.append(f"{project}: {refusal.message}")
                break
            for session in page.sessions:
                if session.parent in forgetful:
                    yield session.parent, session.name
            if not (token := page.next_page_token):
                break

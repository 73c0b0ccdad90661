"""Calls about sessions and workers that can reach into other projects."""

import asyncio
from collections import defaultdict
from typing import Any

from turnwire_actors import (
    MAX_FINDINGS,
    SERVER,
    Caller,
    Refusal,
    arguments,
    check_name,
    invalid,
    parse_id,
    resolve,
    session_service,
)
from turnwire_api import internal
from turnwire_api import v1 as pb
from turnwire_services.node import Node
from turnwire_services.rpc.router import check_covers

_HOPS = 8


async def renew_leases(
    node: Node, caller: Caller, request: pb.RenewLeasesRequest
) -> pb.RenewLeasesResponse:
    arguments.check_ids(request.ids, "ids")
    if node.router.engine.pool.hear(caller.own(request.worker_id)):
        node.router.engine.wake.set()  # A renewal with no ids reaches no project.
    shares: dict[str, list[str]] = defaultdict(list)
    for id in request.ids:
        project = parse_id(id)[0]
        shares[project if project and caller.covers(project) else ""].append(id)
    response = pb.RenewLeasesResponse(stale_ids=shares.pop("", []))
    calls = (
        node.router.call(
            "RenewLeases", caller, pb.RenewLeasesRequest(worker_id=request.worker_id, ids=ids), name
        )
        for name, ids in shares.items()
    )
    # One project that is out of reach must not cost the worker its turns in the others.
    results = await asyncio.gather(*calls, return_exceptions=True)
    failures = [result for result in results if isinstance(result, BaseException)]
    if failures and len(failures) == len(results):
        raise failures[0]
    for result in results:
        if not isinstance(result, BaseException):
            response.MergeFrom(result)
    return response


async def create_session(node: Node, caller: Caller, request: pb.CreateSessionRequest) -> Any:
    router = node.router
    child = resolve(request.name, caller.home, "name")
    if child.link:
        check_name(f"{child.name}@{child.link}", "name")  # It refuses the "@".
    check_covers(caller, child.project)
    parent = resolve(request.parent, child.project, "parent") if request.parent else child
    if parent.link:
        raise invalid("parent", "is on another server: its own turn must delegate to this child")
    if child.project not in router.engine.hosted or child.project in node.counting:
        await _check_room_for(node, child.project)
    if parent.project == child.project:
        return await router.call("CreateSession", caller, request)
    request.name, request.parent = child.full, parent.full
    adoption = internal.AdoptRequest(child=request)
    adopted = await router.call("Adopt", caller, adoption, check_covers(caller, parent.project))
    whole = pb.ParcelChild(session=request, ancestors=adopted.ancestors)
    return await router.call("CreateChild", caller, whole, child.project)


async def update_session(node: Node, caller: Caller, request: pb.UpdateSessionRequest) -> Any:
    """A session's own project cannot see the ceiling of a parent in another."""
    router = node.router
    if request.permissions.names or request.ceiling.names:
        asked = pb.GetSessionRequest(name=request.name)
        child = (await router.call("GetSession", caller, asked)).session
        parent = resolve(child.parent or child.name, "")
        if not parent.link and parent.project != resolve(child.name, "").project:
            try:
                asked = pb.GetSessionRequest(name=parent.full)
                ceiling = (await router.call("GetSession", SERVER, asked)).session.ceiling
            except Refusal as refusal:
                if refusal.reason != pb.REASON_SESSION_NOT_FOUND:
                    raise
                ceiling = sorted({*child.permissions, *child.ceiling})  # The parent was deleted.
            session_service.check_far_ceiling(request, child, ceiling)
    return await router.call("UpdateSession", caller, request)


async def _check_room_for(node: Node, project: str) -> None:
    engine = node.router.engine
    if engine.store.name == "sqlite":  # A single server hosts them all, so it need list none.
        engine.limits.check("projects", len(engine.hosted) + 1, "the projects")
        return
    node.counting[project] += 1
    try:
        names = await node.router.all_projects()
    finally:
        node.counting[project] -= 1
        if not node.counting[project]:
            del node.counting[project]
    if project not in names:
        engine.limits.check("projects", len(names) + 1, "the projects")


async def explain(node: Node, caller: Caller, request: pb.ExplainRequest) -> pb.ExplainResponse:
    response: pb.ExplainResponse = await node.router.call("Explain", caller, request)
    findings = await _follow(node, caller, list(response.findings), set(), _HOPS, MAX_FINDINGS)
    return pb.ExplainResponse(session=response.session, findings=findings)


async def _follow(
    node: Node, caller: Caller, findings: list[pb.Finding], seen: set[str], hops: int, room: int
) -> list[pb.Finding]:
    """Goes on through each session elsewhere that a finding waits for."""
    whole: list[pb.Finding] = []
    for finding in findings:
        if len(whole) == room:
            break
        whole.append(finding)
        far = finding.through
        if not far or far in seen or not hops or "@" in finding.session:
            continue
        seen.add(far)
        try:
            inspection = await node.peers.inspect(caller, far, finding.message_id, finding.session)
            there = list(inspection.findings)
        except Refusal as refusal:
            there = [pb.Finding(session=far, text=f"cannot be seen: {refusal.message}")]
        for deeper in there:
            deeper.depth += finding.depth + 1
        whole += await _follow(node, caller, there, seen, hops - 1, room - len(whole))
    return whole

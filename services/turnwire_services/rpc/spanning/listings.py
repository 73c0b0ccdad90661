"""Listings over several projects. A page token is a project's name, then its own token."""

from typing import Any

from turnwire_actors import (
    PAGE_BYTES,
    Caller,
    Refusal,
    check_name,
    denied,
    history_service,
    invalid,
    page_size,
    question_service,
    quoted,
    resolve,
)
from turnwire_api import v1 as pb
from turnwire_services.engine.pacer import paced
from turnwire_services.node import Node
from turnwire_services.rpc.router import check_covers

UNREACHABLE = (pb.REASON_UNAVAILABLE, pb.REASON_STORAGE_FAILED)
_Asked = pb.ListConfirmationsRequest | pb.ListQuestionsRequest


async def projects_in(node: Node, caller: Caller, project: str) -> list[str]:
    if not project:
        return await node.router.projects(caller)
    if caller.is_turn and project != caller.home:
        raise denied("a turn reads only its own project")
    return [check_covers(caller, check_name(project, "project"))]


async def list_sessions(
    node: Node, caller: Caller, request: pb.ListSessionsRequest
) -> pb.ListSessionsResponse:
    response = pb.ListSessionsResponse()
    projects = await projects_in(node, caller, request.project)
    await _fill(node, caller, "ListSessions", projects, request, response, response.sessions)
    return response


async def list_requests(
    node: Node, caller: Caller, request: pb.ListRequestsRequest
) -> pb.ListRequestsResponse:
    history_service.request_filter(caller, request)  # It refuses bad filters, even with no project.
    response, project = pb.ListRequestsResponse(), request.project
    if request.session and not project:
        to = resolve(request.session, caller.home)
        project = "" if to.link else to.project
    projects = await projects_in(node, caller, project)
    await _fill(node, caller, "ListRequests", projects, request, response, response.requests)
    return response


async def list_confirmations(
    node: Node, caller: Caller, request: pb.ListConfirmationsRequest
) -> pb.ListConfirmationsResponse:
    projects = await _projects_under(node, caller, request)
    response = pb.ListConfirmationsResponse()
    found = response.confirmations
    await _fill(node, caller, "ListConfirmations", projects, request, response, found)
    if request.under and node.peers.links and not response.next_page_token:
        await _add_linked(node, caller, request, response, "confirmations")
    return response


async def list_questions(
    node: Node, caller: Caller, request: pb.ListQuestionsRequest
) -> pb.ListQuestionsResponse:
    response, projects = pb.ListQuestionsResponse(), await _projects_under(node, caller, request)
    await _fill(node, caller, "ListQuestions", projects, request, response, response.questions)
    # One behind a link has no requester or request on this server.
    is_unfiltered = question_service.sees_all(caller) and not request.message_id
    if request.under and node.peers.links and not response.next_page_token and is_unfiltered:
        await _add_linked(node, caller, request, response, "questions")
    return response


async def _projects_under(node: Node, caller: Caller, request: _Asked) -> list[str]:
    """It also gives the request's `under` its full address."""
    projects = await projects_in(node, caller, request.project)
    if not request.under:
        return projects
    root = resolve(request.under, caller.home, "under")
    request.under = root.full
    return sorted({*projects, check_covers(caller, root.project)})


async def _add_linked(
    node: Node,
    caller: Caller,
    request: _Asked,
    response: pb.ListConfirmationsResponse | pb.ListQuestionsResponse,
    field: str,
) -> None:
    """Those of the descendants behind links. They go on the last page."""
    asked = pb.PreviewRecoveryRequest(scope=pb.Scope(session=request.under))
    delegations = list((await node.router.call("PreviewRecovery", caller, asked)).recovery.children)
    seen: set[str] = set()
    filled, since = response.ByteSize(), request.since.ToMicroseconds()
    async for one in paced(delegations):  # It grows as the tree leads through other projects.
        place = resolve(one.child, "").place
        if one.outcome or one.child in seen or place == resolve(one.parent, "").place:
            continue
        seen.add(one.child)
        try:
            there = await node.peers.inspect(caller, one.child, one.message_id, one.parent)
        except Refusal as refusal:
            if one.link or refusal.reason in UNREACHABLE:
                response.errors.append(f"{one.child}: {refusal.message}")
            continue
        delegations += there.recovery.children
        if not one.link:
            continue
        if request.settled:  # A link shows only open ones.
            response.errors.append(f"{one.child}: list its ended ones on the server {one.link}")
            continue
        if filled + there.ByteSize() > PAGE_BYTES * 3 // 2:
            response.errors.append(f"{one.child}: its {field} do not fit in this page")
        else:
            found = [c for c in getattr(there, field) if c.asked_at.ToMicroseconds() >= since]
            getattr(response, field).extend(found)
            filled += sum(asked.ByteSize() for asked in found)
        response.errors.extend(
            f"{finding.session} waits for {finding.through}: list that on the server {one.link}"
            for finding in there.findings
            if finding.through
        )


async def _fill(
    node: Node,
    caller: Caller,
    name: str,
    projects: list[str],
    request: Any,
    response: Any,
    out: Any,
) -> None:
    start, colon, token = request.page_token.partition(":")
    if request.page_token and not (colon and start):
        raise invalid("page_token", f"{quoted(request.page_token)} did not come from this listing")
    size, filled = page_size(request.page_size), 0
    for project in (project for project in projects if project >= start):
        if len(out) == size or filled > PAGE_BYTES // 2:
            response.next_page_token = f"{project}:"
            return
        share = type(request)()
        share.CopyFrom(request)
        share.page_size, share.page_token = size - len(out), token if project == start else ""
        try:
            page = await node.router.call(name, caller, share, project)
        except Refusal as refusal:
            if refusal.reason not in UNREACHABLE or node.router.stopping:
                raise
            response.errors.append(f"{project}: {refusal.message}")
            filled += len(response.errors[-1])
            continue
        response.MergeFrom(page)
        filled += page.ByteSize()  # Measuring the whole response would serialise it each time.
        if page.next_page_token:
            response.next_page_token = f"{project}:{page.next_page_token}"
            return

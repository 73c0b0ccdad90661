"""Holds and continuation settings, whose scope can be every project."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

from turnwire_actors import (
    EVERYWHERE,
    KEPT_HISTORY,
    MAX_ITEMS,
    Caller,
    Globals,
    Hold,
    Refusal,
    Supervisor,
    arguments,
    hold_view,
    parse_id,
)
from turnwire_api import internal
from turnwire_api import v1 as pb
from turnwire_services.node import Node
from turnwire_services.rpc.router import check_covers_all
from turnwire_services.rpc.spanning.listings import UNREACHABLE, projects_in


async def place_hold(node: Node, caller: Caller, request: pb.PlaceHoldRequest) -> Any:
    if not request.scope.all:
        return await node.router.call("PlaceHold", caller, request)
    hold = _action(node, caller, pb.HOLD_ACTION_HOLD, request.reason)
    await _change_globals(node, caller, lambda settings: setattr(settings, "hold", hold))
    return pb.PlaceHoldResponse(hold=await _record(node, hold))


async def release(node: Node, caller: Caller, request: pb.ReleaseRequest) -> Any:
    if not request.scope.all:
        return await node.router.call("Release", caller, request)
    action = _action(node, caller, pb.HOLD_ACTION_RELEASE, request.reason)
    if not request.item_ids:
        await _change_globals(node, caller, lambda settings: setattr(settings, "hold", None))
    shares = await _in_each(node, caller, "Release", request)
    response = pb.ReleaseResponse(record=await _record(node, action))
    for share in shares:
        response.remaining.extend(h for h in share.remaining if h not in response.remaining)
    return response


async def discard(node: Node, caller: Caller, request: pb.DiscardRequest) -> Any:
    if not request.scope.all:
        return await node.router.call("Discard", caller, request)
    action = _action(node, caller, pb.HOLD_ACTION_DISCARD, request.reason)
    action.count = sum(one.record.count for one in await _in_each(node, caller, "Discard", request))
    return pb.DiscardResponse(record=await _record(node, action))


async def get_hold_status(node: Node, caller: Caller, request: pb.GetHoldStatusRequest) -> Any:
    if not request.scope.all:
        return await node.router.call("GetHoldStatus", caller, request)
    response = pb.GetHoldStatusResponse()
    if everywhere := node.router.engine.globals.hold:
        response.holds.append(hold_view("", everywhere))
    async with node.router.engine.lock:
        history = [hold_view("", action) for action in _journal(node).history]
    for project in node.router.projects(caller):
        try:
            share = await node.router.call("GetHoldStatus", caller, request, project)
        except Refusal as refusal:
            if refusal.reason not in UNREACHABLE:
                raise
            response.errors.append(f"{project}: {refusal.message}")
            continue
        response.holds.extend(hold for hold in share.holds if not hold.scope.all)
        response.exceptions.extend(share.exceptions)
        response.items.extend(share.items)
        response.errors.extend(share.errors)
        history += (record for record in share.history if not record.scope.all)
    response.history.extend(sorted(history, key=lambda r: r.at.ToNanoseconds())[-MAX_ITEMS:])
    if len(response.items) > 2 * MAX_ITEMS:
        del response.items[2 * MAX_ITEMS :]
        response.errors.append(f"only the first {2 * MAX_ITEMS} items are listed")
    response.complete = not response.errors
    return response


async def set_continuation(node: Node, caller: Caller, request: pb.SetContinuationRequest) -> Any:
    setting = request.setting
    if setting.project:
        (project,) = projects_in(node, caller, setting.project)
        return await node.router.call("SetContinuation", caller, request, project)
    check_covers_all(caller, "a global setting")
    agent = setting.agent and arguments.name(node.router.engine.limits, setting.agent, "agent")

    def change(settings: Globals) -> None:
        settings.continuation.pop(agent, None)
        if setting.HasField("enabled"):
            settings.continuation[agent] = setting.enabled

    await _change_globals(node, caller, change)
    return pb.SetContinuationResponse()


async def list_continuation(
    node: Node, caller: Caller, request: pb.ListContinuationRequest
) -> pb.ListContinuationResponse:
    response = pb.ListContinuationResponse(default_enabled=node.settings.continuation)
    for agent, enabled in sorted(node.router.engine.globals.continuation.items()):
        response.settings.add(agent=agent, enabled=enabled)
    for project in projects_in(node, caller, request.project):
        response.MergeFrom(await node.router.call("ListContinuation", caller, request, project))
    return response


def _action(node: Node, caller: Caller, action: pb.HoldAction, reason: str) -> Hold:
    check_covers_all(caller, "the scope `all`")
    engine = node.router.engine
    reason = arguments.text(engine.limits, reason, "reason")
    return Hold(action, EVERYWHERE, caller.name, engine.clock(), reason)


def _journal(node: Node) -> Supervisor:
    """The server's own history of actions on everything, which needs no project to exist."""
    return node.records.get(Supervisor) or Supervisor()


async def _record(node: Node, action: Hold) -> pb.HoldRecord:
    async with node.changing_records():
        journal = _journal(node)
        journal.history = [*journal.history, action][-KEPT_HISTORY:]
        await node.records.put(journal)
    return hold_view("", action)


async def _change_globals(node: Node, caller: Caller, change: Callable[[Globals], None]) -> None:
    """Once stored it binds every project's next batch, even after a crash. This waits for each."""

    def changed(old: Globals) -> Globals:
        new = deepcopy(old)
        new.version += 1
        change(new)
        return new

    await node.update_globals(changed)
    for project in node.router.projects(caller):
        await node.router.call("Touch", caller, internal.Done(), project)


async def _in_each(
    node: Node, caller: Caller, name: str, request: pb.ReleaseRequest | pb.DiscardRequest
) -> list[Any]:
    named = sorted({parse_id(id)[0] or caller.home for id in request.item_ids})
    responses = []
    for project in named or node.router.projects(caller):
        ids = [id for id in request.item_ids if (parse_id(id)[0] or caller.home) == project]
        share = type(request)(scope=request.scope, reason=request.reason, item_ids=ids)
        responses.append(await node.router.call(name, caller, share, project))
    return responses

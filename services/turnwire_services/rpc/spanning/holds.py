"""Holds and continuation settings, whose scope can be every project."""

import heapq
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from copy import deepcopy
from functools import partial
from itertools import repeat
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
from turnwire_services.engine.pacer import paced
from turnwire_services.node import Node
from turnwire_services.rpc.router import check_covers_all
from turnwire_services.rpc.spanning.listings import UNREACHABLE, projects_in
from turnwire_services.rpc.spanning.shares import shares


async def place_hold(node: Node, caller: Caller, request: pb.PlaceHoldRequest) -> Any:
    if not request.scope.all:
        return await node.router.call("PlaceHold", caller, request)
    hold = _action(node, caller, pb.HOLD_ACTION_HOLD, request.reason)
    await change_globals(node, caller, lambda settings: setattr(settings, "hold", hold))
    return pb.PlaceHoldResponse(hold=await _record(node, hold))


async def release(node: Node, caller: Caller, request: pb.ReleaseRequest) -> Any:
    if not request.scope.all:
        return await node.router.call("Release", caller, request)
    action = _action(node, caller, pb.HOLD_ACTION_RELEASE, request.reason)
    if not request.item_ids:
        await change_globals(node, caller, lambda settings: setattr(settings, "hold", None))
    response, listed = pb.ReleaseResponse(), set()
    async for share in _in_each(node, caller, "Release", request):
        for hold in share.remaining:
            if (identity := hold.SerializeToString()) not in listed:
                listed.add(identity)
                response.remaining.append(hold)
    response.record.CopyFrom(await _record(node, action))
    return response


async def discard(node: Node, caller: Caller, request: pb.DiscardRequest) -> Any:
    if not request.scope.all:
        return await node.router.call("Discard", caller, request)
    action = _action(node, caller, pb.HOLD_ACTION_DISCARD, request.reason)
    async for share in _in_each(node, caller, "Discard", request):
        action.count += share.record.count
    return pb.DiscardResponse(record=await _record(node, action))


async def get_hold_status(node: Node, caller: Caller, request: pb.GetHoldStatusRequest) -> Any:
    if not request.scope.all:
        return await node.router.call("GetHoldStatus", caller, request)
    response = pb.GetHoldStatusResponse()
    if everywhere := node.router.engine.globals.hold:
        response.holds.append(hold_view("", everywhere))
    async with node.reading_records():
        journal = _journal(node)
    history, items = _History(), 0
    history.add(hold_view("", action) for action in journal.history)
    for project in await node.router.projects(caller):
        try:
            share = await node.router.call("GetHoldStatus", caller, request, project)
        except Refusal as refusal:
            if refusal.reason not in UNREACHABLE:
                raise
            response.errors.append(f"{project}: {refusal.message}")
            continue
        response.holds.extend(hold for hold in share.holds if not hold.scope.all)
        response.exceptions.extend(share.exceptions)
        response.items.extend(share.items[: 2 * MAX_ITEMS - len(response.items)])
        items += len(share.items)
        response.errors.extend(share.errors)
        history.add(record for record in share.history if not record.scope.all)
    response.history.extend(history.latest())
    if items > 2 * MAX_ITEMS:
        response.errors.append(f"only the first {2 * MAX_ITEMS} items are listed")
    response.complete = not response.errors
    return response


class _History:
    """Keeps the latest `MAX_ITEMS` of the records that it is given."""

    def __init__(self) -> None:
        self._heap: list[tuple[int, int, bytes]] = []
        self._count = 0

    def add(self, records: Iterable[pb.HoldRecord]) -> None:
        for record in records:
            self._count += 1
            # The record itself would keep the whole of its project's answer in memory.
            entry = record.at.ToNanoseconds(), self._count, record.SerializeToString()
            heapq.heappush(self._heap, entry)
            if len(self._heap) > MAX_ITEMS:
                heapq.heappop(self._heap)

    def latest(self) -> Iterator[pb.HoldRecord]:
        return (pb.HoldRecord.FromString(record) for _, _, record in sorted(self._heap))


async def set_continuation(node: Node, caller: Caller, request: pb.SetContinuationRequest) -> Any:
    setting = request.setting
    if setting.project:
        (project,) = await projects_in(node, caller, setting.project)
        return await node.router.call("SetContinuation", caller, request, project)
    check_covers_all(caller, "a global setting")
    agent = setting.agent and arguments.name(node.router.engine.limits, setting.agent, "agent")

    def change(settings: Globals) -> None:
        settings.continuation.pop(agent, None)
        if setting.HasField("enabled"):
            settings.continuation[agent] = setting.enabled

    await change_globals(node, caller, change)
    return pb.SetContinuationResponse()


async def list_continuation(
    node: Node, caller: Caller, request: pb.ListContinuationRequest
) -> pb.ListContinuationResponse:
    response = pb.ListContinuationResponse(default_enabled=node.settings.continuation)
    for agent, enabled in sorted(node.router.engine.globals.continuation.items()):
        response.settings.add(agent=agent, enabled=enabled)
    asked = zip(await projects_in(node, caller, request.project), repeat(request))
    async for share in shares(node, caller, "ListContinuation", asked):
        response.MergeFrom(share)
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


async def change_globals(node: Node, caller: Caller, change: Callable[[Globals], None]) -> None:
    """Once stored it binds every project's next batch, even after a crash. This waits for each."""

    def changed(old: Globals) -> Globals:
        new = deepcopy(old)
        new.version += 1
        change(new)
        return new

    version = (await node.update_globals(changed)).version
    node.published = max(node.published, version)
    async with node.one_at_a_time["globals"]:
        if node.spread < version:  # Changes that came during one round share the next.
            latest = node.published
            asked = zip(await node.router.projects(caller), repeat(internal.Done()))
            async for _ in shares(node, caller, "Touch", asked):
                pass
            node.spread = latest


async def _in_each(
    node: Node, caller: Caller, name: str, request: pb.ReleaseRequest | pb.DiscardRequest
) -> AsyncIterator[Any]:
    named: dict[str, list[str]] = defaultdict(list)
    async for id in paced(request.item_ids):
        named[parse_id(id)[0] or caller.home].append(id)
    asking = partial(type(request), scope=request.scope, reason=request.reason)
    # One at a time, so that an item that is refused stops the command there.
    for project in sorted(named):
        yield await node.router.call(name, caller, asking(item_ids=named[project]), project)
    if not named:
        asked = zip(await node.router.projects(caller), repeat(asking()))
        async for share in shares(node, caller, name, asked):
            yield share

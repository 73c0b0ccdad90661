"""The recovery preview across projects and links. What it cannot reach, it names."""

from collections.abc import MutableSequence, Sequence
from itertools import count, takewhile
from typing import Any

from turnwire_actors import Caller, Refusal, hold_view, resolve, timestamp
from turnwire_api import __version__
from turnwire_api import v1 as pb
from turnwire_services.engine.pacer import paced
from turnwire_services.node import Node
from turnwire_services.rpc.spanning.listings import UNREACHABLE

_MAX_BYTES = 3 << 20
_LISTS = ("offers", "children", "queued", "deferred", "timers", "held", "turns", "holds")
_ENTRY_BYTES = 4
"""What protobuf spends on an entry of a list, beyond the entry."""


async def get_session(
    node: Node, caller: Caller, request: pb.GetSessionRequest
) -> pb.GetSessionResponse:
    state_only = pb.GetSessionRequest()
    state_only.CopyFrom(request)
    state_only.include_recovery = False
    response: pb.GetSessionResponse = await node.router.call("GetSession", caller, state_only)
    if request.include_recovery:
        asked = pb.PreviewRecoveryRequest(scope=pb.Scope(session=response.session.name))
        response.recovery.CopyFrom((await preview_recovery(node, caller, asked)).recovery)
    return response


async def preview_recovery(
    node: Node, caller: Caller, request: pb.PreviewRecoveryRequest
) -> pb.PreviewRecoveryResponse:
    response: pb.PreviewRecoveryResponse
    if request.scope.all:
        response = pb.PreviewRecoveryResponse(recovery=await _everywhere(node, caller, request))
    else:
        response = await node.router.call("PreviewRecovery", caller, request)
    await _follow_children(node, caller, response.recovery, everywhere=request.scope.all)
    return response


async def _everywhere(
    node: Node, caller: Caller, request: pb.PreviewRecoveryRequest
) -> pb.Recovery:
    engine = node.router.engine
    whole = pb.Recovery(evaluated_at=timestamp(engine.clock()), server_version=__version__)
    whole.continuation.enabled = engine.globals.continuation.get("", node.settings.continuation)
    whole.continuation.source = "global"
    if engine.globals.hold:
        whole.holds.append(hold_view("", engine.globals.hold))
    merger = _Merger(whole)
    for project in await node.router.projects(caller):
        try:
            share = (await node.router.call("PreviewRecovery", caller, request, project)).recovery
        except Refusal as refusal:
            if refusal.reason not in UNREACHABLE:
                raise
            whole.errors.append(f"the project {project} cannot be reached: {refusal.message}")
            continue
        whole.event_sequence += share.event_sequence
        await merger.add(share, project)
    return whole


class _Merger:
    """Adds shares to a preview, each at a cost that depends on that share alone."""

    def __init__(self, whole: pb.Recovery) -> None:
        self._whole, self._bytes = whole, whole.ByteSize()
        self._known: dict[str, set[object]] = {}

    async def add(self, share: pb.Recovery, name: str) -> None:
        whole = self._whole
        whole.would_start_turn_on_restart |= share.would_start_turn_on_restart
        if self._bytes + share.ByteSize() > _MAX_BYTES:
            whole.errors.append(f"{name} does not fit in this response: preview it alone")
            self._bytes += len(whole.errors[-1]) + _ENTRY_BYTES
            return
        for field in (*_LISTS, "errors"):
            await self._add_new(field, getattr(whole, field), getattr(share, field))
        resumed, more = whole.continuation, share.continuation
        await self._add_new("candidates", resumed.candidates, more.candidates)
        await self._add_new("prepared", resumed.prepared, more.prepared)
        resumed.candidate_turn_id = resumed.candidate_turn_id or more.candidate_turn_id

    async def _add_new(self, field: str, out: MutableSequence[Any], more: Sequence[Any]) -> None:
        """A tree can leave a project and come back to it, so shares overlap."""
        if not more:
            return
        if field not in self._known:
            self._known[field] = {_identity(one) async for one in paced(out)}
        known, added = self._known[field], []
        async for one in paced(more):
            if (identity := _identity(one)) not in known:
                added.append(identity)
                out.append(one)
                self._bytes += _ENTRY_BYTES + (len(one) if isinstance(one, str) else one.ByteSize())
        known.update(added)


def _identity(entry: Any) -> object:
    if isinstance(entry, str):
        return entry
    if isinstance(entry, pb.Delegation):
        return entry.message_id
    if isinstance(entry, pb.PredictedTurn):
        return entry.session
    if isinstance(entry, pb.Item):
        return entry.id, entry.session, entry.detail
    return entry.SerializeToString()


async def _follow_children(
    node: Node, caller: Caller, recovery: pb.Recovery, *, everywhere: bool
) -> None:
    """Adds what each child elsewhere is doing. A restart here starts no turn behind a link."""
    failed: set[str] = set()
    merged: set[str] = set()
    merger = _Merger(recovery)
    # The list grows as the tree leads through other projects.
    async for index in paced(takewhile(lambda index: index < len(recovery.children), count())):
        child = recovery.children[index]
        place = resolve(child.child, "").place
        is_local = place == resolve(child.parent, "").place
        if is_local or place in failed or (child.outcome and (child.link or everywhere)):
            continue
        try:
            there = await node.peers.inspect(caller, child.child, child.message_id, child.parent)
        except Refusal as refusal:
            failed.add(place)
            recovery.errors.append(f"{child.child} cannot be reached: {refusal.message}")
            continue
        if there.HasField("message") and not child.outcome:
            child.state, child.outcome = there.message.state, there.message.outcome
            if there.reply_in_transit and child.link:
                recovery.errors.append(f"the result of {child.message_id} is leaving {place}")
        if there.HasField("recovery") and not everywhere and child.child not in merged:
            merged.add(child.child)
            await merger.add(there.recovery, child.child)
    recovery.complete = not recovery.errors

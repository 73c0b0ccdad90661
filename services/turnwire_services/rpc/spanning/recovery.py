"""The recovery preview across projects and links. What it cannot reach, it names."""

from collections.abc import MutableSequence
from typing import Any

from turnwire_actors import Caller, Refusal, hold_view, resolve, timestamp
from turnwire_api import __version__
from turnwire_api import v1 as pb
from turnwire_services.node import Node
from turnwire_services.rpc.spanning.listings import UNREACHABLE

_MAX_BYTES = 3 << 20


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
    for project in node.router.projects(caller):
        try:
            share = (await node.router.call("PreviewRecovery", caller, request, project)).recovery
        except Refusal as refusal:
            if refusal.reason not in UNREACHABLE:
                raise
            whole.errors.append(f"the project {project} cannot be reached: {refusal.message}")
            continue
        whole.event_sequence += share.event_sequence
        _merge(whole, share, project)
    return whole


def _merge(whole: pb.Recovery, share: pb.Recovery, name: str) -> None:
    whole.would_start_turn_on_restart |= share.would_start_turn_on_restart
    if whole.ByteSize() + share.ByteSize() > _MAX_BYTES:
        whole.errors.append(f"{name} does not fit in this response: preview it alone")
        return
    for field in ("offers", "children", "queued", "deferred", "timers", "held", "turns", "holds"):
        _add_new(getattr(whole, field), getattr(share, field))
    whole.errors.extend([error for error in share.errors if error not in whole.errors])
    resumed = whole.continuation
    _add_new(resumed.candidates, share.continuation.candidates)
    _add_new(resumed.prepared, share.continuation.prepared)
    resumed.candidate_turn_id = resumed.candidate_turn_id or share.continuation.candidate_turn_id


def _add_new(out: MutableSequence[Any], more: MutableSequence[Any]) -> None:
    """A tree can leave a project and come back to it, so shares overlap."""
    if more:
        known = set(map(_identity, out))
        out.extend(one for one in more if _identity(one) not in known)


def _identity(entry: Any) -> object:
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
    index = 0
    while index < len(recovery.children):
        child, index = recovery.children[index], index + 1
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
            _merge(recovery, there.recovery, child.child)
    recovery.complete = not recovery.errors

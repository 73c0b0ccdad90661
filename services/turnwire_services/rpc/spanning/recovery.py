"""The recovery preview across projects and links. What it cannot reach, it names."""

from turnwire_actors.kernel.address import resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.views.times import timestamp
from turnwire_api import __version__
from turnwire_api import v1 as pb
from turnwire_services.node import Node
from turnwire_services.rpc.spanning.listings import UNREACHABLE

_MAX_BYTES = 3 << 20


async def get_session(
    node: Node, caller: Caller, request: pb.GetSessionRequest
) -> pb.GetSessionResponse:
    response: pb.GetSessionResponse = await node.router.call("GetSession", caller, request)
    if request.include_recovery:
        await _follow_children(node, caller, response.recovery, everywhere=False)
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
    for field in ("offers", "children", "queued", "deferred", "timers", "held", "errors", "turns"):
        getattr(whole, field).extend(getattr(share, field))
    whole.holds.extend(hold for hold in share.holds if hold not in whole.holds)
    resumed = whole.continuation
    resumed.candidates.extend(share.continuation.candidates)
    resumed.prepared.extend(share.continuation.prepared)
    resumed.candidate_turn_id = resumed.candidate_turn_id or share.continuation.candidate_turn_id


async def _follow_children(
    node: Node, caller: Caller, recovery: pb.Recovery, *, everywhere: bool
) -> None:
    """Adds what each child elsewhere is doing. A restart here starts no turn behind a link."""
    seen: set[str] = set()
    failed: set[str] = set()
    index = 0
    while index < len(recovery.children):
        child, index = recovery.children[index], index + 1
        place = resolve(child.child, "").place
        is_local = place == resolve(child.parent, "").place
        if is_local or place in failed or child.outcome or (everywhere and not child.link):
            continue
        try:
            there = await node.peers.inspect(caller, child.child, child.message_id, child.parent)
        except Refusal as refusal:
            failed.add(place)
            recovery.errors.append(f"{child.child} cannot be reached: {refusal.message}")
            continue
        if there.HasField("message"):
            child.state, child.outcome = there.message.state, there.message.outcome
        if there.reply_in_transit:
            recovery.errors.append(f"the result of {child.message_id} is on its way from {place}")
        if not child.link and child.child not in seen:
            seen.add(child.child)
            _merge(recovery, there.recovery, child.child)
    recovery.complete = not recovery.errors

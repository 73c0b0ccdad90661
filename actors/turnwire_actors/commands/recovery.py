"""Holds, releases, discards and the recovery preview, each for one project's share of a scope."""

from collections.abc import Iterable
from itertools import islice

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.context import Context
from turnwire_actors.kernel.address import parse_id
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.refusal import Refusal, quoted
from turnwire_actors.kernel.steps import SIGNALS, Steps
from turnwire_actors.recovery.preview import preview
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor import continuation, holds
from turnwire_actors.supervisor.discarding import discard_item
from turnwire_actors.supervisor.queries import holds_in_force
from turnwire_actors.supervisor.state import EVERYWHERE, PROJECT, Hold
from turnwire_actors.views.holds import hold_view
from turnwire_actors.views.items import MAX_ITEMS, held_items
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def place_hold(
    context: Context, caller: Caller, request: pb.PlaceHoldRequest
) -> pb.PlaceHoldResponse:
    """For a session or a project. The hold on everything comes through `apply_globals`."""
    action, _ = _action(context, caller, pb.HOLD_ACTION_HOLD, request.scope, request.reason)
    return pb.PlaceHoldResponse(hold=hold_view(context.name, holds.place(context, action)))


def release(context: Context, caller: Caller, request: pb.ReleaseRequest) -> pb.ReleaseResponse:
    action, actors = _action(context, caller, pb.HOLD_ACTION_RELEASE, request.scope, request.reason)
    if request.item_ids:
        items = _chosen(context, actors, list(request.item_ids))
        if held := [item.id for item in items if not item.deferred]:
            text = f"{held[0]} is not deferred work: release its session instead"
            raise Refusal(pb.REASON_WRONG_STATE, text)
        holds.record(context, action)
        for item in items:
            context.send(signals.ReleaseWork(session=item.session, work=[parse_id(item.id)[2]]))
    else:
        holds.release(context, action, actors)
    remaining = (hold_view(context.name, hold) for hold in holds_in_force(context, actors))
    return pb.ReleaseResponse(record=hold_view(context.name, action), remaining=remaining)


def discard(
    context: Context, caller: Caller, request: pb.DiscardRequest
) -> Steps[pb.DiscardResponse]:
    action, actors = _action(context, caller, pb.HOLD_ACTION_DISCARD, request.scope, request.reason)
    items = _chosen(context, actors, list(request.item_ids))
    reason = f"discarded by {caller.name}" + (f": {action.reason}" if action.reason else "")
    for item in items:
        discard_item(context, context.actors(item.session), item, reason)
        yield SIGNALS
    action.count = len(items)
    return pb.DiscardResponse(record=hold_view(context.name, holds.record(context, action)))


def get_hold_status(
    context: Context, caller: Caller, request: pb.GetHoldStatusRequest
) -> pb.GetHoldStatusResponse:
    actors, supervisor = _scope(context, request.scope)[1], context.supervisor

    def views(records: Iterable[Hold]) -> list[pb.HoldRecord]:
        concerning = (EVERYWHERE, PROJECT, actors.name) if actors else None
        return [
            hold_view(context.name, h) for h in records if not concerning or h.scope in concerning
        ]

    items = list(islice(held_items(context, actors), MAX_ITEMS + 1))
    cut = len(items) > MAX_ITEMS
    return pb.GetHoldStatusResponse(
        holds=[hold_view(context.name, hold) for hold in holds_in_force(context, actors)],
        exceptions=views(supervisor.exceptions.values()),
        history=views(supervisor.history),
        items=items[:MAX_ITEMS],
        complete=not cut,
        errors=[f"{context.name} lists only its first {MAX_ITEMS} items"] if cut else [],
    )


def preview_recovery(
    context: Context, caller: Caller, request: pb.PreviewRecoveryRequest
) -> pb.PreviewRecoveryResponse:
    return pb.PreviewRecoveryResponse(recovery=preview(context, _scope(context, request.scope)[1]))


def set_continuation(
    context: Context, caller: Caller, request: pb.SetContinuationRequest
) -> pb.SetContinuationResponse:
    setting = request.setting
    _scope(context, pb.Scope(project=context.name))
    agent = setting.agent and arguments.name(context.limits, setting.agent, "agent")
    enabled = setting.enabled if setting.HasField("enabled") else None
    continuation.set_continuation(context, agent, enabled)
    return pb.SetContinuationResponse()


def list_continuation(
    context: Context, caller: Caller, request: pb.ListContinuationRequest
) -> pb.ListContinuationResponse:
    return pb.ListContinuationResponse(
        settings=[
            pb.ContinuationSetting(project=context.name, agent=agent, enabled=enabled)
            for agent, enabled in sorted(context.supervisor.continuation.items())
        ]
    )


def _scope(context: Context, scope: pb.Scope) -> tuple[str, SessionActors | None]:
    if scope.session:
        actors = lookups.session(context, scope.session, archived=True)
        return actors.name, actors
    if scope.project and not (context.founded or context.loaded):
        raise Refusal(pb.REASON_NOT_FOUND, f"there is no project {quoted(context.name)}")
    return PROJECT if scope.project else EVERYWHERE, None


def _action(
    context: Context, caller: Caller, action: pb.HoldAction, scope: pb.Scope, reason: str
) -> tuple[Hold, SessionActors | None]:
    name, actors = _scope(context, scope)
    reason = arguments.text(context.limits, reason, "reason")
    return Hold(action, name, caller.name, context.now, reason), actors


def _chosen(context: Context, actors: SessionActors | None, ids: list[str]) -> list[pb.Item]:
    arguments.check_ids(ids, "item_ids")
    wanted = set(ids)
    chosen = (item for item in held_items(context, actors) if not ids or item.id in wanted)
    items = list(islice(chosen, len(wanted) or None))
    if missing := sorted(wanted.difference(item.id for item in items)):
        raise Refusal(pb.REASON_NOT_FOUND, f"{quoted(missing[0])} is not held in this scope")
    return items

"""Holds, releases, discards and the recovery preview, each for one project's share of a scope."""

from collections.abc import MutableSequence
from itertools import islice

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.context import Context
from turnwire_actors.kernel.address import TURN, WORK, parse_id
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.intents import Progress
from turnwire_actors.kernel.refusal import Refusal, quoted
from turnwire_actors.kernel.steps import MORE, OnSnapshot, Steps
from turnwire_actors.recovery.dry_restart import without_intents
from turnwire_actors.recovery.preview import preview
from turnwire_actors.session.queries import active_after
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor import continuation, discarding, holds
from turnwire_actors.supervisor.queries import holds_in_force, is_discarding
from turnwire_actors.supervisor.state import EVERYWHERE, PROJECT, Hold
from turnwire_actors.views.holds import hold_view
from turnwire_actors.views.items import MAX_ITEMS, held_item, held_items
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

_ITEMS_AT_A_TIME = 40


def place_hold(
    context: Context, caller: Caller, request: pb.PlaceHoldRequest
) -> pb.PlaceHoldResponse:
    """For a session or a project. The hold on everything comes through `apply_globals`."""
    action, _ = _action(context, caller, pb.HOLD_ACTION_HOLD, request.scope, request.reason)
    return pb.PlaceHoldResponse(hold=hold_view(context.name, holds.place(context, action)))


def release(
    context: Context, caller: Caller, request: pb.ReleaseRequest
) -> Steps[pb.ReleaseResponse]:
    while is_discarding(context):
        yield MORE
    items = yield from _chosen(context, request)
    if held := [item.id for item in items if not item.deferred]:
        text = f"{held[0]} is not deferred work: release its session instead"
        raise Refusal(pb.REASON_WRONG_STATE, text)
    action, actors = _action(context, caller, pb.HOLD_ACTION_RELEASE, request.scope, request.reason)
    command = context.intents.begin(Progress("release", action.scope, caller.name, context.now))
    if items:
        holds.record(context, action)
        holds.on_release_held(context, signals.ReleaseHeld(items=items))
    else:
        holds.release(context, action, actors)
    remaining, response = (
        holds_in_force(context, actors),
        pb.ReleaseResponse(record=hold_view(context.name, action)),
    )
    yield from command.finish()
    yield from _add_views(context, response.remaining, remaining)
    return response


def discard(
    context: Context, caller: Caller, request: pb.DiscardRequest
) -> Steps[pb.DiscardResponse]:
    items = yield from _chosen(context, request)
    action, _ = _action(context, caller, pb.HOLD_ACTION_DISCARD, request.scope, request.reason)
    done = yield from discarding.discard(context, action, items)
    return pb.DiscardResponse(record=hold_view(context.name, done))


def get_hold_status(
    context: Context, caller: Caller, request: pb.GetHoldStatusRequest
) -> Steps[pb.GetHoldStatusResponse]:
    scope, actors = _scope(context, request.scope)
    exceptions, history = context.holds.exceptions, context.supervisor.history
    in_force, response = holds_in_force(context, actors), pb.GetHoldStatusResponse()
    if actors:
        concerning = (EVERYWHERE, PROJECT, scope)
        exceptions = {name: exceptions[name] for name in concerning if name in exceptions}
        history = [action for action in history if action.scope in concerning]
    yield from _add_views(context, response.holds, in_force)
    yield from _add_views(context, response.exceptions, list(exceptions.values()))
    yield from _add_views(context, response.history, history)
    items = response.items
    names, after = ([scope], "") if actors else active_after(context, "", "")
    while names or after:
        for name in names:
            yield from _add_held_items(context, items, name)
        yield from context.pace()
        names, after = (
            active_after(context, "", after) if after and len(items) <= MAX_ITEMS else ([], "")
        )
    if len(items) > MAX_ITEMS:
        del items[MAX_ITEMS:]
        response.errors.append(f"{context.name} lists only its first {MAX_ITEMS} items")
    response.complete = not response.errors
    return response


def _add_views(
    context: Context, out: MutableSequence[pb.HoldRecord], holds: list[Hold]
) -> Steps[None]:
    for hold in holds:
        out.append(hold_view(context.name, hold))
        yield from context.pace(4)


def _add_held_items(context: Context, out: MutableSequence[pb.Item], name: str) -> Steps[None]:
    after = 0
    while len(out) <= MAX_ITEMS and (actors := context.find(name)):
        some = list(islice(held_items(context, actors, after), _ITEMS_AT_A_TIME))
        out.extend(some)
        yield from context.pace(2 + 2 * len(some))
        if len(some) < _ITEMS_AT_A_TIME:
            return
        after = parse_id(some[-1].id)[2]


def preview_recovery(
    context: Context, caller: Caller, request: pb.PreviewRecoveryRequest
) -> Steps[OnSnapshot]:
    yield from without_intents(context)
    scope, actors = _scope(context, request.scope)
    describe = preview(context, scope if actors else "")
    return OnSnapshot(lambda reader_of: pb.PreviewRecoveryResponse(recovery=describe(reader_of)))


def set_continuation(
    context: Context, caller: Caller, request: pb.SetContinuationRequest
) -> Steps[pb.SetContinuationResponse]:
    setting = request.setting
    _scope(context, pb.Scope(project=context.name))
    agent = setting.agent and arguments.name(context.limits, setting.agent, "agent")
    enabled = setting.enabled if setting.HasField("enabled") else None
    yield from continuation.set_continuation(context, agent, enabled)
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


def _chosen(
    context: Context, request: pb.ReleaseRequest | pb.DiscardRequest
) -> Steps[list[pb.Item]]:
    """The items that the request names. Each must be held in its scope."""
    arguments.check_ids(request.item_ids, "item_ids")
    scope, only = _scope(context, request.scope)
    ids, items = sorted(set(request.item_ids)), []
    sessions = dict.fromkeys(ids, scope) if only else (yield from _sessions_of(context, ids))
    for id in ids:
        actors = context.find(sessions.get(id, ""))
        if not (actors and (item := held_item(context, actors, id))):
            raise Refusal(pb.REASON_NOT_FOUND, f"{quoted(id)} is not held in this scope")
        items.append(pb.Item(id=id, session=item.session, deferred=item.deferred))
        yield from context.pace(3)
    return items


def _sessions_of(context: Context, ids: list[str]) -> Steps[dict[str, str]]:
    sessions = {}
    for id in ids:
        if message := context.messages.find(context.number_of(id)):
            sessions[id] = message.to
        elif turn := context.leases.turns.get(context.number_of(id, TURN)):
            sessions[id] = turn.session
        yield from context.pace()
    # Pending work and reports are known only to their sessions.
    for name in list(context.to_recover) if any(context.number_of(id, WORK) for id in ids) else ():
        if actors := context.loaded.get(name):
            waiting = [
                *(w.number for w in actors.owner.pending),
                *(r.number for r in actors.supervision.reports),
            ]
            sessions.update((context.id(number, WORK), name) for number in waiting)
        yield from context.pace()
    return sessions

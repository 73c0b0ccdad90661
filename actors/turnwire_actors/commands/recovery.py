"""Holds, releases, discards and the recovery preview, each for one project's share of a scope."""

from collections.abc import Iterable
from itertools import islice

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.kernel.address import parse_id
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.refusal import Refusal, quoted
from turnwire_actors.project import Project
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
    project: Project, caller: Caller, request: pb.PlaceHoldRequest
) -> pb.PlaceHoldResponse:
    """For a session or a project. The hold on everything comes through `apply_globals`."""
    action, _ = _action(project, caller, pb.HOLD_ACTION_HOLD, request.scope, request.reason)
    return pb.PlaceHoldResponse(hold=hold_view(project.name, holds.place(project, action)))


def release(project: Project, caller: Caller, request: pb.ReleaseRequest) -> pb.ReleaseResponse:
    action, actors = _action(project, caller, pb.HOLD_ACTION_RELEASE, request.scope, request.reason)
    if request.item_ids:
        items = _chosen(project, actors, list(request.item_ids))
        if held := [item.id for item in items if not item.deferred]:
            text = f"{held[0]} is not deferred work: release its session instead"
            raise Refusal(pb.REASON_WRONG_STATE, text)
        holds.record(project, action)
        for item in items:
            project.send(signals.ReleaseWork(session=item.session, work=[parse_id(item.id)[2]]))
    else:
        holds.release(project, action, actors)
    remaining = (hold_view(project.name, hold) for hold in holds_in_force(project, actors))
    return pb.ReleaseResponse(record=hold_view(project.name, action), remaining=remaining)


def discard(project: Project, caller: Caller, request: pb.DiscardRequest) -> pb.DiscardResponse:
    action, actors = _action(project, caller, pb.HOLD_ACTION_DISCARD, request.scope, request.reason)
    items = _chosen(project, actors, list(request.item_ids))
    reason = f"discarded by {caller.name}" + (f": {action.reason}" if action.reason else "")
    for item in items:
        discard_item(project, project.actors(item.session), item, reason)
        project.drain()
    action.count = len(items)
    return pb.DiscardResponse(record=hold_view(project.name, holds.record(project, action)))


def get_hold_status(
    project: Project, caller: Caller, request: pb.GetHoldStatusRequest
) -> pb.GetHoldStatusResponse:
    actors, supervisor = _scope(project, request.scope)[1], project.supervisor

    def views(records: Iterable[Hold]) -> list[pb.HoldRecord]:
        concerning = (EVERYWHERE, PROJECT, actors.name) if actors else None
        return [
            hold_view(project.name, h) for h in records if not concerning or h.scope in concerning
        ]

    items = list(islice(held_items(project, actors), MAX_ITEMS + 1))
    cut = len(items) > MAX_ITEMS
    return pb.GetHoldStatusResponse(
        holds=[hold_view(project.name, hold) for hold in holds_in_force(project, actors)],
        exceptions=views(supervisor.exceptions.values()),
        history=views(supervisor.history),
        items=items[:MAX_ITEMS],
        complete=not cut,
        errors=[f"{project.name} lists only its first {MAX_ITEMS} items"] if cut else [],
    )


def preview_recovery(
    project: Project, caller: Caller, request: pb.PreviewRecoveryRequest
) -> pb.PreviewRecoveryResponse:
    return pb.PreviewRecoveryResponse(recovery=preview(project, _scope(project, request.scope)[1]))


def set_continuation(
    project: Project, caller: Caller, request: pb.SetContinuationRequest
) -> pb.SetContinuationResponse:
    setting = request.setting
    _scope(project, pb.Scope(project=project.name))
    agent = setting.agent and arguments.name(project.limits, setting.agent, "agent")
    enabled = setting.enabled if setting.HasField("enabled") else None
    continuation.set_continuation(project, agent, enabled)
    return pb.SetContinuationResponse()


def list_continuation(
    project: Project, caller: Caller, request: pb.ListContinuationRequest
) -> pb.ListContinuationResponse:
    return pb.ListContinuationResponse(
        settings=[
            pb.ContinuationSetting(project=project.name, agent=agent, enabled=enabled)
            for agent, enabled in sorted(project.supervisor.continuation.items())
        ]
    )


def _scope(project: Project, scope: pb.Scope) -> tuple[str, SessionActors | None]:
    if scope.session:
        actors = lookups.session(project, scope.session, archived=True)
        return actors.name, actors
    if scope.project and not (project.founded or project.loaded):
        raise Refusal(pb.REASON_NOT_FOUND, f"there is no project {quoted(project.name)}")
    return PROJECT if scope.project else EVERYWHERE, None


def _action(
    project: Project, caller: Caller, action: pb.HoldAction, scope: pb.Scope, reason: str
) -> tuple[Hold, SessionActors | None]:
    name, actors = _scope(project, scope)
    reason = arguments.text(project.limits, reason, "reason")
    return Hold(action, name, caller.name, project.now, reason), actors


def _chosen(project: Project, actors: SessionActors | None, ids: list[str]) -> list[pb.Item]:
    arguments.check_ids(ids, "item_ids")
    wanted = set(ids)
    chosen = (item for item in held_items(project, actors) if not ids or item.id in wanted)
    items = list(islice(chosen, len(wanted) or None))
    if missing := sorted(wanted.difference(item.id for item in items)):
        raise Refusal(pb.REASON_NOT_FOUND, f"{quoted(missing[0])} is not held in this scope")
    return items

"""What a worker does outside any one turn."""

from collections.abc import Collection, Container

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import TURN, WORK
from turnwire_actors.kernel.steps import Steps
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.queries import holds_back
from turnwire_actors.turn_owner import endings
from turnwire_actors.turn_owner.errors import record_error
from turnwire_actors.turn_owner.leases import renew_turn
from turnwire_actors.turn_owner.pending import defer, keep
from turnwire_actors.turn_owner.queries import profile_mismatch
from turnwire_actors.turn_owner.state import Work
from turnwire_actors.views.turns import grant_view
from turnwire_api import v1 as pb


def reattach(context: Context, worker: str, kept_ids: Collection[str]) -> Steps[None]:
    """Tells a worker that has reconnected what it missed: grants, and cancels."""
    for number, turn in list(context.leases.by_worker.get(worker, {}).items()):
        yield from context.pace(8)
        if number not in context.leases.turns:
            continue
        actors = context.actors(turn.session)
        has_it = context.id(number, TURN) in kept_ids
        if renew_turn(context, number, worker):
            if not has_it:
                context.changes.to_workers.append((worker, grant_view(context, actors, turn, None)))
        elif has_it:
            endings.notify_worker(context, turn, turn.cancelled)
        else:
            endings.end_cancelled(context, actors, turn)


def _obstacle(context: Context, actors: SessionActors, request: pb.RequestTurnRequest) -> str:
    if holds_back(context, actors, 0):
        return "the session is stopped" if actors.owner.stopped else "the session is held"
    if turn := actors.owner.turn:
        return f"turn {context.id(turn.number, TURN)} owns the session"
    permissions = request.permissions.names if request.HasField("permissions") else None
    return profile_mismatch(actors, request.model or None, permissions)


def greet_workers(context: Context, attached: Container[str]) -> Steps[None]:
    """Resends grants and cancels after a project changes node. Workers ignore repeats."""
    turns = list(context.leases.turns.values())
    cancelled = {context.id(turn.number, TURN) for turn in turns if turn.cancelled}
    for worker in [worker for worker in context.leases.by_worker if worker in attached]:
        yield from reattach(context, worker, cancelled)


def request_turn(
    context: Context, actors: SessionActors, request: pb.RequestTurnRequest, note: str
) -> Work:
    """The agent wants to begin work by itself. If anything is in the way, the work is deferred."""
    count = len(actors.owner.pending) + 1
    context.limits.check("deferred_work", count, f"pending work of {actors.name}")
    obstacle, number = _obstacle(context, actors, request), context.next_number()
    work = Work(number, pb.TRIGGER_SELF, number, note=note, cause=context.id(number, WORK))
    keep(context, actors, work)
    if obstacle:
        defer(context, actors, work, obstacle)
    return work


def report_error(context: Context, actors: SessionActors, error: str, *, unowned: bool) -> None:
    record_error(context, actors, error, stops=unowned)
    if unowned and (turn := actors.owner.turn):
        endings.notify_worker(context, turn, error)
        endings.lose(context, actors, turn, error)

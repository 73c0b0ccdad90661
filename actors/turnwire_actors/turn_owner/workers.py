"""What a worker does outside any one turn."""

from collections.abc import Collection

from turnwire_actors.kernel.address import TURN
from turnwire_actors.project import Project
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.queries import holds_back
from turnwire_actors.turn_owner import endings
from turnwire_actors.turn_owner.leases import renew_turn
from turnwire_actors.turn_owner.queries import profile_mismatch
from turnwire_actors.views.turns import grant_view
from turnwire_api import v1 as pb


def reattach(project: Project, worker: str, kept_ids: Collection[str]) -> None:
    """Tells a worker that has reconnected what it missed: grants, and cancels."""
    for number, actors in list(project.turns.items()):
        turn = actors.owner.turn
        if turn is None or turn.worker != worker:
            continue
        has_it = project.id(number, TURN) in kept_ids
        if renew_turn(project, number, worker):
            if not has_it:
                project.changes.to_workers.append((worker, grant_view(project, actors, turn, None)))
        elif has_it:
            endings.notify_worker(project, turn, turn.cancelled)
        else:
            endings.end_cancelled(project, actors, turn)


def _obstacle(project: Project, actors: SessionActors, request: pb.RequestTurnRequest) -> str:
    if holds_back(project, actors, 0):
        return "the session is stopped" if actors.owner.stopped else "the session is held"
    if turn := actors.owner.turn:
        return f"turn {project.id(turn.number, TURN)} owns the session"
    permissions = request.permissions.names if request.HasField("permissions") else None
    return profile_mismatch(actors, request.model or None, permissions)

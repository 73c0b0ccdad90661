"""A session's saved state. Earlier versions are kept for rollbacks until retention ends them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.mail import keys
from turnwire_actors.session.state import SavedState
from turnwire_api import internal as signals

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.session_actors import SessionActors


def save_state(project: Project, actors: SessionActors, turn: int, body: bytes) -> None:
    project.records.put(SavedState(keys.of_number(turn), body))
    project.send(signals.StateSaved(session=actors.name, turn=turn))


def restore(project: Project, actors: SessionActors, state_turn: int) -> None:
    session = actors.session
    if session.state_turn == state_turn:
        return
    if session.state_turn:
        project.records.retire(SavedState, keys.of_number(session.state_turn), project.now)
    if state_turn:
        project.records.retire(SavedState, keys.of_number(state_turn), 0.0)
    session.state_turn = state_turn
    project.save(actors, session)


@handles(signals.StateSaved)
def on_state_saved(project: Project, signal: signals.StateSaved) -> None:
    restore(project, project.actors(signal.session), signal.turn)

"""A session's saved state. Earlier versions are kept for rollbacks until retention ends them."""

from turnwire_actors.context import Context
from turnwire_actors.mail import keys
from turnwire_actors.session.state import SavedState
from turnwire_actors.session_actors import SessionActors
from turnwire_api import internal as signals


def save_state(context: Context, actors: SessionActors, turn: int, body: bytes) -> None:
    context.records.put(SavedState(keys.of_number(turn), body))
    context.send(signals.StateSaved(session=actors.name, turn=turn))


def restore(context: Context, actors: SessionActors, state_turn: int) -> None:
    session = actors.session
    if session.state_turn == state_turn:
        return
    if session.state_turn:
        context.records.retire(SavedState, keys.of_number(session.state_turn), context.now)
    if state_turn:
        context.records.retire(SavedState, keys.of_number(state_turn), 0.0)
    session.state_turn = state_turn
    context.save(session)


def on_state_saved(context: Context, signal: signals.StateSaved) -> None:
    restore(context, context.actors(signal.session), signal.turn)

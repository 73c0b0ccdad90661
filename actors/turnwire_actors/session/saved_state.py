"""A session's saved state. Earlier versions are kept for rollbacks until retention ends them."""

from turnwire_actors.context import Context
from turnwire_actors.mail import keys
from turnwire_actors.session.state import OldState, SavedState
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.turn_owner.state import Turn
from turnwire_api import internal as signals


def save_state(context: Context, actors: SessionActors, turn: int, body: bytes) -> None:
    context.records.put(SavedState(keys.of_number(turn), body))
    context.send(signals.StateSaved(session=actors.name, turn=turn))


def restore(context: Context, actors: SessionActors, state_turn: int, previous: int = 0) -> None:
    """`previous` is the turn before the one that has just saved this state, if one has."""
    session = actors.session
    if session.state_turn == state_turn:
        return
    if session.state_turn:
        old = keys.of_number(session.state_turn)
        context.records.retire(SavedState, old, context.now)
        if session.state_turn != previous:  # Or the new turn names it, and is kept as long.
            context.records.put(OldState(keys.old_state(actors.name, old)), context.now)
    if state_turn:
        context.records.retire(SavedState, keys.of_number(state_turn), 0.0)
    session.state_turn = state_turn
    context.save(session)


def on_state_saved(context: Context, signal: signals.StateSaved) -> None:
    actors = context.actors(signal.session)
    turn = actors.owner.turn or context.records.get(Turn, keys.of_number(signal.turn))
    restore(context, actors, signal.turn, turn.previous if turn else 0)

"""Logs what an operator would look up afterwards. Texts that callers wrote are left out."""

import logging

from turnwire_actors import Changes, delivery, word
from turnwire_api import v1 as pb

log = logging.getLogger(__name__)

_LOGGED_TURNS = {"lost", "failed", "retried", "handed_back"}
_HOLD_EVENTS = {
    pb.HOLD_ACTION_HOLD: "a hold was placed",
    pb.HOLD_ACTION_CANCEL: "a hold was placed",
    pb.HOLD_ACTION_RELEASE: "a hold was released",
    pb.HOLD_ACTION_DISCARD: "held work was discarded",
}


def log_incidents(project: str, changes: Changes) -> None:
    """For a batch that has committed."""
    # Turns' events are rendered on demand, which would cost too much for every batch.
    has_bad_turns = not _LOGGED_TURNS.isdisjoint([outcome for _, outcome, _ in changes.ended_turns])
    has_dead = delivery.DEAD in [state for _, state in changes.transitions]
    events = changes.events
    if not (has_dead or has_bad_turns):
        events = [event for event in events if type(event) is pb.Event]
    for event in events:
        if isinstance(event, tuple):
            if event[4] == delivery.DEAD:
                facts = {"message_id": f"{project}:m{event[0]}", "session": event[3]}
                log.warning("a message became a dead letter", extra=facts)
        elif isinstance(event, pb.Event):
            _log_event(project, event)
        elif has_bad_turns and callable(event):
            _log_event(project, event())


def _log_event(project: str, event: pb.Event) -> None:
    facts: dict[str, object] = {"session": event.session}
    turn, hold, asked = event.turn, event.hold, event.confirmation
    if turn.state in (pb.TURN_STATE_LOST, pb.TURN_STATE_FAILED):
        facts |= {"turn_id": turn.id, "attempt": turn.attempt, "message_id": turn.message_id}
        if turn.handed_back:
            log.info("a turn was handed back", extra=facts)
        elif turn.retried:
            log.info("a turn asked for a retry", extra=facts)
        elif turn.state == pb.TURN_STATE_LOST:
            log.warning("a turn was lost", extra=facts)
        else:
            log.info("a turn failed", extra=facts)
    elif hold.action:
        facts |= {"project": project, "scope": hold.scope.WhichOneof("scope"), "by": hold.by}
        log.info(_HOLD_EVENTS[hold.action], extra=facts)
    elif asked.answered_by:
        outcome = word(pb.Outcome, asked.outcome)
        facts |= {"confirmation_id": asked.id, "outcome": outcome, "by": asked.answered_by}
        log.info("a confirmation was answered", extra=facts)
    elif event.question.answered_by:
        facts |= {"question_id": event.question.id, "by": event.question.answered_by}
        log.info("a question was answered", extra=facts)
    elif event.changed.status == pb.SESSION_STATUS_STOPPED:
        log.warning("a session is stopped", extra=facts)

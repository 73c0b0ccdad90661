"""Humans go first, but not for ever. The rule is the same for turns and for receivers."""

from turnwire_actors.kernel.limits import Limits
from turnwire_actors.mail.message import HUMAN, Message


def human_goes_next(limits: Limits, streak: int, *, others_wait: bool) -> bool:
    return streak < limits.human_streak or not others_wait


def streak_after(streak: int, request: Message) -> int:
    """How many human requests have gone in a row, once this queued one has gone."""
    return streak + 1 if request.queue == HUMAN else 0

"""Lets the kinds of long work take turns, so that a step has a slice of one and not of each.

Once a step has spent its share on long work, it leaves out the later kinds. The next step's long
work begins with the first that was left out.
"""

from enum import IntEnum, auto

from turnwire_services.engine.budget import ENOUGH_LONG_EFFORT


class Kind(IntEnum):
    """In the order in which a step serves them."""

    TIMERS = auto()
    NEW_COMMANDS = auto()
    RESUMED_COMMANDS = auto()
    READS = auto()


class LongWork:
    def __init__(self) -> None:
        self.effort = 0
        """What the step under way, or else the latest, has spent on it."""
        self.left_out: Kind | None = None
        self._first: Kind | None = None

    def begin(self) -> None:
        """For each step that may do any."""
        self._first, self.left_out = self.left_out, None

    def admits(self, kind: Kind) -> bool:
        """Whether a kind that is waiting may run in this step. Ask in order."""
        if self._first and kind <= self._first:
            return kind == self._first
        if self.effort >= ENOUGH_LONG_EFFORT:
            self.left_out = self.left_out or kind
        return not self.left_out

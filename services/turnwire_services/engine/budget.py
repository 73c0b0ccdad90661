"""How much one step of the engine may do.

Work is counted in units of effort, of about 15 microseconds each, and never in time, so that a
simulated run repeats exactly. Rows that are read count, and so do bytes that are read or written.
"""

STEP_EFFORT = 1000
"""What a batch's calls and timers share, in order of urgency."""
LONG_EFFORT = 300
"""The most that each kind of long work may take of a step."""
ENOUGH_LONG_EFFORT = LONG_EFFORT // 2
"""A step that has spent this much on long work is a long one, and begins no other kind."""
GRANT_EFFORT = 640
READ_EFFORT = 300
HEAVY_EFFORT = 600
"""A lone response that has waited for a step of more than this gets the next to itself."""
LEAST_EFFORT = 50
"""What each kind of work may take even of a full step, so that none starves."""


class Budget:
    """Work may begin while some of its allowance is left, so it can overrun by one slice."""

    __slots__ = ("_end", "spent")

    def __init__(self) -> None:
        self.spent = self._end = 0

    @property
    def left(self) -> int:
        return self._end - self.spent

    def allow(self, effort: int) -> None:
        self._end = self.spent + effort

    def share(self, most: int) -> None:
        """Allows as much of `most` as the step has room for."""
        self.allow(max(min(most, STEP_EFFORT - self.spent), LEAST_EFFORT))

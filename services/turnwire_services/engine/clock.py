"""The server's clock, which notices when it is set back."""

import math
from collections.abc import Callable

from turnwire_actors import SMALLEST_STEP_SECONDS


class Clock:
    """Call it for the Unix time.

    `elapsed` is a monotonic clock to measure a step against. With none, as in a simulation, a
    step is the amount by which a reading is earlier than the one before it.
    """

    def __init__(self, wall: Callable[[], float], elapsed: Callable[[], float] | None) -> None:
        self.set_back = 0.0
        """The sum of the steps back that it has seen, in seconds."""
        self.ahead = 0.0
        """How far a test has moved it on, in seconds."""
        self._wall, self._elapsed = wall, elapsed or (lambda: 0.0)
        self._lead = -math.inf

    def __call__(self) -> float:
        # The process can pause between two readings, which must not look like a step.
        before, now, after = self._elapsed(), self._wall() + self.ahead, self._elapsed()
        if (step := self._lead - (now - before)) > SMALLEST_STEP_SECONDS:
            self.set_back += step
        self._lead = now - after
        return now

    def steady(self) -> float:
        """A time that never steps back, for what is neither stored nor shown."""
        return self() + self.set_back

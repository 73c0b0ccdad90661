"""Decides whether an agent's failure ends a request, or makes the session wait and try again.

Agents report their model's errors as text, so the text is all there is to go by:

| The failure           | The first request     | A later one that fails alike |
| --------------------- | --------------------- | ---------------------------- |
| a usage limit         | waits                 | waits                        |
| an outage             | spends its attempts   | waits                        |
| its set-up or sign-in | fails                 | waits                        |
| any other             | fails                 | spends its attempts          |

The last row is bounded because two requests in a row may both be at fault.
"""

import re
import time
from dataclasses import dataclass
from typing import NoReturn

from turnwire import Starting, Turn
from turnwire._times import to_duration
from turnwire_api import v1 as pb

FIRST_SECONDS = 2.0
LONGEST_SECONDS = 300.0
# A failure that comes this long after the last wait has ended begins a new series.
MEMORY_SECONDS = 60.0

_LIMIT = re.compile(
    r"(usage|rate|session|weekly|daily|hour|spend(ing)?)[ _-]?limit|hit your.{0,20} limit|quota"
    r"|too many requests|\b429\b|credit balance|out of (credits|extra usage)|resource.exhausted",
    re.IGNORECASE,
)
_OUTAGE = re.compile(
    r"overloaded|high demand|at capacity|temporar|service unavailable|internal server error"
    r"|(?<![\w,.-])5(0[0234]|29)(?![\w,]|\.\d| tokens)|timed out|ECONN|ENOTFOUND|fetch failed"
    r"|connection (error|refused|reset)|(cannot|unable to) connect|stream disconnected",
    re.IGNORECASE,
)
_SIGN_IN = re.compile(
    r"\b401\b|unauthori[sz]ed|authenticat|api.key|(log|sign).?in\b", re.IGNORECASE
)
_VARYING = re.compile(r"[\w-]*\d[\w-]*")


@dataclass(frozen=True, slots=True)
class Wait:
    seconds: float
    spends_attempt: bool


class Backoff:
    """One session's series of like failures."""

    def __init__(self) -> None:
        self._cause = ""
        self._first_request = ""
        self._seconds = 0.0
        self._until = 0.0

    @property
    def remaining_seconds(self) -> float:
        """How much longer the series is remembered."""
        return max(0.0, self._until - time.monotonic())

    def succeeded(self) -> None:
        self._until = 0.0

    def failed(self, request: str, cause: str, *, starting: bool) -> Wait | None:
        """Return how the request waits, or None if it should not."""
        alike = _VARYING.sub("#", cause)
        if alike != self._cause or not self.remaining_seconds:
            self._cause, self._first_request, self._seconds = alike, request, 0.0
        is_later = request != self._first_request
        if not starting and _LIMIT.search(cause):
            spends = False
        elif not starting and _OUTAGE.search(cause):
            spends = not is_later
        elif is_later:
            spends = not (starting or _SIGN_IN.search(cause))
        else:
            self._until = time.monotonic() + MEMORY_SECONDS
            return None
        self._seconds = min(2 * self._seconds or FIRST_SECONDS, LONGEST_SECONDS)
        self._until = time.monotonic() + self._seconds + MEMORY_SECONDS
        return Wait(self._seconds, spends)


async def retry(turn: Starting | Turn, error: str, wait: Wait, *, has_acted: bool) -> NoReturn:
    """Like `turn.retry`. Work that used no tool simply runs again, and is no continuation."""
    how = pb.Retry(after=to_duration("after", wait.seconds), keep_attempt=not wait.spends_attempt)
    await turn._run.end(state=pb.TURN_STATE_LOST, error=error, retry=how, unstarted=not has_acted)
    raise turn._run.unwind()

"""Events, and callbacks that are bound to a session."""

from collections.abc import Callable, Coroutine, Mapping
from typing import Any

from turnwire._client.sessions import Sessions
from turnwire._errors import invalid
from turnwire._feed import Feed
from turnwire._records import Event
from turnwire._requests import build
from turnwire._timers import Timer, follow, tick
from turnwire._times import Seconds, to_seconds
from turnwire._watcher import EventWatcher
from turnwire_api import v1 as pb


class Events(Sessions):
    _timers: set[Timer]

    def watch(
        self,
        session: str | None = None,
        *,
        project: str | None = None,
        after: int | Mapping[str, int] | None = None,
        all: bool = False,
    ) -> Feed[Event]:
        """Iterates over a snapshot and then numbered events, or resumes `after` one.

        It covers a session and its descendants, or a project. If events were missed, the next
        item is a snapshot with `gap` set. With `all` it covers every project that the token does,
        each with a snapshot and numbers of its own, and `after` maps projects to numbers.
        """
        if all:
            if session or project:
                raise invalid("all", "all cannot be given with a session or a project")
            if isinstance(after, int):
                raise invalid("after", "with all, after maps each project to its last sequence")
            request = build(pb.WatchRequest, all=True, after_by_project=after)
        elif isinstance(after, Mapping):
            raise invalid("after", "after is one sequence, unless all is given")
        else:
            request = build(
                pb.WatchRequest,
                session=self._qualify(session),
                project=project or ("" if session else self._project),
                after=after,
            )
        return self._feed(EventWatcher(self._wire.connection, request))

    async def every(self, session: str, seconds: Seconds, callback: Callable[[], object]) -> Timer:
        """Calls back every so often, until the session is archived, replaced or rolled back.

        A `STALE_*` refusal in the callback also stops it. Any other error is logged.
        """
        if not (interval := to_seconds("seconds", seconds)) > 0:
            raise invalid("seconds", f"seconds must be above 0, not {seconds!r}")
        bound = await self.session(session)
        return self._start(tick(bound, self.session, interval, callback))

    async def tail(self, session: str, callback: Callable[[Event], object]) -> Timer:
        """Calls back with each event that `watch` gives, and stops as `every` does."""
        bound = await self.session(session)
        events = self.watch(bound.name)
        snapshot = await anext(events)  # Nothing that happens after this call returns is missed.
        return self._start(follow(bound, self.session, snapshot, events, callback))

    def _start(self, work: Coroutine[Any, Any, None]) -> Timer:
        timer = Timer(work)
        self._timers.add(timer)
        timer._task.add_done_callback(lambda _: self._timers.discard(timer))
        return timer

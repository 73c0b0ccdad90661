"""An event loop in simulated time, which skips ahead whenever every task is waiting."""

import asyncio
import selectors
import time
from contextlib import contextmanager
from contextvars import ContextVar
from unittest.mock import patch

machine = ContextVar("machine", default=None)
"""The site whose server the running task belongs to. Each has a wall clock of its own."""

_EPOCH = 1_800_000_000.0
_ITERATION_SECONDS = 0.00001  # A task that spins until some moment must reach it.


class _Selector(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "every task waits for another"
        self.now += max(timeout, _ITERATION_SECONDS)
        return []


class Loop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._skipper = _Selector()
        super().__init__(self._skipper)

    def time(self):
        return self._skipper.now

    def wall_time(self):
        site = machine.get()
        return _EPOCH + self.time() - (site.set_back if site else 0.0)

    def run_in_executor(self, executor, function, *arguments):
        """A real thread would finish at a moment that the seed does not decide."""

        async def run():
            return function(*arguments)

        return self.create_task(run())

    @contextmanager
    def as_every_clock(self):
        with patch.multiple(time, time=self.wall_time, monotonic=self.time, perf_counter=self.time):
            yield


def now():
    """True time, which never steps."""
    return asyncio.get_running_loop().time()

"""Counts a server's work, step by step. It never looks at a clock.

A *step* is all that the server does between two moments at which it could turn to a response: one
pass of the event loop, or several if the engine's lock is held across them. So the count does not
depend on how the engine divides its work, and it sees work outside the engine too.

Four things are counted: lines of Python, rows read or written, instructions that SQLite runs (a
scan that returns nothing shows only here), and bytes written. One call into C that walks a large
container counts as one line, so the `stalls` benchmark is what catches those.
"""

import sqlite3
import sys
from asyncio import Handle
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

from tests.simulation.linked.loop import machine

MEASURES = ("lines", "rows", "instructions", "bytes")
_LINES_PER_SAMPLE = 499
_INSTRUCTIONS_PER_TICK = 100
_ROOT = f"{Path(__file__).parents[2]}/"


@dataclass
class Work:
    total: Counter = field(default_factory=Counter)
    step: Counter = field(default_factory=Counter)
    """For each measure, the most that one step did."""
    total_profile: list = field(default_factory=list)
    step_profile: list = field(default_factory=list)
    """Sampled stacks, from the step with the most lines."""
    reached: set = field(default_factory=set)
    """The routes that were called, and the timers that fired."""


class Meter:
    """Counts what runs on `site`, which is the value of `machine` in that server's tasks."""

    def __init__(self, site):
        self.work = None
        self._site, self._step, self._stacks = site, Counter(), []
        self._take_lines, self._is_here = int, False

    @contextmanager
    def counting(self):
        lines = taken = 0

        def on_line(frame, event, argument):
            nonlocal lines
            lines += 1
            if not lines % _LINES_PER_SAMPLE:
                self._stacks.append(_stack(frame))
            return on_line

        def take_lines():
            nonlocal taken
            before, taken = taken, lines
            return taken - before

        self._take_lines = take_lines

        def run(handle):
            # The server's fibers have contexts of their own, so the loop's callback decides.
            self._is_here = handle._context.get(machine) is self._site
            run_handle(handle)
            self._is_here = False

        run_handle, before = Handle._run, sys.gettrace()
        self.work = Work()
        sys.settrace(lambda frame, event, argument: on_line if self._is_here else None)
        try:
            with patch.object(Handle, "_run", run):
                yield self.work
        finally:
            sys.settrace(before)
            self.end_step()
            self.work = None

    def end_step(self):
        step, work = self._step, self.work
        step["lines"] = self._take_lines()
        if work and any(step.values()):
            if step["lines"] > work.step["lines"]:
                work.step_profile = self._stacks
            work.total += step
            work.step |= step
            work.total_profile += self._stacks
        self._step, self._stacks = Counter(), []

    @contextmanager
    def pausing(self):
        work, tracer, self.work = self.work, sys.gettrace(), None
        sys.settrace(None)
        try:
            yield
        finally:
            self.work = work
            sys.settrace(tracer)

    def add(self, measure, amount):
        if self.work and self._is_here:
            self._step[measure] += amount

    def in_every_database(self):
        meter = self

        class Connection(sqlite3.Connection):
            def __init__(self, *arguments, **options):
                super().__init__(*arguments, **options)
                tick = partial(meter.add, "instructions", _INSTRUCTIONS_PER_TICK)
                self.set_progress_handler(tick, _INSTRUCTIONS_PER_TICK)
                self.row_factory = lambda cursor, row: meter.add("rows", 1) or row

            def execute(self, sql, values=()):
                return self._counted(partial(super().execute, sql, values), [values])

            def executemany(self, sql, rows):
                rows = list(rows)
                return self._counted(partial(super().executemany, sql, rows), rows)

            def _counted(self, run, rows):
                before = self.total_changes
                cursor = run()
                if meter.work and (written := self.total_changes - before):
                    meter.add("rows", written)
                    with meter.pausing():
                        size = sum(len(v) for row in rows for v in row if type(v) in (bytes, str))
                    meter.add("bytes", size)
                return cursor

        return patch.object(sqlite3, "connect", partial(sqlite3.connect, factory=Connection))


def _stack(frame):
    places = []
    while frame and frame.f_code.co_name != "_run_once":
        places.append((frame.f_code, frame.f_lasti))
        frame = frame.f_back
    return tuple(places)


def growth(small, large, most=8):
    """The lines of our own source under which the work grew most, with their callers first."""
    grown, depths = Counter(), {}
    for profile, sign in (large, 1), (small, -1):
        for stack in profile:
            for depth, place in enumerate(dict.fromkeys(_place(*at) for at in reversed(stack))):
                grown[place] += sign * _LINES_PER_SAMPLE
                depths.setdefault(place, depth)
    del grown[None]
    largest = max(grown.values(), default=0)
    chosen = [place for place, lines in grown.most_common(most) if lines > largest / 5]
    return [f"{grown[place]:>+12,} {place}" for place in sorted(chosen, key=depths.get)]


@cache
def _place(code, offset):
    """None for a library's code, and for ours through which all work passes."""
    path = code.co_filename.removeprefix(_ROOT)
    is_runner = code.co_name in (
        "step",
        "_step",
        "_write",
        "_apply",
        "_guard",
        "_read",
        "view",
        "measure",
    )
    is_shared = path.endswith(
        ("/project.py", "/driver.py", "/project_step.py", "/services.py", "/fibers.py", "/reads.py")
    )
    if is_runner or is_shared or not path.startswith(("actors", "services", "tests/costs/test_")):
        return None
    line = next(line for start, end, line in code.co_lines() if start <= offset < end)
    return f"{'/'.join(Path(path).parts[-2:])}:{line} {code.co_name}"

"""What a run keeps: its clients' tasks, its trace, and the promises that it broke."""

import asyncio
import logging
import traceback
from collections import Counter

from tests.simulation.linked.loop import now
from tests.simulation.promises.check import Violation
from tests.simulation.trace import brief


class LostPast:
    promise = "a restored server takes nothing that was meant for its lost past"


class Novelty:
    promise = "nothing new is mistaken for old"


class Endings:
    promise = "a request ends although a server was restored"


class Lengths:
    promise = "delays, intervals and deadlines take their length"


class Record(logging.Handler):
    def __init__(self):
        super().__init__(logging.ERROR)
        self.violations, self.reached, self.tasks = [], Counter(), {}
        self._trace, self._meanings = [], {}

    def require(self, holds, check, evidence):
        if not holds:
            self._fail(check.promise, evidence)

    def require_one_meaning(self, site, id, meaning):
        first = self._meanings.setdefault((site.name, id), meaning)
        self.require(first == meaning, Novelty, f"{id} of {site.name} was {first}, then {meaning}")

    def spawn(self, coroutine):
        task = asyncio.create_task(coroutine)
        self.tasks[task] = None
        task.add_done_callback(self._reap)
        return task

    def emit(self, record):
        self._fail("no bugs", self.format(record))

    def note(self, what, where=""):
        self.reached[what] += 1
        self.trace("--", f"{what} {where}")

    def trace(self, who, what, message=None):
        self._trace.append((now(), who, what, message))

    def lines(self):
        return [
            f"{at:8.3f}  {who} {what} {'' if message is None else brief(message)}"
            for at, who, what, message in self._trace
        ]

    def _reap(self, task):
        del self.tasks[task]
        if not task.cancelled() and task.exception():
            self._fail("no bugs", "".join(traceback.format_exception(task.exception())))

    def _fail(self, promise, evidence):
        self.trace("!!", evidence)
        self.violations.append(Violation(promise, evidence))

"""One server, made of the real router, engine, actors and store, and stepped by hand."""

import logging
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from tests.simulation.calls import STREAMS, accepted
from tests.simulation.disk import Crash, Disk
from tests.simulation.mirror import Mirror
from tests.simulation.promises import CHECKS
from tests.simulation.promises.check import Violation
from turnwire_actors import remove_old_steps
from turnwire_actors.context import Surroundings
from turnwire_actors.kernel.caller import SERVER
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.kernel.steps import OnSnapshot, Rest
from turnwire_actors.supervisor.state import Globals
from turnwire_api import v1 as pb
from turnwire_services.access.authenticator import Authenticator
from turnwire_services.access.tokens import Tokens
from turnwire_services.engine.call import Sink
from turnwire_services.engine.engine import Engine
from turnwire_services.rpc.router import Router
from turnwire_services.rpc.routes import ROUTES

EPOCH = 1_000_000.0
_HOOKS = ("submitted", "answered", "hung_up", "removed", "stepping", "stepped", "jumped")


def finish(coroutine):
    """Runs a coroutine that has nothing to wait for. No event loop can reorder anything."""
    try:
        coroutine.send(None)
    except StopIteration as stop:
        return stop.value
    raise AssertionError(f"{coroutine} waits for something outside the simulation")


class Line(Sink):
    def __init__(self, world, op):
        super().__init__()
        self._world, self._op = world, op

    def answer(self, call, answer):
        self._world.answer(self._op, answer)


class World(logging.Handler):
    parks_at_every_read = has_segments = False
    """Loads, grants and reads are suspended after a row or two, as on a slow database."""

    def __init__(self, limits):
        super().__init__(logging.ERROR)
        self.limits, self.now = limits, EPOCH
        self._set_back = 0.0
        self.globals = Globals()
        self.disk = Disk(self._read_disk)
        self.mirror = Mirror(self.disk.connection)
        self.trace, self.reached = [], Counter()
        self.open = {}
        """Calls that the server has, and has not answered for the last time."""
        self.settled = False
        """The last step met no fault, and left no project to be loaded again."""
        self._calls, self._cursors = 0, Counter()
        checks = [check(self) for check in CHECKS]
        self._broken = None
        self._hooks = {
            name: [getattr(c, name) for c in checks if hasattr(c, name)] for name in _HOOKS
        }
        self._boot()

    @property
    def elapsed(self):
        """The monotonic clock. `now` is the wall clock, which can step back."""
        return self.now + self._set_back

    @contextmanager
    def running(self):
        log = logging.getLogger("turnwire_services")
        log.addHandler(self)
        log.propagate = False
        try:
            yield self
        finally:
            log.removeHandler(self)
            log.propagate = True
            self.disk.connection.close()

    def emit(self, record):
        if promise := getattr(record, "promise", None):
            self._broken = self._broken or Violation(promise, record.getMessage())
            return
        if record.exc_info or not self.disk.struck:
            raise Violation("no bugs", self.format(record))

    @property
    def contexts(self):
        """Behind each project's door, for the checks that compare memory with the store.

        It leaves out a project that is suspended in the middle of a batch or a read.
        """
        parked = self.engine.intake.parked
        return {
            name: project.apply(lambda context: context)
            for name, project in self.engine.projects.items()
            if name not in parked or (project.status.is_moving_times and not project.has_writes)
        }

    def view(self, name, query, *arguments):
        """Makes a whole query of a project between two steps, as no real caller can."""
        engine = self.engine
        project = None if name in engine.intake.parked else engine.projects.get(name)
        run = partial(project.read, self.now) if project else engine._copy_of(name).apply
        result = run(query, *arguments)
        while isinstance(result, Rest):
            result = run(result)
        return result.run(self.disk.reader) if isinstance(result, OnSnapshot) else result

    def note(self, what):
        self.trace.append((self.now, what))
        self.reached[what] += 1

    def submit(self, op):
        op.number = self._calls = self._calls + 1
        self.trace.append((self.now, op))
        self.open[op] = None
        self._tell("submitted", op)
        route, caller = ROUTES[op.name], op.bearer
        try:
            if caller is not SERVER:
                caller = self.router.authorize(route, caller, op.request)
            op.call = self.router.submit(route, caller, op.request, Line(self, op), 0, op.project)
        except Refusal as refusal:
            self.answer(op, refusal)
        return op

    def answer(self, op, answer):
        self.trace.append((self.now, (op, answer)))
        op.answer, op.done = answer, op.name not in STREAMS or not accepted(answer)
        if op.done:
            del self.open[op]
        if isinstance(answer, Refusal):
            self.reached[pb.Reason.Name(answer.reason)] += 1
            if answer.reason == pb.REASON_INTERNAL:
                raise Violation("no bugs", f"{op.name} was answered INTERNAL")
        self._tell("answered", op, answer)
        if op.then:
            op.then(answer)

    def hang_up(self, op):
        if op in self.open:
            self.trace.append((self.now, f"the caller of #{op.number} hangs up"))
            del self.open[op]
            self.engine.abandon(op.call)
            self._tell("hung_up")
        op.done = True

    def step(self):
        self.trace.append((self.now, "step"))
        self.mirror.before.clear()
        self.disk.struck, self.disk.offered = None, {}
        self._tell("stepping")
        crashed = False
        try:
            finish(self.engine.step())
        except Crash:
            crashed = True
        if self._broken:
            raise self._broken
        if self.disk.struck:
            self.note(self.disk.struck)
        if any(project.status.is_moving_times for project in self.engine.projects.values()):
            self.note("times moved in slices")
        self._watch()
        if crashed:
            self.restart()
        loaded = all(name in self.engine.projects for name in self.engine.hosted)
        self.settled = loaded and not (self.disk.struck or self.engine.intake.parked)
        self._tell("stepped")

    def restart(self):
        self._boot()
        for op in list(self.open):
            self.answer(op, Refusal(pb.REASON_UNAVAILABLE, "the server is gone"))

    def jump(self, seconds):
        """The driver takes a jump ahead for a freeze of the server, and forgives every lease."""
        self.now += seconds
        self._set_back += max(-seconds, 0.0)
        self.note("clock jump forward" if seconds > 0 else "clock jump back")
        self._tell("jumped")
        if seconds > 0:
            self.engine.forgive()

    def share_policy(self, agent, policy):
        """Sets a policy for every project, as a node does once it has stored it."""
        self.note("a policy for every project")
        self._change_globals(policies=self.globals.policies | {agent: policy})

    def subscribe(self, mailbox, subscription):
        self.note("a subscription")
        self._change_globals(subscriptions=self.globals.subscriptions | {mailbox: subscription})

    def _change_globals(self, **changes):
        version = self.globals.version + 1
        self.globals = self.engine.globals = replace(self.globals, version=version, **changes)
        for name in self.engine.hosted:
            self.engine.enqueue(name, lambda context: None)

    def sweep(self):
        self.note("sweep")
        for name in self.engine.hosted:
            while finish(self.disk.sweep(name, self.now - self.limits.retention_seconds)):
                pass
            self.engine.enqueue(name, remove_old_steps)
        self._read_disk()

    def _boot(self):
        self.disk.lose_memory()
        authenticator = Authenticator(Tokens(), b"secret", required=False)
        surroundings = Surroundings(self.limits, True, lambda address: None)
        clocks = (lambda: self.now, lambda: self.elapsed)
        self.engine = Engine(self.disk, surroundings, authenticator.sign, *clocks)
        self.engine.globals = self.globals
        self.router = Router(self.engine, authenticator)
        self.settled = False
        for name in self.disk.names():
            self.engine.host(name)

    def _watch(self):
        """Adds to the trace the events that a watcher of each project would now get."""
        for name, hosted in self.engine.hosted.items():
            for sequence, _, event in hosted.log.after(self._cursors[name]) if hosted.log else ():
                self.trace.append((self.now, ("event", name, event)))
                self._cursors[name] = sequence

    def _read_disk(self):
        with self.disk.folded():
            gone = self.mirror.read()
        for id, message in gone.items():
            self.reached["removed by retention"] += 1
            self.trace.append((self.now, ("removed", id)))
            self._tell("removed", id, message)

    def _tell(self, hook, *arguments):
        for call in self._hooks[hook]:
            call(*arguments)

"""Runs cases on a real server and its linked peer, in this process and in simulated time."""

import asyncio
import shutil
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from unittest.mock import patch

from tests.costs.meter import Meter
from tests.costs.world import LIMITS, LINK, WHILE_BUILDING, Caller, World, prepare_peer
from tests.simulation.linked.loop import Loop, machine
from tests.simulation.linked.wire import Channel, Wire
from turnwire_actors import Limits, project
from turnwire_services.links import auditor, prober
from turnwire_services.monitoring.metrics import collect
from turnwire_services.rpc.router import Router
from turnwire_services.server import Server
from turnwire_services.settings import Link, Settings
from turnwire_services.store import sqlite_journal

# The wire only looks these addresses up. Nothing binds or connects to them.
_HERE, _THERE = "127.0.0.1:1", "127.0.0.1:2"
_NEVER = 1e6
_PATIENCE_SECONDS = 600
_QUIET_SECONDS = 0.06
_PERIODIC = {"prober": prober, "auditor": auditor}


def measure(cases, size, folder):
    """Returns each case's `Work` by its name, in a world of this size."""
    site = Site(size, folder)
    with asyncio.Runner(loop_factory=lambda: _Loop(site)) as runner, ExitStack() as stack:
        stack.enter_context(runner.get_loop().as_every_clock())
        stack.enter_context(site.wire.in_place_of_grpc())
        stack.enter_context(site.meter.in_every_database())
        return runner.run(site.run(cases))


class _Loop(Loop):
    def __init__(self, site):
        super().__init__()
        self._site = site

    def _run_once(self):
        super()._run_once()
        self._site.end_pass()

    def run_in_executor(self, executor, function, *arguments):
        """What a real server leaves to a thread, such as a backup's copy, is in no step."""

        def elsewhere():
            with self._site.meter.pausing():
                return function(*arguments)

        return super().run_in_executor(executor, elsewhere)


class Site:
    lead_seconds = 2.0
    has_watchers = False
    set_back = 0.0

    def __init__(self, size, folder):
        self.wire, self.meter = Wire(SimpleNamespace(uniform=lambda *_: 0)), Meter(self)
        self._size, self._folder = size, folder
        self._server = self._world = None
        self._passes = 0

    async def run(self, cases):
        peer = await _started(None, data=self._folder / "peer", listen=_THERE)
        token = await prepare_peer(Caller(Channel(self.wire, _THERE), peer.token))
        self._links = {LINK: Link(address=_THERE, token=token)}
        results, last = {}, None
        try:
            with _only_periodic(None):
                built = await self._build()
            for case in cases:
                with _only_periodic(case.subject):
                    async with asyncio.timeout(_PATIENCE_SECONDS):
                        if not (last and case.can_follow(last)) or case.subject in _PERIODIC:
                            await self._copy(built, case)
                        results[case.name], last = await self._measure(case), case
        except Exception as error:
            error.add_note(f"at a size of {self._size}, after the case {last and last.name}")
            raise
        finally:
            await self._stop()
            await peer.stop()
        return results

    def end_pass(self):
        self._passes += 1
        if self.meter.work and not self._server.node.router.engine.lock.locked():
            self.meter.end_step()

    async def settle(self):
        """Returns once the loop has had nothing to do for a while."""
        for _ in range(1000):
            before = self._passes
            await asyncio.sleep(_QUIET_SECONDS)
            if self._passes - before <= 2:
                return
        raise AssertionError("the server never came to rest")

    async def scrape(self):
        await _on(self, collect(self._server.node))

    async def _build(self):
        await self._start("built", WHILE_BUILDING)
        built = self._world = World(self._size, self, Channel(self.wire, _HERE), self._server.token)
        async with asyncio.timeout(_PATIENCE_SECONDS):
            await built.build()
        await self._stop()
        await asyncio.sleep(10 * self.lead_seconds)  # Its history is then old enough to sweep.
        return built

    async def _copy(self, built, case):
        await self._stop()
        shutil.rmtree(self._folder / "copy", ignore_errors=True)
        shutil.copytree(self._folder / "built", self._folder / "copy")
        await self._start("copy", case.limits(self.lead_seconds) if case.limits else {})
        self._world = await built.enter(Channel(self.wire, _HERE))
        if case.stage:
            await case.stage(self._world)

    async def _measure(self, case):
        act = await case.prepare(self._world)
        await self.settle()
        with self.meter.counting() as work, _noting(work.reached):
            await act()
            await self.settle()
        return work

    async def _start(self, name, limits):
        limits = Limits(**{**LIMITS, "lease_seconds": _NEVER, **limits})
        options = {"listen": _HERE, "limits": limits, "links": self._links}
        self._server = await _started(self, data=self._folder / name, **options)

    async def _stop(self):
        if self._server:
            await self._server.stop()
        if self._world:
            await self._world.leave()
        self._server = self._world = None


async def _started(site, **settings):
    server = Server(Settings(metrics="", **settings))
    await _on(site, server.start())
    return server


async def _on(site, coroutine):
    async def run():
        machine.set(site)
        return await coroutine

    return await asyncio.create_task(run())


@contextmanager
def _only_periodic(name):
    """A job that runs by the clock would add its work to whichever case it happened to meet."""
    with ExitStack() as stack:
        # So would a fold of SQLite's journal. Its own tests show that a fold is bounded.
        journal = sqlite_journal.Journal
        stack.enter_context(patch.object(journal, "append", lambda *_: False))
        stack.enter_context(patch.object(journal, "_fold_all_but_deliveries", journal._write))
        for job in _PERIODIC.keys() - {name}:
            stack.enter_context(patch.object(_PERIODIC[job], "INTERVAL_SECONDS", _NEVER))
        yield


@contextmanager
def _noting(reached):
    def noting(function, name_of):
        def noted(*arguments, **named):
            reached.add(name_of(*arguments))
            return function(*arguments, **named)

        return noted

    routes = {
        name: noting(getattr(Router, name), lambda router, route, *_: route.name)
        for name in ("authorize", "submit")
    }
    timers = noting(project.signal_of, lambda timer: timer[0].__name__)
    with patch.multiple(Router, **routes), patch.object(project, "signal_of", timers):
        yield

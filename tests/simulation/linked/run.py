"""One seed's run of two linked servers: traffic under faults, and then a calm."""

import asyncio
import logging
import tempfile
from pathlib import Path
from unittest.mock import patch

from tests.simulation.dice import Dice
from tests.simulation.linked.loop import Loop
from tests.simulation.linked.record import Record
from tests.simulation.linked.responders import BOT, BOX, Responders
from tests.simulation.linked.senders import DESK, PATIENCE_SECONDS, Sender
from tests.simulation.linked.site import Site
from tests.simulation.linked.stopwatch import UNSERVED, Stopwatch
from tests.simulation.linked.wire import Wire

FAULTS = 6
_STEPS_SECONDS = (2.0, 30.0, 3600.0)
_MEMORY = Path("/dev/shm")  # On a disk, a run spends most of its time waiting for fsync.


def simulate_linked(seed, *, far_deadlines=False):
    dice, record, log = Dice(seed), Record(), logging.getLogger("turnwire_services")
    wire = Wire(dice)
    with (
        tempfile.TemporaryDirectory(dir=_MEMORY if _MEMORY.is_dir() else None) as folder,
        patch.multiple(log, handlers=[record], propagate=False),
        wire.in_place_of_grpc(),
        asyncio.Runner(loop_factory=Loop) as runner,
        runner.get_loop().as_every_clock(),
    ):
        runner.run(Run(Path(folder), wire, record, dice, far_deadlines).play())
    return record


class Run:
    def __init__(self, folder, wire, record, dice, far_deadlines):
        self._far_deadlines = far_deadlines
        self._wire, self._record, self._dice = wire, record, dice
        # The wire only looks these addresses up. Nothing binds or connects to them.
        addresses = {"a": "127.0.0.1:1", "b": "127.0.0.1:2"}
        self._sites = [Site(n, at, folder / n, wire, record) for n, at in addresses.items()]
        self._activities, self._stopwatches = [], {}

    async def play(self):
        try:
            await self._set_up()
            await self._storm_and_calm()
        finally:
            tasks = list(self._record.tasks)
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            for site in self._sites:
                await site.stop()

    async def _set_up(self):
        for site in self._sites:
            await site.start()
            for name in (BOT, BOX, DESK, UNSERVED):
                await site.call("CreateSession", name=name, agent="bot" * (name == BOT))
        for site, peer in zip(self._sites, reversed(self._sites), strict=True):
            await site.link_to(peer)
        for site in self._sites:
            await site.stop()
            await site.start()
            await site.back_up()

    async def _storm_and_calm(self):
        record, dice = self._record, self._dice
        responders = [Responders(site, record, dice) for site in self._sites]
        senders = [Sender(site, record, dice) for site in self._sites]
        for site in self._sites:
            self._stopwatches[site] = Stopwatch(site, record, dice, self._far_deadlines)
        traffic = record.spawn(self._keep_sending(senders))
        next_fault = dice.menu(
            {self._back_up: 3, self._restore: 3, self._restart: 1, self._cut: 1, self._step_back: 3}
        )
        for _ in range(FAULTS):
            await asyncio.sleep(dice.uniform(0.2, 2.0))
            await next_fault()(dice.choice(self._sites))
        record.note("calm")
        self._wire.links_are_cut = False
        await asyncio.sleep(1.5)  # What is sent after the last fault must simply work.
        traffic.cancel()
        await asyncio.wait(self._activities, timeout=PATIENCE_SECONDS)
        await asyncio.sleep(2.0)  # A link that was down is tried again within a second.
        for sender in senders:
            await sender.review(responders[0].told | responders[1].told)

    async def _keep_sending(self, senders):
        while True:
            self._activities.append(self._record.spawn(self._dice.choice(senders).send()))
            await asyncio.sleep(self._dice.uniform(0.0, 0.5))

    async def _back_up(self, site):
        await site.back_up()

    async def _restore(self, site):
        await site.restore(self._dice.recent, self._dice.pick(0.0, 1.0))

    async def _restart(self, site):
        await self._start_timing(site)
        restart = self._record.spawn(site.restart(1.0))
        if self._dice.chance(0.5):
            await asyncio.sleep(0.5)
            site.step_back(self._dice.choice(_STEPS_SECONDS))
        await restart

    async def _cut(self, site):
        self._wire.links_are_cut = not self._wire.links_are_cut
        self._record.note("link cut" if self._wire.links_are_cut else "link mended")

    async def _step_back(self, site):
        await self._start_timing(site)
        site.step_back(self._dice.choice(_STEPS_SECONDS))

    async def _start_timing(self, site):
        """Returns during a retry's backoff, or during a timer's first interval."""
        self._activities.append(self._record.spawn(self._stopwatches[site].time_everything()))
        await asyncio.sleep(self._dice.pick(0.2, 1.5))

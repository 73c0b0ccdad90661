"""Keeps the pauses of Python's garbage collector short, however large the heap is.

A collection takes about a microsecond for each object that it looks at, and nothing can interrupt
it. So objects that last are *frozen* a few thousand at a time, and collections skip them. They are
still freed as soon as nothing refers to them, unless they are in a cycle. Calls leave no cycles,
but a project that is dropped from memory is one. Such garbage waits for a full collection, which is
run when the heap has grown, and either a project has been dropped or the server is idle.
"""

import asyncio
import gc
import logging
import sys
import time
from collections.abc import Callable

log = logging.getLogger(__name__)

MOST_YOUNG = 8_000
"""How many objects may gather before they are collected, and those that remain are frozen."""
IDLE_SECONDS = 60.0
_LOOK_SECONDS = 0.04
_CLEAN_LOOKS = 25
"""Calls on open streams make no garbage, but gRPC makes a little for each RPC. So after a
collection that finds none, this many looks freeze without collecting, unless an RPC comes."""
_IDLE_SHARE = 0.05
"""Below this share of a core, the server counts as idle."""
_GROWTH, _FORCED_GROWTH = 1.5, 4
_LEAST_FORCED_BLOCKS = 4_000_000
"""About 300 MB. A server that is never idle has a full collection only past this much growth."""


class Collector:
    """It changes the whole process's collector, so only a process that is just a server has one."""

    def __init__(self, count_rpcs: Callable[[], int], count_drops: Callable[[], int]) -> None:
        self._count_rpcs, self._count_drops = count_rpcs, count_drops
        self._drops = count_drops()
        """The count of dropped projects at the latest full collection."""
        self._clean_looks = self._rpcs = 0
        """How many more looks may trust that there is no garbage, and the count of RPCs by then."""
        gc.freeze()
        gc.set_threshold(2 * MOST_YOUNG)
        self._blocks = sys.getallocatedblocks()
        """The heap's size after the latest full collection."""

    async def run(self) -> None:
        drops = self._drops
        while True:
            began, spent = time.monotonic(), time.thread_time()
            while time.monotonic() - began < IDLE_SECONDS:
                await asyncio.sleep(_LOOK_SECONDS)
                self.collect_young()
                if self._count_drops() > drops:
                    drops = self._count_drops()
                    self.collect_all(is_idle=False)
            self.collect_all(is_idle=time.thread_time() - spent < _IDLE_SHARE * IDLE_SECONDS)

    def collect_young(self) -> None:
        if self._clean_looks and self._rpcs == self._count_rpcs():
            self._clean_looks -= 1
            gc.freeze()
            return
        self._clean_looks = 0
        # Python's own count is of allocations less frees, so it misses objects that replace others.
        if len(gc.get_objects()) > MOST_YOUNG:
            if not gc.collect():
                self._clean_looks, self._rpcs = _CLEAN_LOOKS, self._count_rpcs()
            if len(gc.get_objects()) > MOST_YOUNG // 2:
                gc.freeze()

    def collect_all(self, *, is_idle: bool) -> None:
        forced = max(_FORCED_GROWTH * self._blocks, self._blocks + _LEAST_FORCED_BLOCKS)
        is_wanted = is_idle or self._count_drops() > self._drops
        if sys.getallocatedblocks() < (_GROWTH * self._blocks if is_wanted else forced):
            return
        began = time.perf_counter()
        gc.unfreeze()
        freed = gc.collect()
        gc.freeze()
        self._blocks, self._drops = sys.getallocatedblocks(), self._count_drops()
        facts = {"freed": freed, "seconds": round(time.perf_counter() - began, 3)}
        log.info("the whole heap was collected", extra=facts)

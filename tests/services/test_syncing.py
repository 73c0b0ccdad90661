"""A busy event loop stands still for a late commit, and an idle one stays free."""

import asyncio
import threading
import time

from turnwire_actors import Changes
from turnwire_services.store import sqlite_scrubber
from turnwire_services.store.sqlite import SqliteStore
from turnwire_services.store.syncing import BUSY_SECONDS, HOLD_SECONDS, Syncing


def work(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


async def test_a_loop_that_has_had_its_share_stands_still_once():
    held = []
    with Syncing(held.append):
        for _ in range(5):
            work(2 * BUSY_SECONDS)
            await asyncio.sleep(BUSY_SECONDS)
    assert held == [HOLD_SECONDS]


async def test_a_loop_with_little_to_do_is_not_held_by_a_slow_commit(monkeypatch):
    monkeypatch.setattr(time, "thread_time", lambda: 0.0)
    held = []
    with Syncing(held.append):
        await asyncio.sleep(5 * BUSY_SECONDS)
    assert held == []


async def test_work_after_the_commit_is_never_held():
    held = []
    with Syncing(held.append):
        pass
    work(2 * BUSY_SECONDS)
    await asyncio.sleep(2 * BUSY_SECONDS)
    assert held == []


async def test_a_busy_loop_stands_still_for_a_step_of_scrubbing_too(tmp_path, monkeypatch):
    began, held = threading.Event(), threading.Event()

    def step(scrubber):
        began.set()
        assert held.wait(30)

    def hold(syncing, block, init=Syncing.__init__):
        init(syncing, lambda seconds: began.is_set() and held.set())

    store = SqliteStore(tmp_path / "turnwire.db")
    monkeypatch.setattr(sqlite_scrubber.Scrubber, "step", step)
    monkeypatch.setattr(Syncing, "__init__", hold)
    committing = asyncio.create_task(store.commit({"p": Changes(scrub=True)}))
    while not committing.done():
        work(2 * BUSY_SECONDS * began.is_set())
        await asyncio.sleep(BUSY_SECONDS)
    await committing
    assert held.is_set()
    await store.close()

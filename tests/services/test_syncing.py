"""A busy event loop stands still for a late commit, and an idle one stays free."""

import asyncio
import time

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

import asyncio
import errno
import os
import sqlite3
import threading
from contextlib import aclosing
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import pytest

from turnwire_services.errors import StoreError
from turnwire_services.store import sqlite_backup
from turnwire_services.store.sqlite_backup import AT_ONCE, Backups


def large_database():
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE kept (one)")
    connection.executemany("INSERT INTO kept VALUES (?)", [(n,) for n in range(50_000)])
    connection.commit()
    return connection


async def test_a_backup_whose_caller_has_left_keeps_its_place_until_it_stops(tmp_path):
    began, go_on = [], threading.Event()

    def connect():
        began.append(None)
        assert go_on.wait(60)
        connection = sqlite3.connect(":memory:")
        connection.execute("CREATE TABLE kept (one)")
        return connection

    async def read():
        async with aclosing(backups.take()) as chunks:
            return b"".join([chunk async for chunk in chunks])

    backups = Backups(tmp_path, connect)
    leaving = [asyncio.create_task(read()) for _ in range(AT_ONCE)]
    async with asyncio.timeout(60):
        while len(began) < AT_ONCE:
            await asyncio.sleep(0.01)
    for _ in range(2):
        for task in leaving:
            task.cancel()
        await asyncio.sleep(0.01)
    later = asyncio.create_task(read())
    await asyncio.sleep(0.1)
    assert len(began) == AT_ONCE
    go_on.set()
    assert (await later).startswith(b"SQLite format 3")
    async with asyncio.timeout(60):
        while list(tmp_path.iterdir()):
            await asyncio.sleep(0.01)


async def test_one_copy_is_made_at_a_time_and_rests_while_responses_come(tmp_path, monkeypatch):
    copying, rests, go_on = set(), [], threading.Event()

    def rest(seconds):
        rests.append(seconds)
        assert go_on.wait(60)

    def connect():
        connection = large_database()
        connection.set_trace_callback(lambda sql: copying.add(threading.get_ident()))
        return connection

    async def read():
        return b"".join([chunk async for chunk in backups.take()])

    backups = Backups(tmp_path, connect)
    monkeypatch.setattr(sqlite_backup, "time", SimpleNamespace(monotonic=lambda: 1.0, sleep=rest))
    async with asyncio.timeout(50):
        undisturbed = await read()
        assert not rests
        copying.clear()
        backups.make_way()
        both = asyncio.gather(read(), read())
        while not rests:
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.3)
        assert len(copying) == len(rests) == 1
        go_on.set()
        assert await both == [undisturbed] * 2


async def test_a_copy_that_cannot_reach_the_disk_fails_with_the_cause(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StoreError, match="No space left on device"):
        await anext(Backups(tmp_path, large_database).take())
    assert not list(tmp_path.iterdir())


async def test_a_copy_is_removed_a_part_at_a_time(tmp_path, monkeypatch):
    sizes, opened = [], Path.open

    def noting_truncations(path, mode):
        file = opened(path, mode)
        truncate = file.truncate
        file.truncate = lambda size: sizes.append(size) or truncate(size)
        return file

    monkeypatch.setattr(Path, "open", noting_truncations)
    monkeypatch.setattr(sqlite_backup, "_REMOVED_AT_ONCE", part := 100_000)
    size = sum([len(chunk) async for chunk in Backups(tmp_path, large_database).take()])
    assert size > 3 * part and sizes[-1] == 0
    assert all(0 < before - after <= part for before, after in pairwise([size, *sizes]))

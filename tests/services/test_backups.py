import asyncio
import sqlite3
import threading
from contextlib import aclosing

from turnwire_services.store.sqlite_backup import AT_ONCE, Backups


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

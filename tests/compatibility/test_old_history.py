"""What the release stored becomes the transcripts that today's server would have written."""

import asyncio
import contextlib
import sqlite3
import subprocess
import sys

import pytest

from tests.compatibility import open_work
from tests.compatibility.keys.case import link_that_is_down
from tests.compatibility.release import ReleasedServer
from tests.compatibility.stores import STORED, STORES, Sqlite, postgresql
from tests.processes import ServerProcess
from tests.services.test_scrubbing import copies
from turnwire_services.store.copying import copy_store
from turnwire_services.store.sqlite import SqliteStore

LIMITS = {**open_work.LIMITS, "lease_seconds": 600}


async def converse(server):
    """History that has ended: a delegation, both answers to a confirmation, and mail in a run."""
    worker = server.worker("talker")

    @worker.on_turn
    async def handle(turn):
        if turn.text == "part":
            return "part done"
        if turn.text == "delegate":
            return (await turn.wait(await turn.delegate("talker", "part", name="aide"))).text
        return str(bool(await turn.confirm("May I?")))

    async with server.client() as client, worker:
        await client.create_session("talk/lead", agent="talker")
        await client.create_session("talk/sink")
        await client.ask("talk/lead", "delegate")
        for approve in (True, False):
            request = await client.request("talk/lead", "confirm")
            while not (asked := await client.confirmations(project="talk")):
                await asyncio.sleep(0.01)
            await client.answer(asked[0].id, approve=approve, text=f"said {approve}")
            await client.wait(request)
        async with client.receive("talk/sink") as feed:
            await client.tell("talk/sink", "hello")
            await (await anext(feed)).ack()
            await asyncio.gather(*(client.tell("talk/sink", t, sender="talk/lead") for t in "xyz"))
            await (await anext(feed)).ack()
            await (await anext(feed)).nack()


async def stories(server):
    def told(page):
        return [(e.session, e.kind, e.text, bool(e.message_id)) for e in page]

    async with server.client() as client:
        found = {s.name: told(await client.transcript(s.name)) for s in await all_sessions(client)}
        found["tree"] = told(await client.transcript("talk/lead", tree=True))
        settled = await client.confirmations(project="talk", settled=True)
        return found | {"settled": [(one.outcome, one.text) for one in settled]}


async def all_sessions(client):
    projects = ("default", "other", "talk")
    return [s for name in projects for s in await client.sessions(project=name) if s.agent]


@pytest.mark.programs
@pytest.mark.parametrize("kind", STORES)
async def test_the_releases_history_reads_as_if_todays_server_had_written_it(kind, tmp_path):
    with STORES[kind](tmp_path) as store, link_that_is_down() as link:
        with ServerProcess(tmp_path / "today", config=link, **LIMITS) as today:
            await converse(today)
            await open_work.make(today)
        with today:
            expected = await stories(today)

        limits = {**LIMITS, "lease_seconds": 5}
        with ReleasedServer(tmp_path, store=store.url, config=link, **limits) as old:
            await converse(old)
            ids, _ = await open_work.make(old)
        if store.url:
            store.change("UPDATE nodes SET alive = false")
        with ServerProcess(tmp_path, store=store.url, config=link, **LIMITS) as new:
            assert await stories(new) == expected
            assert expected["settled"] == [("approved", "said True"), ("denied", "said False")]
            new.stop()

        new.limits["lease_seconds"] = 2
        with new:
            async with new.client() as client:
                await open_work.see_through(new, client, ids)
                story = [(e.kind, e.text) async for e in client.stream(ids["live"])]
        assert (story[0], story[-1]) == (("request", "confirm"), ("reply", "approved: True"))


@pytest.mark.programs
async def test_a_backup_and_a_copy_to_postgresql_have_the_same_entries(tmp_path):
    async def entries(server):
        async with server.client() as client:
            page = await client.transcript("talk/lead", tree=True)
            return [(e.position, e.at, e.kind, e.text) for e in page]

    restored = ServerProcess(tmp_path / "restored")
    restored.data.mkdir(mode=0o700)
    with ServerProcess(tmp_path / "first") as first:
        await converse(first)
        assert (expected := await entries(first))
        backup = [sys.executable, "-m", "turnwire.cli", "backup", restored.data / "turnwire.db"]
        await asyncio.to_thread(subprocess.run, backup, env=first.environment, check=True)
    with restored:
        assert await entries(restored) == expected
    with postgresql(tmp_path) as store:
        await asyncio.to_thread(copy_store, first.data, store.url)
        with ServerProcess(tmp_path / "node", store=store.url) as node:
            assert await entries(node) == expected


@pytest.mark.programs
async def test_what_the_release_deleted_is_not_left_in_the_file(tmp_path):
    with ReleasedServer(tmp_path, retention_seconds=1) as old:
        async with old.client() as client:
            await client.create_session("box")
            sent = [await client.tell("box", "<secret>" * size) for size in (10, 5000)]
            await client.consume_inbox("box")
            with contextlib.suppress(open_work.TurnwireError):
                while await client.message(sent[-1].id):
                    await asyncio.sleep(0.1)
    assert copies(old.data)
    with ServerProcess(tmp_path):
        assert copies(old.data) == 0


_KILLED_MIGRATION = """
import os, pathlib, sys
from turnwire_services.store import sqlite, sqlite_writes
append = sqlite_writes.EntryWriter.append
sqlite_writes.EntryWriter.append = lambda self, rows: (append(self, rows), os._exit(9))
sqlite.SqliteStore(pathlib.Path(sys.argv[1]))
"""


async def test_a_migration_that_is_killed_leaves_format_1_and_can_be_run_again(tmp_path):
    def inspect(folder, sql):
        with contextlib.closing(sqlite3.connect(folder / "data/turnwire.db")) as db:
            return db.execute(sql).fetchall()

    calm, killed = folders = tmp_path / "calm", tmp_path / "killed"
    for folder in folders:
        folder.mkdir()
        Sqlite(folder).fill((STORED / "sqlite-1.sql").read_text())
    command = [sys.executable, "-c", _KILLED_MIGRATION, killed / "data/turnwire.db"]
    assert (await asyncio.to_thread(subprocess.run, command)).returncode == 9
    assert inspect(killed, "PRAGMA user_version") == [(1,)]
    for folder in folders:
        await SqliteStore(folder / "data/turnwire.db").close()
    assert inspect(killed, "SELECT * FROM entries") == inspect(calm, "SELECT * FROM entries") != []

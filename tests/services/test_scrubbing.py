"""What is erased leaves SQLite's files, wherever earlier writes left copies of it."""

import asyncio
import random
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.processes import ServerProcess
from tests.services.test_stored_entries import commit, mail, numbered, piece, run
from turnwire_actors import MIB
from turnwire_actors.mail.message import Details
from turnwire_services.store import sqlite_scrubber
from turnwire_services.store.sqlite import SqliteStore

pytestmark = pytest.mark.programs

SECRET, KEPT = b"<secret>", b"<stays!>"

# Closing the file in this process would drop SQLite's locks on it.
_COUNT = """
import pathlib, sys
print(sum(f.read_bytes().count(sys.argv[2].encode()) for f in pathlib.Path(sys.argv[1]).iterdir()))
"""


def copies(folder, marker=SECRET):
    return int(subprocess.check_output([sys.executable, "-c", _COUNT, folder, marker]))


@pytest.fixture
async def store(tmp_path):
    store = SqliteStore(tmp_path / "turnwire.db")
    yield store
    await store.close()


async def churn(store):
    """Rows grow and shrink, so that SQLite moves them about. Returns the secret and other mail."""
    dice, messages = random.Random(2), []
    for first in range(1, 3001, 100):
        new = [
            mail(n, (KEPT if n % 3 else SECRET) * dice.choice([2, 9, 40, 200, 3000]))
            for n in range(first, first + 100)
        ]
        changed = dice.sample(messages, min(len(messages), 300))
        for message in changed:
            message.stored, message.details = True, Details(error="e" * dice.randrange(400))
        entries = [piece(first, SECRET * dice.choice([1, 5000])), piece(first + 1, KEPT, "p/b")]
        await commit(store, messages=numbered(*new, *changed), entries=entries)
        messages += new
    return {m.number for m in messages if not m.number % 3}, [m for m in messages if m.number % 3]


async def erase(store, numbers):
    await commit(store, erased=numbers, erased_entries=[("p/a", 1 << 50)], scrub=True)


async def finish(store):
    is_scrubbed, steps = store.scrubbed(), 0
    while not is_scrubbed():
        await store.scrub()
        steps += 1
        assert steps < 1000
    return steps


async def test_no_copy_is_left_and_all_else_is_whole_while_commits_go_on(
    store, tmp_path, monkeypatch
):
    monkeypatch.setattr(sqlite_scrubber, "STEP_BYTES", 1 << 20)
    secret, others = await churn(store)
    await erase(store, secret)
    assert copies(tmp_path), "SQLite left nothing to scrub, so this shows nothing"
    is_scrubbed, dice = store.scrubbed(), random.Random(3)
    while not is_scrubbed():
        changed = dice.sample(others, 200)
        for message in changed:
            message.stored, message.attempts = True, message.attempts + 1
        await commit(store, messages=numbered(*changed))
        await store.scrub()
    assert copies(tmp_path) == 0

    for message in others:
        message.stored, message.attempts = True, 99
    await commit(store, messages=numbered(*others))
    assert copies(tmp_path) == 0
    reader = store.reader("p")
    for message in others:
        assert (reader.message(message.number).body or reader.body(message.number)) == message.body
    with closing(sqlite3.connect(tmp_path / "turnwire.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


async def test_a_small_file_is_clean_when_the_commit_returns(store, tmp_path):
    await commit(store, messages=numbered(mail(1, SECRET)), bundles=[run(2, "p/a", "p/b")])
    await erase(store, {1, 2})
    assert store.scrubbed()()
    assert [copies(tmp_path, marker) for marker in (SECRET, "body 2", "body 3")] == [0, 0, 1]


async def test_what_retention_removed_earlier_is_gone_too(store, tmp_path):
    await churn(store)
    while await store.sweep("p", 10.0):
        pass
    await erase(store, set())
    await finish(store)
    assert copies(tmp_path) == 0


async def test_a_snapshot_delays_the_scrub_but_not_the_commit(store, tmp_path):
    await commit(store, messages=numbered(mail(1, SECRET)))
    with closing(store.snapshot()) as snapshot:
        await snapshot.take()
        await erase(store, {1})
        assert not store.scrubbed()()
        assert snapshot.reader("p").message(1).body == SECRET
    await finish(store)
    assert copies(tmp_path) == 0


async def test_a_scrub_that_a_stop_interrupted_is_taken_up_again(store, tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite_scrubber, "STEP_BYTES", 1 << 20)
    await erase(store, (await churn(store))[0])
    await store.close()
    assert copies(tmp_path)
    for steps_wanted in (True, False):
        again = SqliteStore(tmp_path / "turnwire.db")
        assert bool(await finish(again)) == steps_wanted
        await again.close()
        assert copies(tmp_path) == 0


async def test_a_deletion_returns_only_when_a_large_file_is_clean(tmp_path):
    with ServerProcess(tmp_path) as server:
        async with server.client() as client:
            for name in ("kept", "doomed"):
                await client.create_session(name)
            for _ in range(24):
                await client.tell("kept", b"x" * MIB)
            for size in (3, 30, 100):
                both = [("kept", KEPT * size), ("doomed", SECRET * size)] * 200
                await asyncio.gather(*(client.tell(to, body, ttl=9999) for to, body in both))
            await client.delete_session("doomed")
            assert copies(server.data) == 0
            assert (await client.session("kept")).unread == 624

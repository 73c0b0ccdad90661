"""SQLite's journal: whatever has been folded, and whenever, a reader sees the same."""

import asyncio
import random
import shutil
import sqlite3
import threading
from contextlib import closing
from itertools import count, islice

import pytest

from turnwire_actors import (
    DONE,
    IN_HAND,
    NO_DETAILS,
    Changes,
    Entry,
    Message,
    Passage,
    Records,
    SavedState,
    delivery,
)
from turnwire_actors.mail.message import AMBIENT
from turnwire_actors.mail.sequences import Sender
from turnwire_api import v1 as pb
from turnwire_services.errors import StartupError
from turnwire_services.store.sqlite import SqliteStore
from turnwire_services.store.sqlite_journal import MOST_BYTES, MOST_ROWS


@pytest.fixture
async def store(tmp_path):
    store = SqliteStore(tmp_path / "turnwire.db")
    yield store
    await store.close()


async def put(store, *records):
    writes = Records(store.reader("p"), Changes())
    for record in records:
        writes.put(record)
    await store.commit({"p": writes.changes})


def query(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchall()


def as_after_a_kill(folder):
    copy = folder / "copy"
    shutil.rmtree(copy, ignore_errors=True)
    copy.mkdir()
    for name in "turnwire.db", "turnwire.db-wal":
        shutil.copy(folder / name, copy)
    return copy / "turnwire.db"


async def stored_in(path):
    store = SqliteStore(path)
    try:
        return {one.key: one.sequence for one in store.reader("p").page(Sender, "", 10_000)}
    finally:
        await store.close()


async def test_small_commits_append_one_row_each_and_are_merged(store, tmp_path):
    for number in range(20):
        await put(store, Sender("a", number))
    path = tmp_path / "turnwire.db"
    assert query(path, "SELECT count(*) FROM journal") == [(20,)]
    assert query(path, "SELECT count(*) FROM records") == [(0,)]
    assert store.reader("p").records([Sender], "a") == [Sender("a", 19)]
    assert await stored_in(as_after_a_kill(tmp_path)) == {"a": 19}


@pytest.mark.parametrize("key_bytes", [1, 400])
async def test_the_journal_is_folded_before_it_is_long(store, tmp_path, key_bytes):
    most_rows = most_bytes = 0
    for first in range(0, 6000, 100):
        await put(store, *(Sender(f"{n:0{key_bytes // 2}}", n) for n in range(first, first + 100)))
        sql = "SELECT count(*) * 100, total(length(rows)) FROM journal"
        ((rows, size),) = query(tmp_path / "turnwire.db", sql)
        most_rows, most_bytes = max(most_rows, rows), max(most_bytes, size)
    assert MOST_ROWS // 2 < most_rows <= MOST_ROWS
    assert most_bytes <= MOST_BYTES
    assert len(await stored_in(as_after_a_kill(tmp_path))) == 6000


async def test_folds_are_shorter_while_the_store_is_pressed(store, tmp_path):
    store.is_pressed, lengths = True, []
    for first in range(0, 3000, 100):
        await put(store, *(Sender(str(n), n) for n in range(first, first + 100)))
        lengths += query(tmp_path / "turnwire.db", "SELECT count(*) * 100 FROM journal")[0]
    assert MOST_ROWS // 8 < max(lengths) <= MOST_ROWS // 6
    assert len(await stored_in(as_after_a_kill(tmp_path))) == 3000


async def test_a_commit_of_many_pieces_is_appended_since_they_share_rows(store, tmp_path):
    text = pb.ENTRY_KIND_TEXT
    entries = [Entry(position, "p/a", "", text, 1.0, 1, 1, 0, b"x") for position in range(1, 1001)]
    await store.commit({"p": Changes(entries=entries)})
    assert query(tmp_path / "turnwire.db", "SELECT count(*) FROM journal") == [(1,)]
    assert store.reader("p").entries("p/a", 0, 0, 1000) == entries


async def test_passages_outlast_a_kill_and_count_towards_a_fold(store, tmp_path):
    async def append(last):
        passage = Passage(last, "p/a", "", pb.ENTRY_KIND_TEXT, 1.0, 1, 1, 0, [b"x", b"yz"] * 50)
        await store.commit({"p": Changes(entries=[passage], more_entries=99)})
        return [passage.entry(*piece) for piece in passage.numbered()]

    written = await append(100) + await append(200)
    killed = SqliteStore(as_after_a_kill(tmp_path))
    assert killed.reader("p").entries("p/a", 0, 0, 1000) == written
    await killed.close()
    for last in range(300, 20 * MOST_ROWS, 100):
        await append(last)
    assert query(tmp_path / "turnwire.db", "SELECT count(*) FROM entries") > [(0,)]


@pytest.mark.parametrize(
    ("is_pressed", "state_bytes", "is_aside"),
    [(False, 1, False), (True, 1, True), (False, 5000, True)],
)
async def test_a_batch_that_only_appends_syncs_on_the_loops_thread_unless_responses_are_expected(
    store, monkeypatch, is_pressed, state_bytes, is_aside
):
    def sync(store, sync=SqliteStore._sync):
        threads.append(threading.current_thread())
        sync(store)

    threads, store.is_pressed = [], is_pressed
    monkeypatch.setattr(SqliteStore, "_sync", sync)
    await put(store, SavedState("1", bytes(state_bytes)), *(Sender(str(n)) for n in range(100)))
    assert [thread is not threading.current_thread() for thread in threads] == [is_aside]


async def test_entries_of_many_sessions_are_folded_sooner_than_as_many_of_one(store, tmp_path):
    async def commits_before_a_fold(session_of):
        for commits in range(200):
            changes = Changes()
            for position in islice(positions, 100):
                session, text = session_of(position), pb.ENTRY_KIND_TEXT
                changes.entries.append(Entry(position, session, "", text, 1.0, 1, 1, 0, b"x"))
            await store.commit({"p": changes})
            if query(tmp_path / "turnwire.db", "SELECT count(*) FROM journal") == [(0,)]:
                return commits

    positions = count(1)
    of_one = await commits_before_a_fold(lambda position: "p/one")
    of_many = await commits_before_a_fold(lambda position: f"p/{position}")
    assert 100 * of_one > 2 * MOST_ROWS > 4 * 100 * of_many > 0


@pytest.mark.parametrize("unacknowledged", [1, 2, 4])
async def test_a_backlogs_deliveries_wait_in_the_journal_and_outlast_a_kill(
    store, tmp_path, unacknowledged
):
    async def commit(*groups):
        changes = Changes()
        for messages, state, queue in groups:
            for message in messages:
                message.state, message.queue = state, queue
                changes.messages[message.number] = message
        await store.commit({"p": changes})
        for message in changes.messages.values():
            message.stored = True

    kind, lane = pb.KIND_INFORMATIONAL, pb.LANE_AMBIENT
    mail = [
        Message(n, kind, "p/a", "p/b", pb.ORIGIN_PEER, n, b"x", 1, "", "", "", 1, NO_DETAILS, lane)
        for n in range(1, 7201)
    ]
    await commit((mail, delivery.QUEUED, AMBIENT))
    batches = [mail[start : start + 1200] for start in range(0, len(mail), 1200)]
    for given, consumed in zip(batches, [[]] * unacknowledged + batches, strict=False):
        await commit((given, delivery.DELIVERED, IN_HAND), (consumed, delivery.CONSUMED, DONE))
        in_hand = sum(message.queue == IN_HAND for message in mail)
        sql = f"SELECT count(*) FROM messages WHERE queue = {IN_HAND}"
        assert query(tmp_path / "turnwire.db", sql) == [(max(in_hand - MOST_ROWS, 0),)]
        restarted = SqliteStore(as_after_a_kill(tmp_path))
        found = [restarted.reader("p").message(message.number).state for message in mail]
        await restarted.close()
        assert found == [message.state for message in mail]
    assert len(store.reader("p").backlog("p/b", IN_HAND, 0, len(mail))) == in_hand


@pytest.mark.parametrize("seed", range(5))
async def test_reads_and_kills_agree_with_a_plain_model(store, tmp_path, seed):
    dice, model, ended = random.Random(seed), {}, {}
    for number in range(1, 120):
        writes, key = Records(store.reader("p"), Changes()), dice.choice("abcde")
        match dice.randrange(4):
            case 0:
                writes.delete(Sender, key)
                model.pop(key, None)
            case 1:
                writes.retire(Sender, key, number)
                ended[key] = number
            case _:
                writes.put(Sender(key, number))
                model[key], ended[key] = number, 0
        await store.commit({"p": writes.changes})
        reader = store.reader("p")
        found = [one for key in "abcde" for one in reader.records([Sender], key)]
        assert {one.key: one.sequence for one in found} == model
        if dice.random() < 0.1:
            assert reader.keys(Sender, "", 10) == sorted(model)
        if dice.random() < 0.1:
            path = as_after_a_kill(tmp_path)
            assert await stored_in(path) == model
            times = dict(query(path, "SELECT key, ended_at FROM records"))
            assert times == {key: ended[key] for key in model}


async def test_a_torn_tail_loses_only_the_commit_that_was_being_written(store, tmp_path):
    await put(store, Sender("a", 1))
    whole = (tmp_path / "turnwire.db-wal").stat().st_size
    await put(store, Sender("a", 2), Sender("b", 2))
    end = (tmp_path / "turnwire.db-wal").stat().st_size
    for size in whole + 1, (whole + end) // 2, end - 1:
        path = as_after_a_kill(tmp_path)
        with open(f"{path}-wal", "r+b") as log:
            log.truncate(size)
        assert await stored_in(path) == {"a": 1}


async def test_a_backup_has_what_is_not_folded(store, tmp_path):
    await put(store, Sender("a", 1))
    backup = tmp_path / "backup.db"
    backup.write_bytes(b"".join([chunk async for chunk in store.backup()]))
    assert query(backup, "SELECT count(*) FROM journal") == [(1,)]
    assert await stored_in(backup) == {"a": 1}


async def test_a_third_backup_makes_no_copy_until_one_has_ended(store, tmp_path):
    first, second, third = (store.backup() for _ in range(3))
    await asyncio.gather(anext(first), anext(second))
    waiting = asyncio.ensure_future(anext(third))
    await asyncio.sleep(0)
    assert len(list(tmp_path.glob("turnwire.db-copying-*"))) == 2
    await first.aclose()
    assert (await waiting).startswith(b"SQLite format 3")
    await asyncio.gather(second.aclose(), third.aclose())


@pytest.mark.parametrize(
    "damaged", ["substr(rows, 1, 9)", f"x'9791{'91' * 100_000}'"], ids=["cut", "nested"]
)
async def test_a_damaged_journal_stops_the_start(store, tmp_path, damaged):
    await put(store, Sender("a", 1))
    with closing(sqlite3.connect(path := as_after_a_kill(tmp_path))) as connection, connection:
        connection.execute(f"UPDATE journal SET rows = {damaged}")
    with pytest.raises(StartupError, match=r"journal cannot be read.*restore a backup"):
        SqliteStore(path)


async def test_a_large_state_is_written_once_and_goes_with_its_record(store, tmp_path):
    path, log = tmp_path / "turnwire.db", tmp_path / "turnwire.db-wal"
    states = [SavedState(key, key.encode() * 200_000) for key in "123"]
    await put(store, *states)
    assert store.reader("p").records([SavedState], "1") == states[:1]
    await store.sweep("p", 0)
    before = log.stat().st_size
    writes = Records(store.reader("p"), Changes())
    writes.retire(SavedState, "1", 5.0)
    await store.commit({"p": writes.changes})
    await store.sweep("p", 0)
    assert 0 < log.stat().st_size - before < 100_000
    writes = Records(store.reader("p"), Changes())
    writes.delete(SavedState, "2")
    await store.commit({"p": writes.changes})
    await store.sweep("p", 6.0)
    assert [store.reader("p").records([SavedState], key) for key in "123"] == [[], [], states[2:]]
    assert query(path, "SELECT count(*) FROM states") == [(1,)]

import contextlib
import sqlite3

import pytest

from tests.endurance.readings import logged_errors, metric, query
from turnwire import TurnwireError
from turnwire.testing import LocalServer
from turnwire_services.errors import StartupError


def execute(database, script):
    with contextlib.closing(sqlite3.connect(database)) as connection:
        connection.executescript(script)


def overwrite(database, offset, data):
    with database.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def lose_the_root_of(database, table):
    [(size,)] = query(database, "PRAGMA page_size")
    [(page,)] = query(database, f"SELECT rootpage FROM sqlite_master WHERE name = '{table}'")
    overwrite(database, (page - 1) * size, bytes(size))


def lose_the_header(database):
    overwrite(database, 0, bytes(100))


def lose_the_end(database):
    database.write_bytes(database.read_bytes()[: database.stat().st_size // 2])


def lose_the_records(database):
    lose_the_root_of(database, "records")


def come_from_the_future(database):
    execute(database, "PRAGMA user_version = 99")


def belong_to_another_program(database):
    execute(database, "PRAGMA application_id = 1")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lose_the_header, "turnwire.db: file is not a database.*restore a backup"),
        (lose_the_end, "turnwire.db: database disk image is malformed.*restore a backup"),
        (lose_the_records, "database disk image is malformed"),
        (come_from_the_future, r"storage format 99, which is newer .* \(2\): upgrade"),
        (belong_to_another_program, "is not a Turnwire database"),
    ],
)
async def test_a_database_that_cannot_be_used_is_refused_and_left_alone(tmp_path, damage, cause):
    async with LocalServer(data=tmp_path) as server, server.client() as client:
        await client.create_session("box")
    database = tmp_path / "turnwire.db"
    damage(database)
    damaged = database.read_bytes()
    with pytest.raises(StartupError, match=cause):
        async with LocalServer(data=tmp_path):
            pass
    assert database.read_bytes() == damaged


async def test_a_page_that_goes_bad_while_serving_fails_only_the_calls_that_need_it(server, client):
    large = await client.tell("box", "x" * 3000)
    small = await client.tell("box", "small")
    database = server.data / "turnwire.db"
    execute(database, "PRAGMA wal_checkpoint(TRUNCATE)")  # The server drops its cached pages.
    lose_the_root_of(database, "bodies")

    with pytest.raises(TurnwireError, match=r"STORAGE_FAILED.*malformed"):
        await client.message(large)
    assert logged_errors(server)
    with pytest.raises(TurnwireError, match=r"STORAGE_FAILED.*malformed"):
        await client.tell("box", "y" * 3000)
    assert await metric(server, "commit_failures_total") > 0

    assert (await client.message(small)).text == "small"
    assert (await client.tell("box", "small again")).sequence == small.sequence + 1
    assert query(database, "SELECT count(*) FROM messages") == [(3,)]


async def test_a_project_that_cannot_be_loaded_says_so_and_spares_the_others(server, client):
    await client.create_session("healthy/box")
    server.stop()
    database = server.data / "turnwire.db"
    counters = "sort = 'Counters' AND project = (SELECT id FROM projects WHERE name = 'default')"
    execute(database, f"UPDATE records SET data = x'ff' WHERE {counters}")
    server.start()

    for call in (client.peek("box"), client.tell("box", "refused")):
        with pytest.raises(TurnwireError, match=r"STORAGE_FAILED.*Counters is damaged"):
            await call
    assert await metric(server, "store_up") == 0
    await client.tell("healthy/box", "accepted")
    assert [message.text for message in await client.peek("healthy/box")] == ["accepted"]
    assert query(database, "SELECT count(*) FROM messages") == [(1,)]

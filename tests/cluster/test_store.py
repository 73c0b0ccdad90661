"""The PostgreSQL store: its fence, its start-up checks, retention, and copying into it."""

import asyncio
import subprocess
import sys

import pytest

from tests.cluster.nodes import eventually
from tests.postgres import PASSWORD
from turnwire import TurnwireError
from turnwire.testing import LocalServer
from turnwire_actors.kernel.changes import Changes
from turnwire_actors.kernel.records import CommandResult, Records
from turnwire_services.cluster.registry import Registry
from turnwire_services.errors import StartupError, StoreError
from turnwire_services.store.copying import copy_store
from turnwire_services.store.postgres import PostgresStore
from turnwire_services.store.postgres_database import Database
from turnwire_services.store.postgres_schema import migrated

pytestmark = pytest.mark.programs


@pytest.fixture
async def store(postgres_url):
    """It holds the lease of the project p."""
    async with migrated(postgres_url):
        pass
    store = PostgresStore(Database(postgres_url, 3))
    await store.database.connect()
    registry = Registry(store.database)
    node = await registry.join("node", "127.0.0.1:1", 60)
    await registry.assign("p", node)
    store.fences["p"] = (await registry.owned_by(node))["p"].fence
    yield store
    await store.close()


async def put(store, *keys):
    records = Records(store.reader("p"), Changes())
    for key in keys:
        records.put(CommandResult(key))
    await store.commit({"p": records.changes})


async def test_a_write_under_an_old_epoch_changes_nothing(store):
    await put(store, "before")
    await Registry(store.database).give_up([store.fences["p"]])
    with pytest.raises(StoreError, match="taken over"):
        await put(store, "after")
    await store.database.connect()
    assert store.reader("p").keys(CommandResult, "", 10) == ["before"]


async def test_a_commit_in_doubt_is_ended_before_anything_is_read(store, postgres, postgres_url):
    stubborn = """
        CREATE FUNCTION turnwire.dawdle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            BEGIN PERFORM pg_sleep(60);
            EXCEPTION WHEN query_canceled THEN PERFORM pg_sleep(60); END;
            RETURN NEW;
        END $$;
        CREATE TRIGGER slow BEFORE INSERT ON turnwire.records
        FOR EACH ROW EXECUTE FUNCTION turnwire.dawdle()
    """
    sleepers = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    postgres.sql(stubborn, postgres_url)
    with pytest.raises(StoreError, match="in time"):
        await put(store, "late")
    assert postgres.sql(sleepers) == "1"
    with pytest.raises(StoreError):
        store.reader("p").keys(CommandResult, "", 10)
    await store.database.connect()
    assert postgres.sql(sleepers) == "0"
    assert store.reader("p").keys(CommandResult, "", 10) == []


async def test_keys_are_any_text_and_sort_bytewise(store):
    keys = ["a", "B", "a-b", "ab", "é", "a\0b", "😀", "'; --"]
    await put(store, *keys)
    assert store.reader("p").keys(CommandResult, "", 10) == sorted(keys)


async def test_retention_removes_finished_mail_only(postgres, postgres_url):
    async with LocalServer(store=postgres_url, retention_seconds=0.4) as s, s.client() as client:
        await client.create_session("box")
        await client.tell("box", b"x" * 100_000, request_id="old")
        await client.consume_inbox("box")
        kept = await client.tell("box", "unread")

        async def is_swept():
            sql = "SELECT count(*), (SELECT count(*) FROM turnwire.bodies) FROM turnwire.messages"
            return postgres.sql(sql, postgres_url) == "1|0"

        await eventually(is_swept)
        assert (await client.message(kept.id)).text == "unread"


async def test_a_copy_carries_mail_tokens_and_deduplication(postgres_url, tmp_path):
    def copy():
        return asyncio.to_thread(copy_store, tmp_path, postgres_url)

    async with LocalServer(data=tmp_path) as server, server.client() as client:
        await client.create_session("shop/box")
        sent = await client.tell("shop/box", b"x" * 100_000, request_id="é", task="t")
        token = await client.create_token("reader", roles=["read"])
        await client.create_session("shop/fast")
        await client.tell("shop/fast", "hello")
        async with client.receive("shop/fast") as feed:
            await (await anext(feed)).ack()
            run = await client.tell("shop/fast", "in a run")
            await (await anext(feed)).ack()
        with pytest.raises(StartupError, match="locked"):
            await copy()
    assert await copy() > 3
    with pytest.raises(StartupError, match="not empty"):
        await copy()
    async with LocalServer(data=tmp_path, store=postgres_url) as server, server.client() as client:
        again = await client.tell("shop/box", b"x" * 100_000, request_id="é", task="t")
        assert again.id == sent.id
        copied = await client.message(run.id)
        assert (copied.text, copied.state) == ("in a run", "consumed")
        await client.create_session("new/box")
        server.token = token.secret
        async with server.client() as reader:
            assert (await reader.message(sent.id)).body == b"x" * 100_000
        with pytest.raises(TurnwireError, match="pg_dump"):
            await client.backup(tmp_path / "backup")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (PASSWORD, "wrong-secret", "authentication failed"),
        (PASSWORD, "wrong-secret/x", "escaped"),
        ("/test_", "/missing_", "does not exist"),
    ],
)
async def test_a_bad_url_is_explained_without_its_password(postgres_url, old, new, cause):
    with pytest.raises(StartupError, match=cause) as raised:
        await LocalServer(store=postgres_url.replace(old, new)).__aenter__()
    assert "secret" not in str(raised.value) and PASSWORD not in str(raised.value)


async def test_a_bug_in_finding_an_owner_leaves_no_caller_waiting(postgres_url, monkeypatch):
    async with LocalServer(store=postgres_url) as server, server.client() as client:
        monkeypatch.setattr(Registry, "owner_of", None)
        with pytest.raises(TurnwireError, match="INTERNAL"):
            await client.create_session("shop/box")


async def test_a_newer_format_is_refused(store, postgres, postgres_url):
    postgres.sql("UPDATE turnwire.format SET version = 99", postgres_url)
    with pytest.raises(StartupError, match="upgrade Turnwire"):
        await LocalServer(store=postgres_url).__aenter__()


def test_without_the_extra_it_says_what_to_install(postgres_url, tmp_path):
    code = "import sys; sys.modules['asyncpg'] = None; from turnwire.cli import main; main()"
    command = [sys.executable, "-c", code, "serve", "--data", tmp_path, "--store", postgres_url]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode and 'pip install ".[postgres]"' in done.stderr

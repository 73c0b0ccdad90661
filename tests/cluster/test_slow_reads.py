"""A read that PostgreSQL is slow to answer holds up only its own project."""

import asyncio
import contextlib

import asyncpg
import pytest

from tests.cluster.nodes import eventually

pytestmark = pytest.mark.programs

LARGE = "x" * 100_000


@contextlib.asynccontextmanager
async def slow_bodies(url, project):
    """Reads of one project's large bodies wait. Yields a function that says if one is waiting."""
    admin = await asyncpg.connect(url)
    id = await admin.fetchval("SELECT id FROM turnwire.projects WHERE name = $1", project)
    await admin.execute(f"""
        CREATE FUNCTION turnwire.slowly(key bigint, body bytea) RETURNS bytea LANGUAGE plpgsql AS $$
        BEGIN
            IF key >> 44 = {id} THEN PERFORM pg_advisory_xact_lock_shared(7); END IF;
            RETURN body;
        END $$;
        ALTER TABLE turnwire.bodies RENAME TO stored_bodies;
        CREATE VIEW turnwire.bodies AS
            SELECT key, turnwire.slowly(key, body) AS body FROM turnwire.stored_bodies;
        CREATE RULE put AS ON INSERT TO turnwire.bodies DO INSTEAD
            INSERT INTO turnwire.stored_bodies VALUES (new.key, new.body);
        SELECT pg_advisory_lock(7)
    """)
    try:
        yield lambda: admin.fetchval("SELECT count(*) FROM pg_locks WHERE NOT granted")
    finally:
        await admin.close()


async def two_projects(nodes, url, **options):
    (node,) = await nodes.start(url, **options)
    client = await nodes.client(node)
    for name in ("slow/bot", "quick/bot"):
        await client.create_session(name, agent="echo")
    return node, client


async def test_a_slow_query_holds_up_no_other_project(nodes, postgres_url):
    node, client = await two_projects(nodes, postgres_url, lease_seconds=60)
    await nodes.worker("echo", lambda turn: "done", node)
    sent = await client.tell("slow/bot", LARGE)
    async with slow_bodies(postgres_url, "slow") as is_waiting:
        reading = asyncio.create_task(client.message(sent.id))
        await eventually(is_waiting)
        assert (await client.ask("quick/bot", "hello", timeout=20)).text == "done"
        assert not reading.done()
    assert (await reading).text == LARGE
    assert nodes.errors() == []


async def test_a_slow_read_in_a_grant_holds_up_no_other_project(nodes, postgres_url):
    node, client = await two_projects(nodes, postgres_url, lease_seconds=60)
    request = await client.request("slow/bot", LARGE)
    async with slow_bodies(postgres_url, "slow") as is_waiting:
        await nodes.worker("echo", lambda turn: str(len(turn.message.text)), node)
        await eventually(is_waiting)
        behind = asyncio.create_task(client.ask("slow/bot", "next"))
        assert (await client.ask("quick/bot", "hello", timeout=20)).text == "5"
        assert not behind.done()
    assert (await client.wait(request)).text == str(len(LARGE))
    assert (await behind).text == "4"
    assert nodes.errors() == []


async def test_a_burst_of_calls_waits_for_one_slow_list_of_projects(nodes, postgres_url):
    _, client = await two_projects(nodes, postgres_url, lease_seconds=60)
    listing = "SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'SELECT name FROM projects%'"
    admin, locker = [await asyncpg.connect(postgres_url) for _ in range(2)]
    try:
        await locker.execute("BEGIN; LOCK TABLE turnwire.projects")
        calls = asyncio.gather(*(client.server_info() for _ in range(200)))
        await eventually(lambda: admin.fetchval(f"{listing} AND wait_event_type = 'Lock'"))
        await asyncio.sleep(0.5)
        assert await admin.fetchval(f"{listing} AND wait_event_type = 'Lock'") == 1
    finally:
        await asyncio.gather(admin.close(), locker.close())
    assert {tuple(info.projects) for info in await calls} == {("quick", "slow")}
    assert nodes.errors() == []

"""The ways to a database that people really have: poolers, several hosts, TLS and timeouts."""

import asyncio
import socket
from urllib.parse import quote

import pytest
import trustme

from tests.cluster.cable import Cable
from tests.cluster.nodes import eventually
from tests.postgres import PASSWORD, USER, Postgres, pgbouncer
from tests.proxies import free_port
from turnwire.testing import LocalServer
from turnwire_services.errors import StartupError, StoreError
from turnwire_services.store.copying import copy_store
from turnwire_services.store.postgres_database import Database

pytestmark = pytest.mark.programs

SCHEMAS = "SELECT DISTINCT schemaname FROM pg_tables WHERE tablename = 'messages'"


async def carries_mail(url):
    async with LocalServer(store=url, lease_seconds=6) as server, server.client() as client:
        await client.create_session("box")
        sent = await client.tell("box", "hello")
        assert (await client.message(sent.id)).text == "hello"


async def refusal_of(url):
    with pytest.raises(StartupError) as raised:
        async with LocalServer(store=url):
            pass
    return str(raised.value)


async def copies_mail(url, folder):
    async with LocalServer(data=folder) as server, server.client() as client:
        await client.create_session("box")
        sent = await client.tell("box", "copied")
    await asyncio.to_thread(copy_store, folder, url)
    async with LocalServer(data=folder, store=url) as server, server.client() as client:
        assert (await client.message(sent.id)).text == "copied"


def database_of(url):
    return url.rpartition("/")[2]


@pytest.fixture
def silent():
    """The address of a host that takes connections, and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"127.0.0.1:{listener.getsockname()[1]}"


@pytest.fixture
async def open_database():
    opened = []

    async def open(url, seconds):
        opened.append(database := Database(url, seconds))
        await database.connect()
        return database

    yield open
    for database in opened:
        await database.close()


@pytest.mark.parametrize(
    "settings",
    [
        {"default_pool_size": 3},
        {
            "ignore_startup_parameters": "search_path, synchronous_commit, plan_cache_mode, jit, "
            "default_transaction_isolation, enable_seqscan, enable_bitmapscan, enable_hashjoin, "
            "enable_mergejoin"
        },
    ],
    ids=["defaults", "start-up parameters ignored"],
)
async def test_a_copy_and_a_node_work_through_pgbouncer(postgres, postgres_url, tmp_path, settings):
    # By default the path begins with the role's name, which here is also the schema's.
    postgres.sql(f"ALTER DATABASE {database_of(postgres_url)} SET search_path = public")
    with pgbouncer(postgres, postgres_url, **settings) as url:
        await copies_mail(url, tmp_path)
    assert postgres.sql(SCHEMAS, postgres_url) == "turnwire"


async def test_a_node_takes_over_from_another_through_pgbouncer(nodes, postgres, postgres_url):
    url = nodes.enter_context(pgbouncer(postgres, postgres_url))
    first, second = await nodes.start(url, url, lease_seconds=4)
    client = await nodes.client(second)
    for project in "ab":
        await client.create_session(f"{project}/box")
        await client.tell(f"{project}/box", project)
    await nodes.spread(client, nodes.all)
    first.kill()
    await nodes.spread(client, [second])
    assert [(await client.peek(f"{project}/box"))[0].text for project in "ab"] == ["a", "b"]


async def test_commits_stay_synchronous_through_pgbouncer(postgres, postgres_url, open_database):
    postgres.sql(f"ALTER DATABASE {database_of(postgres_url)} SET synchronous_commit = off")
    with pgbouncer(postgres, postgres_url) as url:
        database = await open_database(url, 30)
        assert (await database.fetch("writes", "SHOW synchronous_commit"))[0][0] == "on"


async def test_a_statement_in_doubt_is_ended_through_pgbouncer(
    postgres, postgres_url, open_database
):
    sleepers = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    stubborn = """DO $$ BEGIN
        PERFORM pg_sleep(60); EXCEPTION WHEN query_canceled THEN PERFORM pg_sleep(60);
    END $$"""
    with pgbouncer(postgres, postgres_url, application_name_add_host=1) as url:
        database = await open_database(url, 3)
        with pytest.raises(StoreError, match="in time"):
            await database.fetch("writes", stubborn)
        assert postgres.sql(sleepers) == "1"
        await database.connect()
        assert postgres.sql(sleepers) == "0"


@pytest.mark.parametrize("mode", ["transaction", "statement"])
async def test_a_pooler_that_shares_sessions_is_refused(postgres, postgres_url, mode):
    with pgbouncer(postgres, postgres_url, pool_mode=mode) as url:
        assert "set its pool_mode to session" in await refusal_of(url)
    assert postgres.sql(SCHEMAS, postgres_url) == ""


async def test_a_node_starts_though_the_first_host_is_silent(postgres_url, silent):
    await carries_mail(postgres_url.replace("@", f"@{silent},"))


async def test_a_copy_is_made_though_the_first_host_is_silent(postgres_url, silent, tmp_path):
    await copies_mail(postgres_url.replace("@", f"@{silent},") + "?connect_timeout=2", tmp_path)


async def test_a_host_that_fell_silent_is_tried_last(postgres, postgres_url, open_database):
    """With no path, and a timeout that would outlast the test if that host came first."""
    async with Cable(postgres) as cable:
        first = cable.through(postgres_url).rpartition("/")[0]
        query = f"dbname={database_of(postgres_url)}&connect_timeout=3600"
        database = await open_database(f"{first},127.0.0.1:{postgres.port}?{query}", 3)
        cable.cut()
        with pytest.raises(StoreError, match="in time"):
            await database.fetch("writes", "SELECT")
        async with asyncio.timeout(60):
            await database.connect()
        assert (await database.fetch("writes", "SELECT 1"))[0][0] == 1


async def test_two_hosts_and_a_query_with_no_path_outlast_an_outage(
    postgres, postgres_url, open_database
):
    name = database_of(postgres_url)
    hosts = f"127.0.0.1:{free_port()},127.0.0.1:{postgres.port}"
    database = await open_database(f"postgresql://{USER}:{PASSWORD}@{hosts}?dbname={name}", 30)
    postgres.sql(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    with pytest.raises(StoreError, match="not currently accepting"):
        await database.connect()
    postgres.sql(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    await database.connect()
    assert (await database.fetch("writes", "SELECT current_database()"))[0][0] == name


async def test_each_host_is_named_with_its_own_cause(postgres, postgres_url, silent):
    postgres.sql(f"ALTER DATABASE {database_of(postgres_url)} SET default_transaction_read_only=on")
    refusal = await refusal_of(postgres_url.replace("@", f"@{silent},") + "?connect_timeout=2")
    assert f"{silent}: it did not answer in time" in refusal
    assert f"127.0.0.1:{postgres.port}: it is read-only" in refusal


@pytest.mark.parametrize(
    "form",
    [
        "{url}?connect_timeout=30",
        "{url}?connect_timeout=0&sslmode=disable&",
        "{url}?keepalives=1&keepalives_idle=30&gssencmode=disable&channel_binding=prefer",
        "{url}?application_name=mine&fallback_application_name=x&target_session_attrs=read-write",
        "{url}?options=-c%20search_path%3Dpublic+-c+statement_timeout%3D5000&work_mem=8MB",
        "postgres://{login}@127.0.0.1:{closed}/{name}?port={port}",
        "postgresql://{login}@/{name}?host=127.0.0.1,127.0.0.1&port={closed},{port}",
        "postgresql://{login}@/{name}?host=127.0.0.1:{port}",
    ],
)
async def test_a_url_works_as_libpq_users_write_it(postgres, postgres_url, form):
    parts = {"login": f"{USER}:{PASSWORD}", "name": database_of(postgres_url)}
    await carries_mail(
        form.format(url=postgres_url, port=postgres.port, closed=free_port(), **parts)
    )
    assert postgres.sql(SCHEMAS, postgres_url) == "turnwire"


async def test_a_password_needs_no_more_escaping_than_for_psql(postgres, postgres_url):
    password, address = "a+b#c?d[e]:f", f"127.0.0.1:{postgres.port}/{database_of(postgres_url)}"
    postgres.sql(f"CREATE USER odd PASSWORD '{password}' IN ROLE {USER}")
    for url in (
        f"postgresql://odd:{password}@{address}",
        f"postgresql://odd:{quote(password, safe='')}@{address}",
        f"postgresql://{address}?user=odd&password={password}",
    ):
        assert postgres.sql("SELECT user", url) == "odd"
        await carries_mail(url)


async def test_a_missing_password_is_named(postgres_url, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("PGPASSWORD", raising=False)
    assert "password" in await refusal_of(postgres_url.replace(f":{PASSWORD}", ""))


async def test_the_certificate_is_verified_or_the_true_cause_is_given(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    authority, ours, other = trustme.CA(), tmp_path / "ours.pem", tmp_path / "other.pem"
    authority.cert_pem.write_to_path(ours)
    trustme.CA().cert_pem.write_to_path(other)
    with Postgres() as postgres:
        url = postgres.new_database()
        postgres.use_tls(authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.bytes())
        for query, cause in {
            "sslmode=verify-full": "root.crt.* does not exist.* add sslrootcert=FILE",
            f"sslmode=verify-ca&sslrootcert={tmp_path}/gone": "cannot read sslrootcert .*/gone",
            f"sslmode=verify-full&sslrootcert={other}": "certificate verify failed",
            "sslrootcert=system": "certificate verify failed",
            "sslmode=verify": "`sslmode` parameter must be one of",
        }.items():
            with pytest.raises(StartupError, match=cause) as raised:
                await LocalServer(store=f"{url}?{query}").__aenter__()
            assert PASSWORD not in str(raised.value)
        await carries_mail(f"{url}?sslmode=verify-full&sslrootcert={ours}")
        monkeypatch.setenv("SSL_CERT_FILE", str(ours))
        await carries_mail(f"{url}?sslrootcert=system")


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://127.0.0.1:{port}/secret@127.0.0.1/db",
        "postgresql://turnwire:x@127.0.0.1:{port}/secret@127.0.0.1/db",
        "{url}?password=only-for-tests&secret=x",
        "{url}?password=x&secret",
    ],
)
async def test_a_password_that_spills_into_other_parts_is_not_shown(postgres, postgres_url, form):
    refusal = await refusal_of(form.format(url=postgres_url, port=postgres.port))
    assert "escaped" in refusal and "secret" not in refusal


@pytest.mark.parametrize("who", ["postgres", "pgbouncer"])
async def test_a_pause_does_not_end_the_lease(nodes, postgres, postgres_url, who):
    url = postgres_url
    if who == "postgres":
        postgres.sql(f"ALTER DATABASE {database_of(url)} SET idle_session_timeout = '1s'")
    else:
        url = nodes.enter_context(pgbouncer(postgres, url, client_idle_timeout=5))
    (node,) = await nodes.start(url, lease_seconds=8)
    client = await nodes.client(node)
    await client.create_session("box")
    backends = f"SELECT pid FROM pg_stat_activity WHERE datname = '{database_of(postgres_url)}'"

    async def all_four():
        pids = postgres.sql(f"{backends} AND application_name ~ '^turnwire [0-9a-f]+$'").split()
        return len(pids) >= 4 and set(pids)

    before = await eventually(all_four)
    await asyncio.sleep(7)  # The pause itself is what is tested.
    await client.tell("box", "after the pause")
    assert len(before) == 4 and before <= set(postgres.sql(backends).split())
    assert "the lease has lapsed" not in [event["event"] for event in node.events()]


@pytest.mark.parametrize("timeout", ["statement_timeout", "lock_timeout"])
async def test_a_statement_may_take_as_long_as_the_lease(
    postgres, postgres_url, open_database, timeout
):
    postgres.sql(f"ALTER DATABASE {database_of(postgres_url)} SET {timeout} = '200ms'")
    database = await open_database(postgres_url, 60)
    await database.fetch("leases", "SELECT pg_advisory_lock(7)")
    waiting = asyncio.create_task(database.fetch("writes", "SELECT 1, pg_advisory_lock(7)"))

    async def has_outlasted_it():
        late = "SELECT 1 FROM pg_locks WHERE NOT granted AND now() - waitstart > '1s'"
        return waiting.done() or postgres.sql(late)

    await eventually(has_outlasted_it)
    await database.fetch("leases", "SELECT pg_advisory_unlock(7)")
    assert (await waiting)[0][0] == 1


def connections_of(postgres, database, condition="true"):
    where = f"application_name = '{database.name}' AND {condition}"
    return int(postgres.sql(f"SELECT count(*) FROM pg_stat_activity WHERE {where}"))


async def two_long_reads(database):
    borrowed = [database.borrow() for _ in range(2)]
    await asyncio.gather(*map(asyncio.wrap_future, borrowed))
    return borrowed


@pytest.mark.parametrize("when", ["while the spare opens", "later"])
async def test_long_reads_leave_one_connection_for_others(
    postgres, postgres_url, open_database, when
):
    async def has(count):
        return connections_of(postgres, database) == count

    # With so long a lease, the keep-alive uses no connection during the test.
    database = await open_database(postgres_url, 600)
    if when == "later":
        await eventually(lambda: has(4))
    borrowed = await two_long_reads(database)
    await eventually(lambda: has(5))
    for one in borrowed:
        database.give_back(one)
    await asyncio.sleep(0.5)  # No more must open.
    assert await has(5)


async def test_spare_connections_stay_alive(postgres, postgres_url, open_database):
    async def all_are_used():
        """But for that of the lease, which its keeper uses."""
        return connections_of(postgres, database, "query_start < now() - interval '1.5 s'") == 1

    database = await open_database(postgres_url, 2)
    for one in await two_long_reads(database):
        database.give_back(one)
    await asyncio.sleep(2)
    await eventually(all_are_used)
    assert connections_of(postgres, database) > 4

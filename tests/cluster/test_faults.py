"""Three nodes under load: whatever fails, nothing is lost and no project has two owners."""

import asyncio
import signal
import time

import grpc
import pytest

from tests.cluster.cable import Cable
from tests.cluster.ledger import PROJECTS, Ledger
from tests.postgres import Postgres
from turnwire_api import v1 as pb
from turnwire_api.v1.sessions_pb2_grpc import SessionServiceStub

pytestmark = [pytest.mark.programs, pytest.mark.timeout(240)]

LEASE = 6


async def under_load(nodes, *urls):
    await nodes.start(*urls, lease_seconds=LEASE)
    ledger = Ledger(nodes)
    await ledger.start()
    await nodes.spread(await nodes.client(*nodes.all), nodes.all)
    return ledger


async def resumes(nodes, survivor):
    """Every project takes a write again within two leases."""
    began, client = time.monotonic(), await nodes.client(survivor)
    await asyncio.gather(*(client.create_session(f"{project}/after") for project in PROJECTS))
    leases = (time.monotonic() - began) / LEASE
    print(f"resumed after {leases:.2f} leases")
    assert leases < 2


async def test_a_node_is_killed(nodes, postgres_url):
    ledger = await under_load(nodes, *[postgres_url] * 3)
    victim, *others = nodes.all
    victim.kill()
    await resumes(nodes, others[0])
    await nodes.spread(await nodes.client(others[0]), others)
    await ledger.check()


async def test_a_node_is_frozen_past_its_lease_and_reads_nothing_stale(nodes, postgres_url):
    ledger = await under_load(nodes, *[postgres_url] * 3)
    victim, survivor, _ = nodes.all
    client = await nodes.client(survivor)
    quiet = f"{(await nodes.spread(client, nodes.all))[0][0]}/quiet"
    await client.create_session(quiet)
    async with grpc.aio.insecure_channel(victim.address) as channel:

        def read():
            metadata = [("authorization", f"Bearer {victim.token}")]
            request = pb.GetSessionRequest(name=quiet)
            return SessionServiceStub(channel).GetSession(request, metadata=metadata)

        assert (await read()).session.unread == 0
        victim.process.send_signal(signal.SIGSTOP)
        await resumes(nodes, survivor)
        await client.tell(quiet, "news")
        reading = read()  # It is the first thing that the node sees when it wakes.
        await ledger.progress()
        victim.process.send_signal(signal.SIGCONT)
        try:
            assert (await reading).session.unread == 1
        except grpc.aio.AioRpcError as error:
            assert error.code() == grpc.StatusCode.UNAVAILABLE
    await nodes.spread(client, nodes.all)
    await ledger.check()


@pytest.mark.parametrize("answers_only", [False, True], ids=["both ways", "commits land unheard"])
async def test_a_node_is_cut_off_from_the_database(nodes, postgres, postgres_url, answers_only):
    cable = await nodes.enter_async_context(Cable(postgres))
    ledger = await under_load(nodes, cable.through(postgres_url), postgres_url, postgres_url)
    cable.cut(answers_only=answers_only)
    await resumes(nodes, nodes.all[1])
    await ledger.progress()
    cable.mend()
    await nodes.spread(await nodes.client(nodes.all[1]), nodes.all)
    await ledger.check()


async def test_the_database_crashes_and_restarts(nodes):
    postgres = nodes.enter_context(Postgres())
    ledger = await under_load(nodes, *[postgres.new_database()] * 3)
    await asyncio.to_thread(postgres.crash)
    await asyncio.to_thread(postgres.start)
    await resumes(nodes, nodes.all[0])
    await ledger.check()


async def test_a_synchronous_standby_is_promoted(nodes):
    primary = nodes.enter_context(Postgres())
    standby = nodes.enter_context(primary.synchronous_standby())
    url = primary.new_database().replace("@", f"@127.0.0.1:{standby.port},")
    ledger = await under_load(nodes, *[url] * 3)
    assert primary.sql("SELECT sync_state FROM pg_stat_replication") == "sync"
    await asyncio.to_thread(primary.crash)
    await asyncio.to_thread(standby.promote)
    await resumes(nodes, nodes.all[0])
    await ledger.check()


async def test_nodes_join_and_stop_with_no_turn_lost(nodes, postgres_url):
    ledger = await under_load(nodes, postgres_url, postgres_url)
    first, second, third = *nodes.all, *await nodes.start(postgres_url, lease_seconds=LEASE)
    client = await nodes.client(third)
    await nodes.spread(client, nodes.all)
    await ledger.progress()
    assert await asyncio.to_thread(first.stop) == 0
    assert [node.alive for node in (await client.cluster()).nodes].count(True) == 2
    await nodes.spread(client, [second, third])
    await ledger.check()
    assert set(ledger.attempts) == {1}
    assert nodes.errors() == []

import asyncio
import threading
from datetime import timedelta

import pytest

from turnwire import Client, SyncClient, TurnwireError, Worker
from turnwire.testing import LocalServer
from turnwire_services.errors import StartupError


async def test_a_server_that_cannot_start_leaves_no_folder():
    server = LocalServer(lease_secnods=1)
    with pytest.raises(StartupError, match="lease_secnods"):
        await server.__aenter__()
    assert not server.data.exists()


def test_a_folder_that_is_given_is_kept_for_the_next_server(tmp_path):
    with LocalServer(data=tmp_path) as server, server.sync_client() as client:
        client.create_session("box")
    with LocalServer(data=tmp_path) as server, server.sync_client() as client:
        assert [session.name for session in client.sessions()] == ["default/box"]


async def test_the_clock_ends_what_is_due_and_stays_ahead_after_a_restart(server, client):
    soon, later = [await client.request("box", "x", deadline=hours * 3600) for hours in (1, 3)]
    await server.advance(timedelta(hours=2))
    outcomes = [(await client.message(each)).outcome for each in (soon, later)]
    assert outcomes == ["timed_out", None]
    await server.restart()
    assert (await client.tell("box", "x")).enqueued_at - soon.enqueued_at >= timedelta(hours=2)
    await server.advance(3600)
    assert (await client.message(later)).outcome == "timed_out"


async def test_the_clock_expires_tokens_and_never_goes_back(server, client):
    issued = await client.create_token("guest", roles=["read"], expires=3600)
    await server.advance(3601)
    async with Client(server.address, token=issued.secret) as guest:
        with pytest.raises(TurnwireError, match="UNAUTHENTICATED"):
            await guest.sessions()
    for duration in (-1, float("inf")):
        with pytest.raises(TurnwireError, match="only forward"):
            await server.advance(duration)


async def test_a_running_turn_outlasts_the_clock_and_a_restart(server, client, serving):
    started, go_on = asyncio.Event(), asyncio.Event()

    async def handler(turn):
        started.set()
        await go_on.wait()

    async with serving(handler):
        request = await client.request("bot", "x")
        await started.wait()
        for seconds in [2] * 30 + [86400]:
            await server.advance(seconds)
        await server.restart()
        go_on.set()
        await client.wait(request)
    assert (await client.session("bot")).turns_started == 1


async def test_a_killed_worker_spends_an_attempt_and_says_no_last_word(server, client, serving):
    started = asyncio.Event()

    async def handler(turn):
        started.set()
        try:
            await asyncio.Future()
        finally:
            await turn.tell("box", "a dead process could not say this")

    async with serving(handler) as worker:
        request = await client.request("bot", "x")
        await started.wait()
        await server.kill(worker)
        async with serving(lambda turn: f"{turn.trigger} {turn.attempt}"):
            assert (await client.wait(request)).text == "request 2"
    assert await client.peek("box") == []


def test_a_plain_test_can_kill_restart_and_advance(turnwire_server):
    worker, started, go_on = Worker("agent"), threading.Event(), threading.Event()
    worker.on_turn(lambda turn: started.set() or go_on.wait(60))
    (thread := threading.Thread(target=worker.run)).start()
    with SyncClient() as client:
        request = client.request("bot", "x", create="agent", deadline=3600)
        assert started.wait(60)
        turnwire_server.sync_kill(worker)
        go_on.set()
        thread.join()
        turnwire_server.sync_restart()
        turnwire_server.sync_advance(3600)
        assert client.message(request).outcome == "timed_out"

import asyncio
import json
import signal
import socket
import subprocess

import pytest

from tests.cli.running import TURNWIRE, process
from turnwire import Client, SyncClient, TurnwireError, Worker
from turnwire.testing import LocalServer

pytestmark = pytest.mark.programs


@pytest.fixture
def reserved():
    """A socket that is bound and does not listen, so that its address refuses connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved


@pytest.fixture
def nowhere(reserved):
    return f"127.0.0.1:{reserved.getsockname()[1]}"


async def test_a_server_that_was_never_reached_is_reported_with_the_remedy(nowhere):
    worker = Worker("agent", nowhere, token="t")
    worker.on_turn(print)
    with SyncClient(nowhere, token="t") as blocking:
        async with Client(nowhere, token="t", retry_seconds=3600) as client:
            errors = await asyncio.gather(
                client.tell("a", "x"),
                client.ask("a", "x"),
                client.sessions(),
                anext(client.receive("a")),
                anext(client.watch()),
                worker.serve(),
                asyncio.to_thread(blocking.tell, "a", "x"),
                return_exceptions=True,
            )
    for error in errors:
        assert error.reason == "UNAVAILABLE"
        assert nowhere in error.message
        assert "turnwire serve" in error.message


async def test_the_next_address_is_tried(nowhere, server):
    async with Client(f"{nowhere}, {server.address}", token=server.token) as client:
        await client.create_session("box")
        assert (await client.tell("box", "x")).state == "queued"


async def test_a_server_that_starts_later_is_found_with_its_token(
    reserved, nowhere, tmp_path, monkeypatch
):
    monkeypatch.delenv("TURNWIRE_TOKEN", raising=False)
    async with Client(nowhere, data=tmp_path, retry_seconds=0) as client:
        with pytest.raises(TurnwireError, match="UNAVAILABLE"):
            await client.sessions()
    monkeypatch.setattr("turnwire._wire.connection.FIRST_CONTACT_SECONDS", 30)
    async with Client(nowhere, data=tmp_path) as client:
        listing = asyncio.create_task(client.sessions())
        await asyncio.sleep(0)
        reserved.close()
        async with LocalServer(listen=nowhere, data=tmp_path):
            assert await listing == []


async def test_a_frozen_server_is_left_for_the_next_address(server, tmp_path):
    flags = ["--data", tmp_path, "--listen", "127.0.0.1:0", "--metrics", "", "--no-auth", "--json"]
    with process(*TURNWIRE, "serve", *flags, stderr=subprocess.DEVNULL) as first:
        addresses = [json.loads(first.stdout.readline())["address"], server.address]
        worker = Worker("agent", addresses, token=server.token)
        worker.on_turn(lambda turn: "served")
        with SyncClient(addresses, token=server.token) as idle:
            async with worker, Client(addresses, token=server.token) as client:
                await client.create_session("old")
                assert len(await asyncio.to_thread(idle.sessions)) == 1
                first.send_signal(signal.SIGSTOP)
                # Without a time-out for pings, gRPC would wait for more than a minute.
                async with asyncio.timeout(45):
                    found, _ = await asyncio.gather(
                        asyncio.to_thread(idle.sessions), client.create_session("a", agent="agent")
                    )
                    assert "default/old" not in [session.name for session in found]
                    assert (await client.ask("a", "x")).text == "served"

"""Clients and workers against a server process that is killed and started again."""

import asyncio
import signal
import sys

import pytest

from turnwire import Client, SyncClient, TurnwireError, Worker

pytestmark = pytest.mark.programs

SERVE = """
import sys
from turnwire_services.server import run
from turnwire_services.settings import load_settings
settings = load_settings(data=sys.argv[1], listen=sys.argv[2], metrics="")
run(settings, lambda server: print(server.address, flush=True))
"""

HANGING_WORKER = """
import asyncio
from turnwire import Worker
worker = Worker("agent", drain_seconds=0.1)
@worker.on_turn
async def hang(turn):
    print(turn.id, flush=True)
    await asyncio.Future()
worker.run()
"""


async def spawn(script, *arguments):
    """A process, and the first line that it prints."""
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", script, *arguments, stdout=asyncio.subprocess.PIPE
    )
    return process, (await process.stdout.readline()).decode().strip()


class Killable:
    def __init__(self, data):
        self.data, self.address = data, "127.0.0.1:0"

    async def start(self):
        self.process, self.address = await spawn(SERVE, self.data, self.address)
        assert self.address, "the server did not start"

    async def kill(self):
        if self.process.returncode is None:
            self.process.kill()
            await self.process.wait()


@pytest.fixture
async def server(tmp_path, monkeypatch):
    server = Killable(tmp_path)
    await server.start()
    monkeypatch.setenv("TURNWIRE_ADDRESS", server.address)
    monkeypatch.setenv("TURNWIRE_DATA", str(tmp_path))
    monkeypatch.delenv("TURNWIRE_TOKEN", raising=False)
    server.client = Client
    yield server
    await server.kill()


async def test_sends_that_a_kill_cuts_off_arrive_once_and_in_order(server, client):
    bodies = [str(n) for n in range(6000)]
    sends = [asyncio.create_task(client.tell("box", body)) for body in bodies]
    await sends[0]
    await server.kill()
    assert not sends[-1].done()
    await server.start()
    await asyncio.gather(*sends)
    assert [message.text for message in await client.peek("box")] == bodies


async def test_what_waits_outlasts_an_outage_that_fails_a_send(server, client):
    started, resume = asyncio.Event(), asyncio.Event()
    worker = Worker("agent")

    @worker.on_turn
    async def handler(turn):
        started.set()
        await resume.wait()
        await turn.tell("box", "after")
        return f"attempt {turn.attempt}"

    async with worker, Client(retry_seconds=0.2) as hasty:
        events = hasty.watch("bot")
        await anext(events)
        mail = asyncio.ensure_future(anext(hasty.receive("box")))
        reply = asyncio.create_task(hasty.ask("bot", "x"))
        await started.wait()
        await server.kill()
        resume.set()
        with pytest.raises(TurnwireError, match=f"UNAVAILABLE.*{server.address}"):
            await hasty.tell("box", "given up")
        await server.start()
        assert (await reply).text == "attempt 1"
        assert (await mail).text == "after"
        await client.archive("bot")
        async for event in events:
            if event.changed or event.snapshot:
                break
        else:
            pytest.fail("the watch ended")


async def test_a_blocking_client_outlasts_a_restart(server, client):
    with SyncClient() as blocking:
        blocking.tell("box", "before")
        await server.kill()
        sending = asyncio.create_task(asyncio.to_thread(blocking.tell, "box", "during"))
        await server.start()
        await sending
        assert [message.text for message in blocking.peek("box")] == ["before", "during"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
async def test_a_signal_makes_a_worker_give_its_turn_back(client, number):
    await client.request("bot", "x")
    worker, turn_id = await spawn(HANGING_WORKER)
    worker.send_signal(number)
    assert await worker.wait() == 0
    turn = await client.turn(turn_id)
    assert turn.state == "lost"

import asyncio
import signal
import sys

import pytest

from tests.client.rollout import expect_a_clean_rollout
from turnwire import TurnwireError, Worker


@pytest.mark.parametrize("settings", [{"lease_seconds": 1.0}])
async def test_a_drain_keeps_its_turn_past_a_lease_and_takes_no_other(client, serving):
    started, go_on = asyncio.Event(), asyncio.Event()

    async def old(turn):
        started.set()
        await go_on.wait()
        return f"old {turn.attempt}"

    other = (await client.create_session("other", agent="agent")).name
    async with serving(old) as worker:
        first = await client.request("bot", "x")
        await started.wait()
        draining = asyncio.create_task(worker.drain())
        await asyncio.sleep(1.5)
        later = [await client.request(name, "x") for name in ("bot", other)]
        assert not draining.done()
        go_on.set()
        await draining
    assert (await client.wait(first)).text == "old 1"
    async with serving(lambda turn: f"new {turn.trigger}"):
        assert [reply.text for reply in await client.wait_for(later)] == ["new request"] * 2


async def test_at_its_limit_a_drain_hands_back_with_no_attempt_spent(client, serving):
    started = asyncio.Future()

    async def hang(turn):
        started.set_result(turn.id)
        await asyncio.Future()

    worker = serving(hang, drain_seconds=0.05)
    served = asyncio.create_task(worker.serve())
    request = await client.request("bot", "x")
    await started
    await worker.drain()
    assert await served is None
    assert (await client.turn(started.result())).handed_back
    async with serving(lambda turn: f"{turn.first_trigger} {turn.attempt}"):
        assert (await client.wait(request)).text == "request 1"


@pytest.mark.parametrize("settings", [{"lease_seconds": 3000}])
async def test_a_draining_worker_still_hears_of_steering_and_cancels(client, serving):
    started, steered = asyncio.Event(), asyncio.Event()

    async def handler(turn):
        started.set()
        await turn.wait_for_steering()
        steered.set()
        await asyncio.Future()

    async with serving(handler, drain_seconds=3000) as worker, asyncio.timeout(60):
        await client.request("bot", "x")
        await started.wait()
        draining = asyncio.create_task(worker.drain())
        await asyncio.sleep(0.2)
        await client.request("bot", "y", mode="steer")
        await steered.wait()
        await client.cancel("bot")
        await draining


async def test_a_drain_waits_for_a_job(client, serving):
    job = asyncio.Future()

    async def handler(turn):
        job.set_result(await turn.job("index"))

    async with serving(handler) as worker:
        await client.ask("bot", "x")
        draining = asyncio.create_task(worker.drain())
        assert not (await asyncio.wait([draining], timeout=0.3))[0]
        await job.result().reply("done")
        await draining
    assert (await client.message(job.result().id)).outcome == "ok"


async def test_a_drain_outlasts_a_restart_of_the_server(server, client, serving):
    started, go_on = asyncio.Event(), asyncio.Event()

    async def handler(turn):
        started.set()
        await go_on.wait()
        return "finished"

    async with serving(handler) as worker:
        request = await client.request("bot", "x")
        await started.wait()
        draining = asyncio.create_task(worker.drain())
        await server.restart()
        await client.request("bot", "for the next worker")
        go_on.set()
        await draining
    assert (await client.wait(request)).text == "finished"
    assert (await client.session("bot")).turns_started == 1


async def test_drains_under_load_repeat_no_turn_and_fail_no_request(server, client):
    await expect_a_clean_rollout(client, lambda: server.worker("agent"))


async def test_a_worker_drains_when_idle_or_unreachable_and_can_serve_again(server, client):
    worker = server.worker("agent")
    worker.on_turn(lambda turn: "here")
    await worker.drain()
    served = asyncio.create_task(worker.serve())
    await worker.drain()
    await served
    async with worker:
        assert (await client.ask("bot", "x")).text == "here"
        await server.__aexit__()
        await worker.drain()


@pytest.mark.parametrize("seconds", [-1, float("nan")])
def test_a_drain_needs_a_real_limit(seconds):
    with pytest.raises(TurnwireError, match="drain_seconds"):
        Worker("agent", drain_seconds=seconds)


WORKER = """
import logging, sys
from turnwire import Worker
logging.basicConfig(stream=sys.stdout, level="INFO", format="%(message)s")
worker = Worker("agent", drain_seconds=3000)
@worker.on_turn
def wait_for_a_line(turn):
    print(turn.id, flush=True)
    return open(0, closefd=False).readline()
worker.run()
"""


@pytest.mark.parametrize("second", [None, signal.SIGTERM, signal.SIGINT])
async def test_sigterm_drains_and_a_second_signal_stops(server, client, second):
    pipe = asyncio.subprocess.PIPE
    env = {"TURNWIRE_ADDRESS": server.address, "TURNWIRE_TOKEN": server.token}
    await client.request("bot", "x")
    worker = await asyncio.create_subprocess_exec(
        sys.executable, "-c", WORKER, stdin=pipe, stdout=pipe, env=env
    )
    try:
        turn_id = (await worker.stdout.readline()).decode().strip()
        worker.terminate()
        assert b"draining" in await worker.stdout.readline()
        worker.send_signal(second) if second else worker.stdin.write(b"done\n")
        assert await asyncio.wait_for(worker.wait(), 60) == 0
    finally:
        if worker.returncode is None:
            worker.kill()
        await worker.communicate()
    turn = await client.turn(turn_id)
    assert (turn.state, turn.handed_back) == (("lost", True) if second else ("completed", False))

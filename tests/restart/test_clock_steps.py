"""When the clock is set back an hour, delays, intervals, leases and deadlines keep their length."""

import asyncio
import time
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta

import pytest

from tests.processes import ServerProcess
from tests.restart.clocks import HOUR, Clocks
from tests.scenarios.world import World, soon

pytestmark = pytest.mark.programs

DELAY = 4


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.programs)])
async def world(request, tmp_path):
    names = ("postgres", "postgres_url") if request.param == "postgres" else ()
    database = [request.getfixturevalue(name) for name in names]
    clocks = Clocks(tmp_path, *database)
    limits = {"lease_seconds": DELAY, "backoff_seconds": DELAY}
    store = database[1] if database else None
    async with AsyncExitStack() as stack:
        server = ServerProcess(tmp_path, store=store, wrapper=clocks.wrapper, **limits)
        world = World(stack.enter_context(server), stack)
        world.clocks = clocks
        await world.open()
        yield world


@pytest.mark.parametrize("when", ["while it runs", "while it is down", "before a restart"])
async def test_what_was_waiting_takes_its_length(world, when):
    client = world.client
    await world.sessions("retried", "ticking", "healthy")
    await world.sessions("orphaned", agent="mortal")
    await world.mailboxes("box")
    healthy = await world.begin("healthy")
    await client.request("orphaned", "go")
    process = await world.spawn("mortal", "hang")
    orphaned = (await soon(process.stdout.readline())).decode().split()[0]
    losing = await world.begin("retried")

    began = time.monotonic()
    moment = datetime.now(UTC) + timedelta(seconds=DELAY)
    scheduled = await client.tell("box", "at that moment", deliver_at=moment, ttl=1)
    distant = await client.request("box", "in no hurry", deadline=HOUR / 2)
    await client.set_timer("ticking", "tick", delay=DELAY, interval=1)
    deadline = await client.request("box", "soon", deadline=DELAY)
    perishable = await client.tell("box", "fresh", ttl=DELAY)
    await world.lose(losing)
    await world.kill(process)
    if when == "while it is down":
        world.server.kill()
    world.clocks.step_back()
    if when == "before a restart":
        await world.let_pass(0.1)
    if when != "while it runs":
        await world.restart()

    async def after_the_delay(waiting):
        result = await soon(waiting)
        assert time.monotonic() - began > DELAY - 0.5
        return result

    waits = (
        world.turn("retried"),
        world.turn("ticking"),
        client.wait(deadline),
        world.reaches(perishable, "expired"),
    )
    retry, tick, timed_out, _ = await asyncio.gather(*map(after_the_delay, waits))
    assert (retry.attempt, tick.trigger, timed_out.outcome) == (2, "supervision", "timed_out")
    await world.complete(tick)
    assert (await world.turn("ticking")).trigger == "supervision"
    assert (await world.ended(orphaned)).state == "lost"
    await world.complete(healthy)

    assert not await world.outcome(distant)
    still = await client.message(scheduled)
    assert (still.state, still.deliver_at) == ("scheduled", scheduled.deliver_at)
    assert still.enqueued_at == scheduled.enqueued_at
    fresh = await client.tell("box", "by the new clock")
    assert abs(time.time() - HOUR - fresh.enqueued_at.timestamp()) < HOUR / 10

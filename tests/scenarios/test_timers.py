"""A timer belongs to one generation of its session, on the server and in the SDK."""

import asyncio
import logging

import pytest

from tests.scenarios.world import refused, soon


async def roll_back(world):
    await world.client.rollback("bot")


async def replace(world):
    await world.client.archive("bot")
    await world.sessions("bot")


def errors(caplog):
    return [record for record in caplog.records if record.levelno >= logging.ERROR]


@pytest.mark.parametrize("change", [roll_back, replace])
async def test_a_stale_server_timer_stops(world, client, caplog, change):
    await world.sessions("bot")
    await client.set_timer("bot", "beat", interval=0.1, text="tick")
    tick = await world.turn("bot")
    assert (tick.trigger, [(r.name, r.text) for r in tick.reports]) == (
        "supervision",
        [("beat", "tick")],
    )
    await change(world)
    await world.let_pass(0.3)
    await world.assert_no_turn("bot")
    with refused("STALE_GENERATION"):
        await client.set_timer("bot", "beat", interval=0.1, generation=tick.generation)
    assert errors(caplog) == []


@pytest.mark.parametrize("change", [roll_back, replace])
async def test_a_stale_supervisors_heartbeat_stops(world, client, caplog, change):
    await world.sessions("bot", "lead")
    await world.delegate(await world.begin("lead"), "child")
    await client.supervise("lead", supervisor="bot", heartbeat=0.1)
    assert [report.kind for report in (await world.turn("bot")).reports] == ["timer"]
    await change(world)
    await world.let_pass(0.3)
    await world.assert_no_turn("bot")
    assert errors(caplog) == []


@pytest.mark.parametrize("change", [roll_back, replace])
async def test_a_stale_heartbeat_and_tail_stop_in_the_sdk(world, client, caplog, change):
    await world.sessions("bot")
    ticked, seen = asyncio.Event(), []
    timers = [await client.every("bot", 0.01, ticked.set), await client.tail("bot", seen.append)]
    await soon(ticked.wait())
    await change(world)
    await client.tell("bot", "for the next generation")
    for timer in timers:
        await soon(timer.stopped())
    assert [event.kind for event in seen] == ["snapshot"]
    assert errors(caplog) == []


async def test_an_sdk_timer_that_holds_an_ended_turn_stops(world, client, caplog):
    await world.sessions("bot")
    turn = await world.begin("bot")
    timer = await client.every("bot", 0.01, lambda: turn.say("still working"))
    await world.complete(turn)
    await soon(timer.stopped())
    assert errors(caplog) == []


async def test_any_other_error_in_a_timer_is_logged_and_it_ticks_on(world, client, caplog):
    await world.sessions("bot")
    ticks = asyncio.Queue()

    def break_down():
        ticks.put_nowait(None)
        raise ValueError("a bug in the callback")

    timer = await client.every("bot", 0.01, break_down)
    for _ in range(3):
        await soon(ticks.get())
    assert timer.active
    assert "a bug in the callback" in caplog.text


async def test_activating_a_supervisor_twice_leaves_one_set_of_timers(world, client):
    await world.sessions("lead")
    lead = await world.begin("lead")
    await world.delegate(lead, "child")
    for heartbeat in (0.1, 0.1, 3600):
        await lead.supervise(heartbeat=heartbeat)
    events = await world.watch()
    await world.let_pass(0.3)
    assert await world.reports_so_far(events, "lead", "timer") == []
    await lead.supervise(heartbeat=3600)
    assert len((await client.recovery("lead")).timers) == 1


async def test_ticks_for_a_busy_session_merge_and_a_removed_timer_is_silent(world, client):
    await world.sessions("bot")
    busy = await world.begin("bot")
    await busy.set_timer("beat", interval=0.1)
    await world.let_pass(0.35)
    await busy.set_timer("beat")
    await world.complete(busy)
    wake = await world.turn("bot")
    assert [report.name for report in wake.reports] == ["beat"]
    await world.complete(wake)
    await world.let_pass(0.2)
    await world.assert_no_turn("bot")


async def test_a_reload_keeps_live_timers_and_revives_no_stale_one(start):
    world = await start(killable=True)
    client, seen = world.client, asyncio.Queue()
    await world.sessions("bot", "live")
    await world.mailboxes("box")
    busy = [await world.begin(name) for name in ("bot", "live")]
    for turn in busy:
        await turn.set_timer("beat", interval=0.5)
    await roll_back(world)
    tail = await client.tail("box", seen.put_nowait)
    await world.restart()

    events = await world.watch("live")
    while not (await soon(anext(events))).report:
        pass
    await world.complete(busy[1])
    assert [report.name for report in (await world.turn("live")).reports] == ["beat"]
    await world.let_pass(0.5)
    await world.assert_no_turn("bot")
    await client.tell("box", "after the reload")
    while not (
        (event := await soon(seen.get())).message or (event.snapshot and event.snapshot.gap)
    ):
        pass
    assert tail.active
    assert [e for e in world.server.events() if e["level"].lower() == "error"] == []


@pytest.mark.parametrize("change", [roll_back, replace])
async def test_stale_timers_take_no_room_and_hide_no_new_heartbeat(start, change):
    world = await start(session_timers=2)
    await world.sessions("bot")
    for name in ("old", "new"):
        await world.client.supervise("bot", heartbeat=3600)
        await world.client.set_timer("bot", name, delay=3600)
        timers = (await world.client.recovery("bot")).timers
        assert [timer.detail for timer in timers] == ["(heartbeat)", name]
        await change(world)

"""Requests to a session that has a turn: queueing, steering, interrupting and priority."""

import asyncio

from tests.scenarios.world import refused, soon, texts


async def test_steering_reaches_the_next_boundary_and_shares_the_outcome(world, client):
    await world.sessions("bot")
    turn = await world.begin("bot")
    tool = await turn.job("tool")
    running = world.background(turn.wait(tool))
    steer = await client.request("bot", "use tabs", mode="steer")
    await soon(turn.wait_for_steering())
    assert await world.state(steer) == "queued"
    await tool.reply("tool output")
    assert (await soon(running)).text == "tool output"
    assert texts((await turn.boundary()).steering) == ["use tabs"]
    assert (await turn.boundary()).steering == []
    await world.complete(turn, "with tabs")
    assert texts(await client.wait_for([turn.message, steer])) == ["with tabs"] * 2
    record = await client.message(steer)
    assert (record.steered_into, record.steer_missed) == (turn.message.id, False)
    await world.assert_no_turn("bot")


async def test_steering_that_misses_the_turn_queues_and_gets_its_own(world, client):
    await world.sessions("bot")
    turn = await world.begin("bot")
    await turn.boundary()
    steer = await client.request("bot", "too late", mode="steer")
    await world.complete(turn, "first")
    own = await world.turn("bot")
    assert (own.message.id, own.trigger) == (steer.id, "request")
    assert (await client.session("bot")).turn_id == own.id
    assert (await client.message(steer)).steer_missed
    await world.complete(own, "second")
    assert (await client.wait(steer)).text == "second"


async def test_steering_queues_at_once_if_the_worker_cannot_steer(world, client):
    await world.serve("rigid", steers=False)
    await world.sessions("bot", agent="rigid")
    await world.begin("bot")
    record = await client.message(await client.request("bot", "turn left", mode="steer"))
    assert (record.state, record.steer_missed) == ("queued", True)


async def test_steering_given_to_a_lost_turn_is_not_lost_with_it(world, client):
    await world.sessions("bot")
    turn = await world.begin("bot")
    steer = await client.request("bot", "use tabs", mode="steer")
    await turn.boundary()
    await world.lose(turn)
    await world.complete(await world.turn("bot"))
    assert (await world.turn("bot")).message.id == steer.id


async def test_a_request_that_commits_as_a_turn_ends_starts_the_next(world, client):
    await world.sessions("bot")
    turn = await world.begin("bot")
    for round in range(20):

        async def request(ticks=round):
            for _ in range(ticks):
                await asyncio.sleep(0)
            return await client.request("bot", "next")

        sent, _ = await asyncio.gather(request(), world.complete(turn))
        turn = await world.turn("bot")
        assert turn.message.id == sent.id
    assert (await client.session("bot")).turns_started == 21


async def test_an_interrupt_cancels_the_turn_and_goes_next(world, client):
    await world.sessions("bot", "peer")
    turn = await world.begin("bot")
    await client.request("bot", "queued")
    with refused("PERMISSION_DENIED", "interrupt"):
        await client.request("bot", "me first", sender="peer", mode="interrupt")
    assert await world.outcome(turn.message) is None
    await client.request("bot", "stop that", mode="interrupt")
    await world.interrupted(turn)
    assert await world.outcome(turn.message) == "cancelled"
    for text in ("stop that", "queued"):
        turn = await world.turn("bot")
        assert turn.text == text
        await world.complete(turn)


async def test_humans_go_first_within_a_bound_so_that_nobody_starves(start):
    world = await start(human_streak=2)
    await world.sessions("bot", agent="late")
    for text in "ab":
        await world.service.request("bot", text)
    for text in "12345":
        await world.client.request("bot", text)
    await world.serve("late")
    order = ""
    for _ in range(7):
        turn = await world.turn("bot")
        order += turn.text
        await world.complete(turn)
    assert order == "12a34b5"

"""A response never waits behind work."""

import asyncio

import pytest

from tests.scenarios.world import refused, soon

BACKLOG, FLOOD = 100_000, 20_000


async def test_a_starting_turn_gets_its_answer_ahead_of_queued_requests(world, client):
    await world.serve("restored", restores=True)
    await world.sessions("bot", agent="restored")
    starting = await world.begin("bot")
    answer = world.background(starting.confirm("Trust this folder?"))
    behind = [await client.request("bot", str(number)) for number in range(5)]
    await client.answer((await world.question("bot")).id, approve=True)
    assert await soon(answer)
    assert {await world.state(request) for request in behind} == {"queued"}
    session = await client.session("bot")
    assert (session.status, session.turns_started) == ("starting", 1)


async def test_answers_reach_more_waiters_than_a_full_worker_has_slots(world, client):
    await world.serve("small", restores=True, capacity=2)
    waiters = [f"waiter{number}" for number in range(4)]
    await world.sessions(*waiters, "busy0", "busy1", "extra", agent="small")
    answers = []
    for name in waiters:
        answers.append(world.background((await world.begin(name)).confirm("Start?")))
    for name in ("busy0", "busy1"):
        await world.admit(await world.begin(name))
    extra = await client.request("extra", "no slot for this")

    for name in waiters:
        await client.answer((await world.question(name)).id, approve=True, text=name)
    assert [answer.text for answer in await soon(asyncio.gather(*answers))] == waiters
    assert await world.state(extra) == "queued"


@pytest.mark.timeout(600)
async def test_responses_overtake_a_backlog_a_full_mailbox_and_a_flood(start):
    world = await start(killable=True, lane_messages=BACKLOG)
    client = world.client
    await world.sessions("bot", "doomed")
    await world.mailboxes("helper", "sink")
    turn, doomed = await world.begin("bot"), await world.begin("doomed")
    answer = world.background(turn.confirm("Go on?"))
    reply = world.background(turn.ask("helper", "Well?"))
    question, asked = await world.question("bot"), await soon(anext(client.receive("helper")))
    for _ in range(BACKLOG // 5000):
        await asyncio.gather(*(client.request("bot", "work") for _ in range(5000)))
    with refused("LIMIT_EXCEEDED", "lane_messages"):
        await client.request("bot", "one too many")

    flood = [asyncio.ensure_future(client.request("sink", "flood")) for _ in range(FLOOD)]
    await flood[0]  # All of it has been handed to the client, and the server has begun on it.
    await asyncio.gather(
        client.answer(question.id, approve=True), asked.reply("Fine"), client.cancel("doomed")
    )
    assert await soon(answer)
    assert (await soon(reply)).text == "Fine"
    await world.interrupted(doomed)
    assert not flood[-1].done()

    await asyncio.gather(*flood)
    session = await client.session("bot")
    assert (session.queued, session.turn_id) == (BACKLOG, turn.id)
    assert await client.cancel("bot") == [turn.message.id]
    await world.interrupted(turn)


async def test_a_mailbox_that_is_full_in_every_other_lane_takes_its_reply(start):
    world = await start(lane_messages=1)
    await world.sessions("bot", "helper")
    turn = await world.begin("bot")
    request = await turn.request("helper", "?")
    with refused("LIMIT_EXCEEDED", "reply"):
        await turn.request("helper", "no room is left for this one's reply")
    await world.client.tell("bot", "fills one lane")
    await world.client.request("bot", "fills the other")
    await world.complete(await world.turn("helper"), "fits")
    assert (await turn.wait(request)).text == "fits"

"""What a turn is told about its work: why it began, and how old its mail is."""

import pytest

from tests.scenarios.raw import Raw
from tests.scenarios.world import soon
from turnwire_api import v1 as pb


async def triggers(world, turn_id):
    async with Raw(world.server) as raw:
        turn = (await raw.call("GetTurn", turn_id=turn_id)).turn
    return turn.trigger, turn.first_trigger


async def test_the_first_trigger_outlasts_continuations_and_restarts(start):
    world = await start(killable=True)
    await world.serve("careful", continues=True)
    await world.sessions("bot", agent="careful")
    turn = await world.begin("bot")
    assert await triggers(world, turn.id) == (pb.TRIGGER_REQUEST, pb.TRIGGER_REQUEST)
    await world.lose(turn)
    turn = await world.turn("bot")
    assert await triggers(world, turn.id) == (pb.TRIGGER_CONTINUATION, pb.TRIGGER_REQUEST)

    _, child = await world.delegate(turn, "child")
    await world.yield_(turn)
    await world.complete(child)
    wake = await world.turn("bot")
    await world.restart()
    await world.lose(wake)
    turn = await world.turn("bot")
    assert await triggers(world, turn.id) == (pb.TRIGGER_CONTINUATION, pb.TRIGGER_RESULT)
    assert [result.text for result in turn.results] == ["done"]


async def test_a_lost_jobs_continuation_began_as_its_wake_would_have(start):
    world = await start(killable=True, lease_seconds=2)
    await world.sessions("bot", agent="mortal")
    process = await world.spawn("mortal", "job")
    await soon(world.client.ask("bot", "go"))
    await world.kill(process)
    await world.restart()
    await world.serve("mortal")
    turn = await world.turn("bot")
    assert await triggers(world, turn.id) == (pb.TRIGGER_CONTINUATION, pb.TRIGGER_RESULT)


@pytest.mark.parametrize("restores", [False, True])
async def test_a_woken_turns_request_has_its_true_age(world, restores):
    async def running():
        turn = await world.turn("bot")
        return await world.admit(turn) if restores else turn

    await world.serve("slow", restores=restores)
    await world.sessions("bot", agent="slow")
    await world.client.request("bot", "go")
    turn = await running()
    _, child = await world.delegate(turn, "child")
    await world.yield_(turn)
    await world.let_pass(1)
    await world.complete(child)
    assert (await running()).message.age >= 1

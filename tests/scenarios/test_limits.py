"""Each limit refuses at once, with its name and value, and takes what is just within it."""

import asyncio

import pytest

from tests.scenarios.world import refused, soon, texts


def repeat(call):
    """For a limit of 2: calls twice to reach it, and once more to pass it."""

    async def reach(world, turn, amount):
        for name in {2: ["first", "second"], 3: ["third"]}[amount]:
            await call(world, turn, name)

    return reach


async def fill_room(world, turn, amount):
    members = [f"member{number}" for number in range(amount)]
    await world.mailboxes(*members)
    await world.client.update_room("room", add=members)


async def add_projects(world, turn, amount):
    await world.mailboxes(*(f"project{number}/box" for number in range(1, amount)))


LIMITS = {
    "body_bytes": (100, lambda w, turn, n: w.client.tell("box", b"x" * n)),
    "name_chars": (100, lambda w, turn, n: w.client.create_session("x" * n)),
    "text_chars": (100, lambda w, turn, n: turn.job("x" * n)),
    "list_items": (8, lambda w, turn, n: turn.request_confirmation("?", options=["x"] * n)),
    "room_members": (2, fill_room),
    "projects": (2, add_projects),
    "lane_messages": (2, repeat(lambda w, turn, name: w.client.tell("box", name))),
    "open_requests": (2, repeat(lambda w, turn, name: turn.request("box", name))),
    "open_confirmations": (2, repeat(lambda w, turn, name: turn.request_confirmation(name))),
    "deferred_work": (2, repeat(lambda w, turn, name: w.worker.request_turn("bot"))),
    "session_timers": (2, repeat(lambda w, turn, name: turn.set_timer(name, delay=3600))),
}


async def begin(start, **limits):
    world = await start(**limits)
    await world.sessions("bot")
    await world.mailboxes("box")
    return world, await world.begin("bot")


@pytest.mark.parametrize("limit", LIMITS)
async def test_a_limit_takes_its_value_and_refuses_one_more(start, limit):
    value, reach = LIMITS[limit]
    world, turn = await begin(start, **{limit: value})
    await reach(world, turn, value)
    with refused("LIMIT_EXCEEDED", f"{limit} is {value}") as refusal:
        await reach(world, turn, value + 1)
    assert refusal.value.metadata == {"limit": limit, "value": str(value)}
    await world.complete(turn)


async def test_state_that_is_too_big_fails_the_turn_and_keeps_the_last(start):
    world, turn = await begin(start, state_bytes=100)
    turn.state = b"x" * 100
    await world.complete(turn)
    turn = await world.begin("bot")
    turn.state = b"x" * 101
    await world.end(turn, lambda: asyncio.sleep(0))
    assert "state_bytes is 100" in (await world.client.wait(turn.message)).error
    assert (await world.begin("bot")).state == b"x" * 100


async def test_a_timer_cannot_tick_faster_than_the_limit(start):
    _, turn = await begin(start, min_interval_seconds=5)
    with refused("LIMIT_EXCEEDED", "min_interval_seconds is 5"):
        await turn.set_timer("fast", interval=4)


async def test_an_ask_past_the_open_waits_sends_nothing(start):
    world, turn = await begin(start, open_waits=1)
    world.background(turn.ask("box", "first"))
    await world.status("bot", "waiting")
    with refused("LIMIT_EXCEEDED", "open_waits is 1"):
        await soon(world.client.ask("box", "second"))
    assert texts(await world.client.peek("box")) == ["first"]


async def test_a_full_outbox_refuses_by_name(start):
    world, turn = await begin(start, outbox_parcels=1)
    await world.mailboxes("far/box")
    sends = (turn.tell("far/box", str(number)) for number in range(50))
    results = await asyncio.gather(*sends, return_exceptions=True)
    refusals = {result.metadata["limit"] for result in results if isinstance(result, Exception)}
    assert refusals == {"outbox_parcels"}


async def test_the_default_limits_are_the_documented_ones(world, client):
    documented = {
        "body_bytes": 2**20,
        "state_bytes": 2**21,
        "name_chars": 128,
        "lane_messages": 1_000_000,
        "tree_depth": 8,
        "live_children": 64,
        "attempts": 3,
        "cause_turns": 200,
        "retention_seconds": 7 * 86_400,
    }
    assert documented.items() <= (await client.server_info()).settings.items()
    await world.mailboxes("box")
    await client.tell("box", b"x" * 2**20)
    for size, limit in [(2**20 + 1, "body_bytes"), (2**23, "frame_bytes")]:
        with refused("LIMIT_EXCEEDED", limit):
            await client.tell("box", b"x" * size)
    assert [len(message.body) for message in await client.peek("box")] == [2**20]

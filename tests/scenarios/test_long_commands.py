"""A command on a large backlog works in slices: it lets others in, and outlives a kill."""

import asyncio

import pytest

from tests.scenarios.world import refused, soon, texts, until

pytestmark = pytest.mark.programs

MANY = 2000


async def backlog(world, session):
    """Requests that nobody serves."""
    await world.sessions(session, agent="unserved")
    return await asyncio.gather(*(world.service.request(session, "x") for _ in range(MANY)))


async def archive(client):
    await client.archive("busy")


async def discard(client):
    await client.hold("busy")
    await client.discard("busy")


async def under_way(client):
    while not (found := await client.progress()):
        pass
    return found[0]


@pytest.mark.parametrize("command", [archive, discard])
async def test_a_long_command_goes_on_after_a_kill_with_nobody_asking_again(start, command):
    world = await start(killable=True, open_requests=2 * MANY)
    requests = await backlog(world, "busy")
    async with world.server.client() as operator:
        running = world.background(command(operator))
        progress = await soon(under_way(world.client))
        world.server.kill()
        running.cancel()
    assert (progress.session, progress.by) == ("default/busy", "@operator")
    assert command.__name__ in progress.command
    assert 0 < progress.done < MANY

    await asyncio.to_thread(world.server.start)
    await until(world.client.progress, lambda found: not found)
    ended = await asyncio.gather(*(world.client.message(one.id) for one in requests[::-20]))
    assert {request.outcome for request in ended} == {"cancelled"}


async def test_an_archive_takes_effect_at_once_and_an_answer_overtakes_the_rest(start):
    world = await start(open_requests=2 * MANY)
    client = world.client
    await world.sessions("asker")
    turn = await world.begin("asker")
    asking = world.background(turn.confirm("Ship it?"))
    question = await world.question("asker")
    requests = await backlog(world, "busy")

    archiving = world.background(archive(client))
    await soon(under_way(client))
    with refused("SESSION_ARCHIVED"):
        await client.request("busy", "one more")
    await client.answer(question.id, approve=True)
    assert (await soon(asking)).outcome == "approved"
    assert not archiving.done()
    await archiving
    assert (await client.message(requests[-1].id)).outcome == "cancelled"


async def test_a_room_stores_its_body_once(start, store):
    world = await start(killable=True)
    members, body = [f"member-{number}" for number in range(150)], "0123456789" * 20_000
    await world.mailboxes(*members)
    await world.client.update_room("all", add=members)
    await world.client.tell("all", body)
    await world.restart()
    for member in members[0], members[-1]:
        assert texts(await world.client.peek(member)) == [body]
    if store is None:
        stored = sum(path.stat().st_size for path in world.server.data.glob("turnwire.db*"))
        assert len(body) < stored < len(body) * len(members) / 4

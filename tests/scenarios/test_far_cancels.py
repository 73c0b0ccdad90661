"""A cancel of a child in another project spares the child's newer work, as a local one does."""

import pytest

from tests.scenarios.raw import Raw
from tests.scenarios.world import refused, soon

pytestmark = pytest.mark.parametrize("child", ["default/child", "far/child"])


async def assert_spared(world, parent, child, request, turn):
    follower = await parent.request(child, "follows any cancel that is on its way")
    await world.reaches(follower, "delivered" if child.startswith("far/") else "queued")
    await world.complete(turn, "spared")
    assert (await parent.wait(request)).text == "spared"


async def test_a_repeated_cancel_does_nothing(world, child):
    await world.sessions("parent")
    parent = await world.begin("parent")
    _, first = await world.delegate(parent, child)
    async with Raw(world.server, parent.token) as raw:
        await raw.call("Cancel", session=child, request_id="once")
        assert (await world.ended(first.id)).state == "cancelled"
        request, newer = await world.delegate(parent, child)
        await raw.call("Cancel", session=child, request_id="once")
    await assert_spared(world, parent, child, request, newer)


async def test_a_cancel_that_names_an_ended_turn_does_nothing(world, child):
    await world.sessions("parent")
    parent = await world.begin("parent")
    _, first = await world.delegate(parent, child)
    await world.complete(first)
    request, newer = await world.delegate(parent, child)
    async with Raw(world.server, parent.token) as raw:
        await raw.call("Cancel", session=child, turn_id=first.id)
    await assert_spared(world, parent, child, request, newer)


async def test_a_cancel_that_names_a_running_turn_ends_its_request(world, child):
    await world.sessions("parent")
    parent = await world.begin("parent")
    request, turn = await world.delegate(parent, child)
    async with Raw(world.server, parent.token) as raw:
        await raw.call("Cancel", session=child, turn_id=turn.id)
    assert (await soon(parent.wait(request))).outcome == "cancelled"


async def test_a_cancel_that_names_no_turn_of_the_childs_project_is_refused(world, child):
    await world.sessions("parent")
    parent = await world.begin("parent")
    await world.delegate(parent, child)
    with refused("NOT_FOUND"):
        await (await world.client_of(parent.token)).cancel(child, turn="elsewhere:t1")

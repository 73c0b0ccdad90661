"""A repeated call does nothing twice, however long what it made has waited."""

import pytest

from tests.scenarios.raw import Raw
from tests.scenarios.world import soon, texts
from turnwire import TurnwireError
from turnwire_api import v1 as pb

pytestmark = pytest.mark.programs

RETENTION = 1


async def outlast_retention(world):
    """Returns once retention has removed a message that is newer than all before this call."""
    await world.mailboxes("clock")
    for _ in range(2):
        marker = await world.client.tell("clock", "marker")
        await world.client.withdraw(marker)

        async def removed(marker=marker):
            with pytest.raises(TurnwireError, match="retention"):
                while True:
                    await world.let_pass(0.1)
                    await world.client.message(marker)

        await soon(removed())


@pytest.mark.parametrize("way", ["queued", "parked", "given back", "to a room"])
async def test_a_batch_is_sent_once_while_its_mail_waits(start, way):
    world = await start(retention_seconds=RETENTION)
    await world.sessions("box", agent="agent" if way == "parked" else None)
    if way == "to a room":
        await world.client.update_room("room", add=["box"])
    to = "room" if way == "to a room" else "box"
    batch = {"to": [to, to], "texts": ["one", "two"], "request_id": "once"}
    async with Raw(world.server) as raw:
        if way == "given back":
            stream = await raw.stream("Receive", sessions=["box"], receiver_id="r")
        await raw.call("BatchSend", **batch)
        if way == "given back":
            stream.cancel()
        await outlast_retention(world)
        assert not (await raw.call("BatchSend", **batch)).refusals
    assert texts(await world.client.peek("box")) == ["one", "two"]


async def test_a_batchs_request_id_is_forgotten_once_its_mail_is(start):
    world = await start(retention_seconds=RETENTION)
    await world.mailboxes("box")
    async with Raw(world.server) as raw:
        first = await raw.call("BatchSend", to=["box"], texts=["one"], request_id="once")
        await outlast_retention(world)
        await world.client.withdraw(first.runs[0].ids[0])
        await outlast_retention(world)
        await raw.call("BatchSend", to=["box"], texts=["other"], request_id="once")
    assert texts(await world.client.peek("box")) == ["other"]


async def test_mail_to_a_room_is_sent_once_while_a_copy_waits(start):
    world = await start(retention_seconds=RETENTION)
    await world.mailboxes("reader", "sleeper")
    await world.client.update_room("room", add=["reader", "sleeper"])
    send = {"to": "room", "kind": pb.KIND_INFORMATIONAL, "body": {"text": "hi"}, "request_id": "r"}
    async with Raw(world.server) as raw:
        first = (await raw.call("Send", **send)).message
        await world.client.withdraw(first.copies[0])
        await outlast_retention(world)
        assert (await raw.call("Send", **send)).message.id == first.id
    assert texts(await world.client.peek("sleeper")) == ["hi"]


async def test_a_turn_is_asked_for_once_while_its_work_is_deferred(start):
    world = await start(retention_seconds=RETENTION)
    await world.sessions("bot", model="large")
    asked = {"session": "bot", "model": "small", "request_id": "once"}
    async with Raw(world.server) as raw:
        first = await raw.call("RequestTurn", **asked)
        assert first.deferred
        await outlast_retention(world)
        assert await raw.call("RequestTurn", **asked) == first

"""What the client puts on the wire, and what it does with refusals that pass."""

import asyncio

import pytest

from tests.client.scripted import ScriptedServer
from turnwire import Client, TurnwireError
from turnwire._wire.wire import WORK_WINDOW


@pytest.fixture
async def scripted():
    async with ScriptedServer() as server:
        yield server


@pytest.fixture
async def client(scripted, monkeypatch):
    monkeypatch.setattr("turnwire._wire.wire.CLOSE_SECONDS", 0)
    async with Client(scripted.address, token="t") as client:
        yield client


def tell_all(client, bodies, to="a"):
    """Mail on a task travels as one call for each message."""
    sends = (client.tell(to, body, task="t") for body in bodies)
    return asyncio.gather(*sends, return_exceptions=True)


def texts(calls):
    return [call.send.body.text for call in calls]


async def test_concurrent_sends_share_a_frame(scripted, client):
    sends = tell_all(client, "abc")
    stream = await scripted.streams.get()
    calls = (await stream.frames.get()).calls
    assert texts(calls) == ["a", "b", "c"]
    for call in calls:
        stream.accept(call)
    assert [receipt.body for receipt in await sends] == ["a", "b", "c"]


async def test_plain_tells_share_a_call_that_never_overtakes_another(scripted, client):
    sends = [client.tell("a", "1"), client.tell("b", "2"), client.request("a", "3")]
    asyncio.gather(*sends, client.tell("a", "4"), return_exceptions=True)
    first, request, last = await (await scripted.streams.get()).calls(3)
    assert (first.batch_send.to, first.batch_send.texts) == (["a", "b"], ["1", "2"])
    assert (request.send.body.text, last.batch_send.texts) == ("3", ["4"])


async def test_a_batch_goes_again_unchanged_and_takes_no_more(scripted, client):
    asyncio.gather(client.tell("a", "1"), client.tell("a", "2"), return_exceptions=True)
    first = await scripted.streams.get()
    [batch] = await first.calls(1)
    first.end()
    asyncio.gather(client.tell("a", "3"), return_exceptions=True)
    again, later = await (await scripted.streams.get()).calls(2)
    assert (again, later.batch_send.texts) == (batch, ["3"])


async def test_large_bodies_are_split_over_frames_that_the_server_accepts(scripted, client):
    tell_all(client, [bytes(1 << 20)] * 9)
    stream = await scripted.streams.get()
    assert len(await stream.calls(9)) == 9


async def test_an_answer_passes_a_flood_that_the_server_does_not_answer(scripted, client):
    tell_all(client, ["x"] * (WORK_WINDOW + 500))
    work = await scripted.streams.get()
    assert len(await work.calls(WORK_WINDOW)) == WORK_WINDOW
    answering = asyncio.create_task(client.answer("default:1", approve=True))
    responses = await scripted.streams.get()
    [call] = await responses.calls(1)
    responses.answer(call, answer={"confirmation": {"id": "default:1"}})
    assert (await answering).id == "default:1"
    assert work.frames.empty()


async def test_open_asks_do_not_use_up_the_window(scripted, client):
    asks = (client.ask("a", "x") for _ in range(WORK_WINDOW + 1))
    asyncio.gather(*asks, return_exceptions=True)
    stream = await scripted.streams.get()
    assert len(await stream.calls(WORK_WINDOW + 1)) == WORK_WINDOW + 1


async def test_unanswered_sends_go_again_in_order_with_their_ids(scripted, client):
    tell_all(client, "abc")
    first = await scripted.streams.get()
    a, b, c = await first.calls(3)
    first.accept(a)
    first.end()
    second = await scripted.streams.get()
    assert [call.send for call in await second.calls(2)] == [b.send, c.send]


async def test_a_moving_project_keeps_its_order_and_delays_no_other(scripted, client):
    tell_all(client, "ab", to="moving/x")
    stream = await scripted.streams.get()
    for call in await stream.calls(2):
        stream.refuse(call, "UNAVAILABLE")
    [probe] = await stream.calls(1)
    tell_all(client, "c", to="moving/x")
    tell_all(client, "z", to="steady/x")
    assert texts([probe, *await stream.calls(1)]) == ["a", "z"]
    stream.accept(probe)
    assert texts(await stream.calls(2)) == ["b", "c"]


async def test_a_store_that_keeps_failing_is_reported(scripted, client):
    sending = asyncio.create_task(client.tell("a", "x"))
    stream = await scripted.streams.get()
    tries = []

    async def refuse():
        while True:
            tries.extend(await stream.calls(1))
            stream.refuse(tries[-1], "STORAGE_FAILED")

    refusing = asyncio.create_task(refuse())
    with pytest.raises(TurnwireError, match="STORAGE_FAILED: as scripted"):
        await sending
    refusing.cancel()
    assert len(tries) > 1
    assert len({call.batch_send.request_id for call in tries} - {""}) == 1


async def test_a_call_that_is_unsafe_to_repeat_is_sent_once(scripted, client):
    with pytest.raises(TurnwireError, match="UNAVAILABLE"):
        await client.create_token("reader")
    assert scripted.tokens_created == 1


async def test_a_wait_that_is_given_up_is_abandoned(scripted, client):
    waiting = asyncio.create_task(client.wait("default:1"))
    stream = await scripted.streams.get()
    [wait] = await stream.calls(1)
    waiting.cancel()
    [call] = await stream.calls(1)
    assert (call.id, call.abandon) == (wait.id, True)


async def test_acks_share_a_call_and_are_refused_one_by_one(scripted, client):
    feed = client.receive("a")
    first = asyncio.ensure_future(anext(feed))
    stream = await scripted.streams.get()
    [receive] = await stream.calls(1)
    ids = ["default:1", "default:2"]
    stream.answer(receive, receive={"runs": [{"ids": [*ids, ids[1]]}]})
    messages = [await first, await anext(feed)]
    acks = asyncio.gather(*(message.ack() for message in messages), return_exceptions=True)
    [call] = await stream.calls(1)
    assert call.acknowledge.message_ids == ids
    stream.answer(call, acknowledge={"refusals": {ids[1]: {"reason": "STALE_DELIVERY"}}})
    accepted, refused = await acks
    assert (accepted, refused.reason) == (None, "STALE_DELIVERY")

    stream.answer(receive, receive={"runs": [{"shared": {"id": "default:3"}}]})
    assert (await anext(feed)).id == "default:3", "the repeat of a prefetched id is skipped"

import asyncio
from datetime import UTC, datetime, timedelta

import pytest
from google.protobuf.any_pb2 import Any
from google.protobuf.duration_pb2 import Duration

from turnwire import Client, TurnwireError

UNKNOWN = Any(type_url="type.googleapis.com/not.Imported", value=b"\x08\x01")


@pytest.mark.parametrize("body", ["héllo 🙂", b"\x00\xff", Duration(seconds=3), UNKNOWN])
async def test_a_body_comes_back_as_it_was_sent(client, body):
    receipt = await client.tell("box", body)
    stored = await client.message(receipt.id)
    assert receipt.body == stored.body == body
    assert isinstance(stored.text, str)


async def test_a_record_reads_as_python(client):
    before = datetime.now(UTC) - timedelta(seconds=1)
    message = await client.message(await client.tell("box", "hi"))
    assert (message.kind, message.state, message.to) == ("informational", "queued", "default/box")
    assert message.outcome is message.error is message.delivered_at is message.in_reply_to is None
    assert message.enqueued_at > before
    assert isinstance(message.age, float)
    assert await client.peek("box") == [message]


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        ({"body": bytes(5 << 20)}, TurnwireError, "LIMIT_EXCEEDED"),
        ({"body": bytes(2 << 20)}, TurnwireError, "body_bytes"),
        ({"body": {"a": {1}}}, TypeError, "set is not JSON"),
        ({"body": {"a": float("nan")}}, TurnwireError, "cannot be JSON"),
        ({"body": 3}, TypeError, "not int"),
        ({"body": None}, TypeError, "not NoneType"),
        ({"body": "\ud800"}, TurnwireError, "not valid Unicode"),
        ({"to": "\ud800"}, TurnwireError, "to is not valid Unicode"),
        ({"to": "bxo"}, TurnwireError, "SESSION_NOT_FOUND"),
        ({"mode": "loud"}, TurnwireError, "one of queue, steer, interrupt"),
        ({"ttl": float("nan")}, TurnwireError, "ttl must be"),
        ({"deliver_at": 1e30}, TurnwireError, "deliver_at must be"),
    ],
)
async def test_a_bad_call_fails_alone(client, call, error, cause):
    before, bad, after = await asyncio.gather(
        client.request("box", "before"),
        client.request(**{"to": "box", "body": "bad", **call}),
        client.request("box", "after"),
        return_exceptions=True,
    )
    assert isinstance(bad, error)
    assert cause in str(bad)
    assert [message.id for message in await client.peek("box")] == [before.id, after.id]


async def test_concurrent_sends_keep_their_order_and_peek_reads_every_page(client):
    bodies = [str(n) for n in range(2500)]
    await asyncio.gather(*(client.tell("box", body) for body in bodies))
    assert [message.text for message in await client.peek("box")] == bodies
    assert len(await client.peek("box", limit=1001)) == 1001
    assert len(await client.consume_inbox("box")) == 2500


async def test_times_are_taken_in_either_form(client):
    at = datetime.now(UTC).replace(microsecond=0) + timedelta(hours=1)
    one = await client.tell("box", "x", deliver_at=at, ttl=timedelta(minutes=1))
    two = await client.tell("box", "x", deliver_at=at.timestamp(), ttl=60)
    for message in (one, two):
        assert (message.deliver_at, message.expires_at) == (at, at + timedelta(minutes=1))


async def test_a_timeout_leaves_the_request_open(client):
    request = await client.request("box", "x")
    with pytest.raises(TimeoutError):
        await client.wait(request, timeout=0.05)
    assert (await client.message(request)).reply_expected
    await client.withdraw(request)
    assert (await client.wait(request.id)).outcome == "cancelled"


async def test_replies_too_large_for_one_response_arrive_whole(client):
    requests = [await client.request("box", str(n)) for n in range(5)]
    async with client.receive("box") as feed:
        for n in range(5):
            await (await anext(feed)).reply(bytes([n]) * 1_000_000)
    replies = await client.wait_for(requests)
    assert [reply.body for reply in replies] == [bytes([n]) * 1_000_000 for n in range(5)]


async def test_a_project_qualifies_bare_names(server, client):
    async with server.client(project="shop") as shop:
        assert (await shop.create_session("box")).name == "shop/box"
        assert (await shop.tell("box", "x")).to == "shop/box"
        assert (await shop.tell("default/box", "x")).to == "default/box"


async def test_a_wrong_token_is_refused_on_every_path(server):
    async with Client(server.address, token="wrong") as client:
        calls = [client.tell("box", "x"), client.sessions(), anext(client.watch())]
        for error in await asyncio.gather(*calls, return_exceptions=True):
            assert error.reason == "UNAUTHENTICATED"
            assert "TURNWIRE_TOKEN" in error.message


async def test_closing_ends_every_waiter(client):
    request = await client.request("box", "x")
    events = client.watch()
    await anext(events)
    await client.create_session("empty")
    waits = asyncio.gather(
        client.wait(request), anext(client.receive("empty"), None), return_exceptions=True
    )
    await client.sessions()
    await client.close()
    waited, received = await waits
    assert waited.reason == "CLOSED"
    assert received is None
    assert [event async for event in events] == []
    with pytest.raises(TurnwireError, match="CLOSED"):
        await client.tell("box", "x")

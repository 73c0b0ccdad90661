import asyncio

import pytest

from turnwire import TurnwireError

short_leases = pytest.mark.parametrize("settings", [{"lease_seconds": 1.0}])


async def first(client, *mailboxes):
    async for message in client.receive(*mailboxes):
        return message


async def test_a_break_keeps_what_was_seen_and_returns_the_rest_uncounted(client):
    for body in "abc":
        await client.tell("box", body)
    for body in "abc":
        message = await first(client, "box")
        assert (message.text, message.attempts) == (body, 1)
        await message.ack()
        assert (await client.message(message)).state == "consumed"


@pytest.mark.parametrize("settings", [{"lease_seconds": 3600}])
async def test_closing_the_client_returns_what_it_had_not_settled(server, client):
    await client.tell("box", "a")
    async with server.client() as other:
        await first(other, "box")
    assert (await first(client, "box")).attempts == 2


async def test_requests_come_before_ambient_mail(client):
    await client.tell("box", "ambient")
    await client.request("box", "work")
    assert (await first(client, "box")).text == "work"


async def test_a_request_can_fail_or_be_given_back(client):
    request = await client.request("box", "x")
    async with client.receive("box") as feed:
        await (await anext(feed)).nack()
        again = await anext(feed)
        await again.fail("no luck")
    reply = await client.wait(request)
    assert (again.attempts, reply.outcome, reply.error) == (2, "failed", "no luck")


async def test_one_feed_covers_several_projects(client):
    await client.create_session("shop/box")
    await client.create_session("second")
    mailboxes = ["box", "default/second", "shop/box"]
    sent = {(await client.tell(to, "x")).id for to in mailboxes}
    async with client.receive(*mailboxes) as feed:
        messages = [await anext(feed) for _ in sent]
        await asyncio.gather(*(message.ack() for message in messages))
    assert {message.id for message in messages} == sent


async def test_a_feed_survives_a_timeout(client):
    feed = client.receive("box")
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(anext(feed), 0.05)
    await client.tell("box", "late")
    assert (await anext(feed)).text == "late"


async def test_an_unknown_mailbox_is_refused(client):
    with pytest.raises(TurnwireError, match="SESSION_NOT_FOUND"):
        await first(client, "bxo")


@short_leases
async def test_only_a_message_that_was_passed_over_loses_its_lease(client):
    await client.create_session("renewed")
    sent = [await client.tell("box", body) for body in ("in hand", "prefetched")]
    sent += [await client.tell("renewed", body) for body in "ab"]
    await client.create_session("clock")
    await client.tell("clock", "passed over")
    slow, renewing = client.receive("box"), client.receive("renewed", renew=True)
    for feed in (slow, renewing, renewing):
        await anext(feed)

    clock = client.receive("clock")
    assert [(await anext(clock)).attempts for _ in range(3)] == [1, 2, 3]
    records = [await client.message(message) for message in sent]
    assert {(record.state, record.attempts) for record in records} == {("delivered", 1)}

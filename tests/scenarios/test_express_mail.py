"""Mail that goes straight to a waiting receiver is, to every observer, like any other."""

import asyncio
from operator import attrgetter

import pytest

from tests.scenarios.world import refused, soon, texts, until
from turnwire import TurnwireError

facts = attrgetter("id", "sender", "to", "origin", "sequence", "enqueued_at", "body")


async def take(feed, count):
    return [await soon(anext(feed)) for _ in range(count)]


async def listening(world, *names, **options):
    """A feed whose stream is open, so that what is sent next has nothing to wait for."""
    await world.mailboxes(*names)
    feed = world.client.receive(*names, **options)
    await world.client.tell(names[0], "hello")
    await (await soon(anext(feed))).ack()
    return feed


def tell_all(client, to, bodies, **options):
    return asyncio.gather(*(client.tell(to, body, **options) for body in bodies))


async def states(world, messages):
    return [await world.state(message) for message in messages]


async def test_receipts_deliveries_records_and_events_agree(world, client):
    feed = await listening(world, "box", "other")
    await world.sessions("a", "b")
    events = await world.watch("box")
    pairs = [("box", "a"), ("other", "b"), ("box", "a"), ("box", "b")]
    sent = await asyncio.gather(*(client.tell(to, "é\0", sender=by) for to, by in pairs))
    assert [(m.state, m.attempts, m.sequence) for m in sent] == [
        ("queued", 0, sequence) for sequence in (1, 1, 2, 2)
    ]
    received = sorted(await take(feed, 4), key=lambda message: int(message.id.split(":m")[1]))
    assert list(map(facts, received)) == list(map(facts, sent))
    assert received == [await client.message(message) for message in sent]
    await asyncio.gather(*(message.ack() for message in received * 2))
    records = [await client.message(message) for message in sent]
    assert list(map(facts, records)) == list(map(facts, sent))
    assert {(record.state, record.attempts) for record in records} == {("consumed", 1)}
    seen = [event.message for event in await world.events_so_far(events, "box") if event.message]
    assert [m.state for m in seen if m.id == sent[0].id] == ["queued", "delivered", "consumed"]


async def test_a_kill_returns_what_was_not_acknowledged_and_nothing_else(start):
    world = await start(killable=True)
    feed = await listening(world, "box")
    sent = await tell_all(world.client, "box", "abcde")
    _, b, _, d, _ = await take(feed, 5)
    await b.ack()
    await d.ack()
    await world.restart()
    again = await take(feed, 3)
    assert [(message.text, message.attempts) for message in again] == [(t, 2) for t in "ace"]
    await asyncio.gather(*(message.ack() for message in again))
    await world.restart()
    assert await states(world, sent) == ["consumed"] * 5
    assert (await world.client.session("box")).unread == 0


async def test_each_message_of_a_batch_has_a_fate_of_its_own(world):
    feed = await listening(world, "box")
    sent = await tell_all(world.client, "box", ["fine", "late", "slow"])
    fine, late, _ = await take(feed, 3)
    await fine.ack()
    await world.client.archive("box")
    assert await states(world, sent) == ["consumed", "discarded", "discarded"]
    with refused("WRONG_STATE", "discarded"):
        await late.ack()
    with refused("SESSION_ARCHIVED"):
        await world.client.tell("box", "too late")


async def test_it_overtakes_nothing_and_keeps_to_the_window(world, client):
    feed = await listening(world, "box", window=3)
    first = await tell_all(client, "box", "ab")
    second = await tell_all(client, "box", "cd")
    assert await states(world, [*first, *second]) == [*["delivered"] * 3, "queued"]
    a, b, c = await take(feed, 3)
    await asyncio.gather(a.ack(), b.nack(), client.tell("box", "e"))
    await c.ack()
    assert [text for text in texts(await take(feed, 3)) if text != "b"] == ["d", "e"]


async def test_a_batch_keeps_to_the_limit_on_a_lane(start):
    world = await start(lane_messages=2)
    feed = await listening(world, "box")
    sends = (world.client.tell("box", text) for text in "abc")
    *_, error = await asyncio.gather(*sends, return_exceptions=True)
    assert error.metadata["limit"] == "lane_messages"
    assert texts(await take(feed, 2)) == ["a", "b"]


async def test_two_receivers_of_one_mailbox_share_a_batch(world, client):
    one = await listening(world, "box")
    await world.mailboxes("own")
    other = client.receive("box", "own")
    await client.tell("own", "hello")
    await (await soon(anext(other))).ack()
    await tell_all(client, "box", "abcd")
    assert sorted(texts([*await take(one, 2), *await take(other, 2)])) == list("abcd")


@pytest.mark.parametrize("bad", [("box", ""), ("bxo", "x"), ("box", "x" * 200), ("a b", "x")])
async def test_one_bad_message_is_refused_and_its_batch_is_delivered(start, bad):
    world = await start(body_bytes=100)
    feed = await listening(world, "box")
    sends = [world.client.tell(*one) for one in (("box", "a"), bad, ("box", "b"))]
    _, error, _ = await asyncio.gather(*sends, return_exceptions=True)
    assert isinstance(error, TurnwireError)
    assert texts(await take(feed, 2)) == ["a", "b"]


async def test_retention_removes_a_batch_only_once_all_of_it_has_ended(start):
    world = await start(retention_seconds=0.3)
    client = world.client

    async def is_gone(message):
        [found] = await asyncio.gather(client.message(message), return_exceptions=True)
        return getattr(found, "reason", None) == "MESSAGE_NOT_FOUND"

    feed = await listening(world, "box", renew=True)
    sent = await tell_all(client, "box", ["returned", "kept"])
    returned, kept = await take(feed, 2)
    await returned.nack()
    await (await soon(anext(feed))).ack()
    await until(lambda: is_gone(sent[0]))
    assert await world.state(sent[1]) == "delivered"
    await kept.ack()
    await until(lambda: is_gone(sent[1]))

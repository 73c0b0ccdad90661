"""A service receives under a lease."""

from tests.scenarios.world import refused, soon, texts


async def take(feed, count):
    return [await soon(anext(feed)) for _ in range(count)]


async def test_every_kind_is_queued_and_replies_come_before_requests_and_the_rest(world, client):
    await world.mailboxes("box")
    await world.sessions("bot")
    receipts = [
        await client.tell("box", "note"),
        await client.finish("box", "terminal", task="t"),
        await client.request("box", "request"),
    ]
    await world.complete(await world.begin("bot", sender="box"), "reply")
    assert {receipt.state for receipt in receipts} == {"queued"}
    assert texts(await take(client.receive("box"), 4)) == ["reply", "request", "note", "terminal"]


async def test_each_message_goes_to_one_receiver(world, client):
    await world.mailboxes("box")
    for number in range(6):
        await client.tell("box", str(number))
    one, other = client.receive("box", window=3), client.receive("box", window=3)
    assert texts([*await take(one, 3), *await take(other, 3)]) == list("012345")


async def test_what_is_not_settled_returns_in_order_when_its_lease_runs_out(start):
    world = await start(lease_seconds=1)
    await world.mailboxes("box")
    sent = [await world.client.tell("box", text) for text in "abc"]
    async with world.client.receive("box") as feed:
        first, second, _ = await take(feed, 3)
        await second.ack()
    await world.reaches(sent[0], "queued")
    await world.reaches(sent[2], "queued")
    await world.client.tell("box", "d")
    again = await take(world.client.receive("box"), 3)
    assert texts(again) == ["a", "c", "d"]
    assert again[0].attempts == first.attempts + 1


async def test_an_acknowledged_request_stays_open_for_exactly_one_reply(world, client):
    await world.mailboxes("box")
    request = await client.request("box", "resize")
    [received] = await take(client.receive("box"), 1)
    await received.ack()
    assert await world.outcome(request) is None
    await received.reply("small")
    with refused("ALREADY_SETTLED"):
        await received.fail("on second thoughts")
    assert (await client.wait(request)).text == "small"


async def test_a_message_that_keeps_coming_back_dies_and_can_be_resent_once(start):
    world = await start(attempts=2)
    client = world.client
    await world.mailboxes("box")
    poison = await client.request("box", "poison")
    await client.request("box", "fine")
    feed = client.receive("box", window=1)
    for _ in range(2):
        [received] = await take(feed, 1)
        assert received.id == poison.id
        await received.nack()
    assert texts(await take(feed, 1)) == ["fine"]
    assert (await client.wait(poison)).outcome == "failed"
    assert [letter.id for letter in await client.dead_letters()] == [poison.id]
    assert (await client.resend(poison)).id == (await client.resend(poison)).id != poison.id


async def test_an_agents_mail_cannot_be_received(world, client):
    await world.sessions("bot")
    await client.tell("bot", "private")
    with refused("WRONG_STATE", "default/bot"):
        await take(client.receive("bot"), 1)
    assert texts(await client.peek("bot")) == ["private"]

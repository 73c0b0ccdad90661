"""Receipts, records, order, and mail that is scheduled, expires or is taken back."""

import asyncio
import time

from tests.scenarios.world import refused, soon, texts


async def test_a_receipt_never_claims_delivery_and_the_record_shows_it_later(world, client):
    await world.sessions("bot", "peer")
    requests = await asyncio.gather(*(client.request("bot", f"r{n}") for n in range(5)))
    notes = await asyncio.gather(*(client.tell("bot", f"n{n}", sender="peer") for n in range(50)))
    assert {receipt.state for receipt in requests} == {"queued"}
    assert {receipt.state for receipt in notes} == {"parked"}
    assert {receipt.delivered_at for receipt in (*requests, *notes)} == {None}

    for request in requests:
        turn = await world.turn("bot")
        assert turn.message.id == request.id
        assert await world.state(request) == "delivered"
        await world.complete(turn)
    record = await client.message(requests[-1])
    waited = (record.delivered_at - record.enqueued_at).total_seconds()
    assert (record.state, record.outcome) == ("consumed", "ok")
    assert record.enqueued_at == requests[-1].enqueued_at
    assert waited > 0 and abs(record.age - waited) < 0.001
    unread = await client.peek("bot")
    assert texts(unread) == texts(notes)
    assert [m.sequence for m in unread] == sorted({m.sequence for m in unread})


async def test_origin_comes_from_the_token(world, client):
    await world.sessions("bot", "peer")
    await client.tell("bot", "1")
    await world.service.tell("bot", "2")
    await client.tell("bot", "3", sender="peer")
    turn = await world.begin("peer")
    await turn.tell("bot", "4")
    assert [m.origin for m in await client.peek("bot")] == ["human", "service", "peer", "peer"]
    with refused("PERMISSION_DENIED"):
        await turn.tell("peer", "5", sender="bot")


async def test_a_misspelt_address_is_refused_with_near_names(world, client):
    await world.sessions("reviewer")
    for send in (client.tell, client.request, client.ask):
        with refused("SESSION_NOT_FOUND", "default/reviewer"):
            await send("reveiwer", "hello")
    assert [session.name for session in await client.sessions()] == ["default/reviewer"]


async def test_a_send_repeated_across_a_kill_exists_once(start):
    world = await start(killable=True)
    await world.mailboxes("box")
    async with world.server.client() as forgetful:
        await forgetful.tell("box", "pay 5", request_id="payment")
    await world.restart()
    again = await world.client.tell("box", "pay 5", request_id="payment")
    with refused("REQUEST_ID_REUSED", "payment"):
        await world.client.tell("box", "pay 50", request_id="payment")
    assert [(m.id, m.text) for m in await world.client.peek("box")] == [(again.id, "pay 5")]
    assert (await world.service.tell("box", "pay 5", request_id="payment")).id != again.id


async def test_a_watcher_resumes_where_it_dropped(world, client):
    await world.mailboxes("box")
    events = await world.watch("box")
    sent = [await client.tell("box", str(number)) for number in range(1, 5)]
    seen = [await soon(anext(events)) for _ in range(2)]
    await events.aclose()
    events = client.watch("box", after=seen[-1].sequence)
    seen += [await soon(anext(events)) for _ in range(2)]
    sent.append(await client.tell("box", "live"))
    seen.append(await soon(anext(events)))
    assert [event.message.id for event in seen] == [message.id for message in sent]
    assert [event.sequence - seen[0].sequence for event in seen] == [0, 1, 2, 3, 4]


async def test_a_watcher_that_missed_too_much_is_told_of_the_gap(start):
    world = await start(kept_events=5)
    await world.mailboxes("box")
    before = await soon(anext(world.client.watch("box")))
    for number in range(30):
        await world.client.tell("box", str(number))
    resumed = await soon(anext(world.client.watch("box", after=before.sequence)))
    assert resumed.snapshot.gap
    assert resumed.snapshot.sessions[0].unread == 30


async def test_scheduled_mail_waits_for_its_time_and_holds_up_nothing(world, client):
    await world.sessions("bot")
    distant = await client.request("bot", "tomorrow", deliver_at=time.time() + 86_400)
    assert distant.state == "scheduled"
    await world.assert_no_turn("bot")
    await client.request("bot", "shortly", deliver_at=time.time() + 0.2)
    turn = await world.turn("bot")
    assert turn.text == "shortly"
    assert turn.message.delivered_at >= turn.message.deliver_at
    assert await world.state(distant) == "scheduled"


async def test_expired_mail_is_never_delivered_and_its_requester_is_told(world, client):
    await world.sessions("bot")
    busy = await world.begin("bot")
    note = await client.tell("bot", "brief", ttl=0.05)
    request = await client.request("bot", "brief", ttl=0.05)
    assert (await soon(client.wait(request))).outcome == "timed_out"
    assert [await world.state(note), await world.state(request)] == ["expired", "expired"]
    assert await busy.inbox() == []
    await world.complete(busy)
    await world.assert_no_turn("bot")


async def test_only_waiting_mail_is_withdrawn_and_only_by_its_sender(world, client):
    await world.sessions("bot")
    busy = await world.begin("bot")
    waiting = [
        await client.tell("bot", "parked"),
        await client.tell("bot", "scheduled", deliver_at=time.time() + 3600),
        await client.request("bot", "queued"),
    ]
    for message in waiting:
        with refused("PERMISSION_DENIED"):
            await world.service.withdraw(message)
        assert (await client.withdraw(message)).state == "withdrawn"
    assert (await soon(client.wait(waiting[-1]))).outcome == "cancelled"
    with refused("WRONG_STATE", "delivered"):
        await client.withdraw(busy.message)
    await world.complete(busy)
    assert await client.peek("bot") == []
    await world.assert_no_turn("bot")


async def test_reading_and_timing_out_change_nothing(world, client):
    await world.sessions("bot")
    await world.mailboxes("slow")
    turn = await world.begin("bot")
    request = await turn.request("slow", "?")
    note = await client.tell("bot", "unread")
    before = (await soon(anext(client.watch()))).sequence
    for read in (client.peek, client.session, client.explain, client.confirmations):
        await read("bot")
    [timed_out] = await asyncio.gather(client.wait(request, timeout=0.05), return_exceptions=True)
    assert isinstance(timed_out, TimeoutError)
    assert (await soon(anext(client.watch()))).sequence == before
    assert (await world.state(note), await world.outcome(request)) == ("parked", None)
    assert (await turn.boundary()).notice.count == 1


async def test_another_projects_refusal_comes_back_as_the_outcome(world, client):
    await world.sessions("here/a", "there/b")
    turn = await world.begin("here/a")
    request = await turn.request("there/b", "first")
    await world.complete(await world.turn("there/b"), "from afar")
    assert (await soon(turn.wait(request))).text == "from afar"
    await client.archive("there/b")
    reply = await soon(turn.ask("there/b", "second"))
    assert reply.outcome == "failed"
    assert "archived" in reply.error

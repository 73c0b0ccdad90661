"""A client that is written against 0.1.0. It runs the story that it is given, with worker.py."""

import asyncio
import sys

import turnwire
from turnwire import Client, SyncClient, TurnwireError


async def first(events, wanted):
    async for event in events:
        if wanted(event):
            return event


async def mail(client):
    await client.create_session("box")
    async with client.receive("box") as feed:
        sent = await client.tell("box", "café", request_id="once")
        assert (await client.tell("box", "café", request_id="once")).id == sent.id
        await (await anext(feed)).nack()
        again = await anext(feed)
        assert (again.id, again.body, again.attempts) == (sent.id, "café", 2)
        await again.ack()

        asked = await client.request("box", b"\0" * 100_000)
        request = await anext(feed)
        await request.reply(str(len(request.body)))
        assert (await client.wait(asked)).text == "100000"

    texts, received = [str(number) for number in range(300)], []
    async with client.receive_batches("box") as batches:
        receipts = await asyncio.gather(*(client.tell("box", text) for text in texts))
        while len(received) < len(texts):
            batch = await anext(batches)
            received += [(message.id, message.text) for message in batch]
            await batch.ack()
    assert received == [(receipt.id, text) for receipt, text in zip(receipts, texts, strict=True)]
    assert (await client.message(receipts[-1])).state == "consumed"


async def turns(client):
    await client.create_session("bot", agent="old")
    assert [(await client.ask("bot", "count")).text for _ in range(2)] == ["1", "2"]
    assert (await client.ask("bot", "delegate team/kid")).text == "done by team/kid"
    assert (await client.ask("bot", "job")).text == "built"
    await client.tell("bot", "news")
    assert (await client.ask("bot", "inbox")).text == "news"
    assert (await client.ask("bot", "crash")).text == "attempt 2"
    failed = await client.ask("bot", "nonsense")
    assert failed.outcome == "failed" and "no such order" in failed.error


async def watching(client):
    await client.create_session("bot", agent="old")
    async with client.watch("bot") as events:
        start = await anext(events)
        assert [session.name for session in start.snapshot.sessions] == ["default/bot"]

        deploy = await client.request("bot", "deploy")
        asked = await first(events, lambda event: event.confirmation)
        await client.answer(asked.confirmation.id, approve=True, option="now")
        assert (await client.wait(deploy)).text == "approved now, attempt 1"

        steered = await client.request("bot", "steer")
        await first(events, lambda event: event.output)
        await client.request("bot", "go left", mode="steer")
        assert (await client.wait(steered)).text == "go left"

        hung = await client.request("bot", "hang")
        await first(events, lambda event: event.output)
        await client.cancel("bot")
        assert (await client.wait(hung)).outcome == "cancelled"

    async with client.watch("bot", after=start.sequence) as events:
        replayed = await first(events, lambda event: event.confirmation or event.snapshot)
        assert (replayed.sequence, replayed.confirmation) == (asked.sequence, asked.confirmation)


async def operating(client):
    await client.create_session("bot", agent="old", labels={"team": "a"})
    await client.hold("bot", reason="repairs")
    await client.create_session("box")
    held = await client.request("bot", "count", sender="box")
    assert [item.id for item in (await client.hold_status("bot")).items] == [held.id]
    assert not (await client.recovery("bot")).would_start_turn_on_restart
    assert (await client.explain("bot")).session.status == "held"
    await client.release("bot")
    assert (await client.wait(held)).text == "1"
    assert [one.labels for one in await client.sessions() if one.agent] == [{"team": "a"}]
    assert await client.backup("backup.db") > 0

    secret = (await client.create_token("reader", roles=["read"])).secret
    with SyncClient(token=secret) as reader:
        assert reader.session("bot").turns_started == 1
        reasons = []
        for call in (lambda: reader.tell("bot", "hi"), lambda: reader.session("nobody")):
            try:
                call()
            except TurnwireError as error:
                reasons.append(error.reason)
    assert reasons == ["PERMISSION_DENIED", "SESSION_NOT_FOUND"]


async def main(story):
    async with Client() as client:
        await story(client)
    print(turnwire.__file__)


asyncio.run(main(globals()[sys.argv[1]]))

"""Open work of every sort: how a stored data set is made, and how it is seen through."""

import asyncio
from datetime import UTC, datetime, timedelta

from turnwire import TurnwireError

LARGE = bytes(range(256)) * 12
DECADES = timedelta(days=365 * 90)
LIMITS = {"attempts": 2, "backoff_seconds": 0.01, "retention_seconds": 1 << 39}


async def make(server):
    """Kills the server with all of it open. Returns the ids, and a token's secret."""
    ids, reached = {}, asyncio.Queue()
    worker = server.worker("maker")

    @worker.on_turn
    async def handle(turn):
        turn.state = {"saved": turn.text}
        if turn.text == "poison":
            await turn.give_up("it crashed")
        if turn.text == "job":
            ids["job"] = (await turn.job("build")).id
        if turn.text == "yield":
            ids["delegation"] = (await turn.delegate("absent", "part", name="kid", key="k")).id
            await turn.supervise(heartbeat=DECADES)
            await turn.yield_()
        if turn.text == "confirm":
            ids["keyed mail"] = (await turn.tell("box", "once", key="once")).id
            ids["confirmation"] = (await turn.request_confirmation("Ship?", key="ship")).id
            reached.put_nowait(None)
            await asyncio.Event().wait()
        return "done"

    async with server.client(retry_seconds=0) as client:
        for name in ("poisoned", "jobber", "parent", "asker", "other/held"):
            await client.create_session(name, agent="maker", labels={"team": "a"})
        for name, agent in {"box": None, "reader": "absent"}.items():
            await client.create_session(name, agent=agent)
        serving = asyncio.create_task(worker.serve())
        ids["dead"] = (await client.ask("poisoned", "poison")).in_reply_to
        ids["finished"] = (await client.ask("jobber", "job")).in_reply_to
        ids["yielded"] = (await client.request("parent", "yield")).id
        ids["live"] = (await client.request("asker", "confirm")).id
        await reached.get()
        while (await client.message(ids["yielded"])).state != "consumed":
            await asyncio.sleep(0.01)
        ids |= {name: message.id for name, message in (await _mail(client)).items()}
        await client.hold("other/held", reason="maintenance")
        await worker.request_turn("other/held", note="resume")
        ids["held"] = (await client.request("other/held", "later", sender="reader")).id
        await client.set_timer("reader", "tick", delay=DECADES)
        await client.set_continuation(False, project="other")
        secret = (await client.create_token("auditor", roles=["read"])).secret
        ids |= await _run_in_hand(client, feed := client.receive("express"))
        server.kill()
        await feed.aclose()
        serving.cancel()
        await asyncio.wait([serving])  # Or it would give its turn back to the next server.
    return ids, secret


async def _run_in_hand(client, feed):
    """A run with a message that is consumed, one that has moved out, and one that is delivered."""
    await client.create_session("express")
    await client.tell("express", "hello")
    await (await anext(feed)).ack()
    names = ("run consumed", "run returned", "run delivered")
    sent = await asyncio.gather(*(client.tell("express", name) for name in names))
    consumed, returned = await anext(feed), await anext(feed)
    await consumed.ack()
    await returned.nack()
    return {name: message.id for name, message in zip(names, sent, strict=True)}


async def _mail(client):
    await client.update_room("team", add=["reader"])
    await client.create_session("answerer")
    asked = await client.request("answerer", "question", sender="reader", wake=True)
    async with client.receive("answerer") as feed:
        offer = await (await anext(feed)).reply("answer")
    return {
        "asked": asked,
        "offer": offer,
        "large": await client.tell("box", LARGE, request_id="large"),
        "plain request": await client.request("box", "resize", deadline=DECADES),
        "superseded": await client.tell("reader", "10%", supersede="p"),
        "progress": await client.tell("reader", "20%", supersede="p"),
        "terminal": await client.finish("reader", "over", task="t"),
        "stale": await client.tell("reader", "late", task="t"),
        "room": await client.tell("team", "all"),
        "scheduled": await client.tell("box", "someday", deliver_at=datetime.now(UTC) + DECADES),
        "outbound": await client.request("default/there@far", "abroad", sender="reader"),
    }


async def observe(client, ids):
    """What can be read, less what a restart or the time of day changes."""
    sessions = {
        s.name: [s.agent, s.parent, s.generation, s.turns_started, s.unread, dict(s.labels)]
        for s in await client.sessions()
    }
    messages = {
        name: [m.kind, m.sender, m.to, m.sequence, repr(m.body), m.state, m.outcome, m.stale]
        for name, m in [(name, await client.message(id)) for name, id in ids.items()]
    }
    recovery, status = await client.recovery(all=True), await client.hold_status(all=True)
    return {
        "sessions": sessions,
        "messages": messages,
        "confirmations": [[c.id, c.prompt] for c in await client.confirmations()],
        "offers": [item.id for item in recovery.offers],
        "timers": sorted(item.detail for item in recovery.timers),
        "held": [[item.id, item.kind] for item in status.items if item.held],
        "holds": [[hold.by, hold.reason] for hold in status.holds],
        "continues": (await client.recovery("other/held")).continuation.enabled,
        "dead letters": [message.id for message in await client.dead_letters()],
        "room": list((await client.room("team")).members),
        "backlog": [link.outbox_depth for link in await client.links()],
    }


async def see_through(server, client, ids):
    """Finishes the open work, with workers that are new to it."""
    maker, absent = server.worker("maker"), server.worker("absent")
    absent.on_turn(lambda turn: "absent no more")

    @maker.on_turn
    async def resume(turn):
        if turn.text == "confirm":
            assert (await turn.tell("box", "once", key="once")).id == ids["keyed mail"]
            return f"approved: {bool(await turn.confirm('Ship?', key='ship'))}"
        return f"{turn.state} {[result.text for result in turn.results]}"

    assert (await client.tell("box", LARGE, request_id="large")).id == ids["large"]
    try:
        await client.request("reader", "again", task="t")
    except TurnwireError as error:
        assert error.reason == "TASK_CLOSED"
    else:
        raise AssertionError("a closed task took a request")
    async with client.receive("express") as feed:
        assert [(await anext(feed)).text for _ in range(2)] == ["run returned", "run delivered"]
    await client.answer(ids["confirmation"], approve=True)
    await client.release("other/held")
    async with maker, absent, client.receive("box") as feed:
        await (await anext(feed)).reply("resized")
        assert [(await anext(feed)).body for _ in range(2)] == ["once", LARGE]
        names = ("live", "yielded", "held", "plain request", "job")
        return {name: await client.wait(ids[name]) for name in names}

"""The open work that format 1 cannot hold: steps, questions, alarms, policies and the like.

It is made before that of `open_work`, in a project of its own, and leaves no turn live.
"""

import asyncio
from contextlib import suppress

from tests.compatibility.open_work import DECADES
from turnwire import current_step

PROJECT = "durable"


def _decline(made):
    made["idempotency key"] = current_step().idempotency_key
    raise OSError("declined")


async def make(server):
    """Returns the ids and keys that `see_through` needs."""
    made, worker = {}, server.worker("seller")

    @worker.on_turn
    async def handle(turn):
        if turn.text == "later":
            await turn.retry("rate limited", after=DECADES)
        await turn.step("quote", lambda: {"cents": 40})
        with suppress(OSError):
            await turn.step("charge", _decline, made)
        made["alarm"] = (await turn.alarm(DECADES, key="give up")).id
        made["question"] = (await turn.request_question("Size?", options=["S", "L"], key="q")).id
        await turn.yield_()

    async with server.client(project=PROJECT) as client, worker:
        await client.create_session("hook")
        await client.set_subscription("hook", events=["question"], projects=[PROJECT])
        await client.set_policy("seller", concurrency=7, cause_turns=500)
        await client.set_policy("seller", project=PROJECT, attempts=5, backoff=0, max_backoff=9)
        await client.create_session("backlog")
        sent = await asyncio.gather(*(client.tell("backlog", str(n)) for n in range(40)))
        await (await anext(feed := client.receive("backlog", window=1))).ack()
        await feed.aclose()
        made["segment"] = [one.id for one in sent]
        await client.create_session("calendar", agent="nobody")
        await client.set_timer("calendar", "leap", cron="0 9 29 2 *", timezone="Europe/Paris")
        for text, state in {"sell": "consumed", "later": "queued"}.items():
            made[text] = (await client.request(text, text, create="seller")).id
            while (now := await client.message(made[text])).state != state or not now.attempts:
                await asyncio.sleep(0.01)
    return made


async def observe(client):
    """What can be read, less what a restart or the time of day changes."""
    return {
        "questions": [
            [q.id, q.prompt, q.options, q.requester]
            for q in await client.questions(project=PROJECT)
        ],
        "policies": [
            [p.agent, p.project, p.attempts, p.concurrency, p.cause_turns, p.backoff, p.max_backoff]
            for p in await client.policies()
        ],
        "timers": [item.detail for item in (await client.recovery(f"{PROJECT}/calendar")).timers],
    }


async def see_through(server, made):
    worker = server.worker("seller")

    @worker.on_turn
    async def resume(turn):
        quote = await turn.step("quote", lambda: "it ran again")
        charge = await turn.step("charge", current_step)
        alarm = await turn.alarm(0, key="give up")
        size = await turn.question("Size?", options=["S", "L"], key="q")
        return [quote, charge.attempt, charge.idempotency_key, alarm.id, size.option]

    async with server.client(project=PROJECT) as client, worker:
        [subscription] = await client.subscriptions()
        assert (subscription.events, subscription.projects) == (["question"], [PROJECT])
        async with client.receive("hook") as feed:
            assert (await anext(feed)).body["id"] == made["question"]
        assert (await client.message(made["segment"][0])).state == "consumed"
        async with client.receive("backlog") as feed:
            rest = [await anext(feed) for _ in range(39)]
        assert {one.id: one.text for one in rest} == {
            made["segment"][n]: str(n) for n in range(1, 40)
        }
        await client.respond(made["question"], option="L")
        reply = await client.wait(made["sell"])
        assert reply.body == [{"cents": 40}, 2, made["idempotency key"], made["alarm"], "L"]
        assert (await client.session("later")).turns_started == 1

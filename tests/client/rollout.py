"""Replaces a worker again and again, by draining it, while customers keep asking."""

import asyncio
from collections import Counter


async def expect_a_clean_rollout(client, new_worker, projects=("default",), rounds=6):
    runs, replies, busy = Counter(), [], asyncio.Event()

    async def handler(turn):
        runs[turn.text] += 1
        busy.set()
        await asyncio.sleep(len(runs) % 7 / 200)
        return turn.text

    async def start():
        worker = new_worker()
        worker.on_turn(handler)
        return await worker.__aenter__()

    async def customer(name):
        for n in range(500):
            if not rollout.done():
                replies.append((f"{name} {n}", await client.ask(name, f"{name} {n}")))

    async def roll_out(old):
        for _ in range(rounds):
            if len(replies) < 500 * len(names) // 2:
                busy.clear()
                await busy.wait()
            new = await start()
            await old.drain()
            old = new
        return old

    names = [f"{projects[n % len(projects)]}/customer{n}" for n in range(20)]
    for name in names:
        await client.create_session(name, agent="agent")
    rollout = asyncio.create_task(roll_out(await start()))
    await asyncio.gather(*map(customer, names))
    await (await rollout).drain()
    assert all((reply.outcome, reply.text) == ("ok", text) for text, reply in replies)
    assert set(runs.values()) == {1}
    started = [(await client.session(name)).turns_started for name in names]
    assert sum(started) == len(replies) >= len(names)

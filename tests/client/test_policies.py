import asyncio

import pytest

from turnwire import Policy, TurnwireError


async def test_a_shared_limit_holds_over_workers_projects_and_a_restart(server, client, serving):
    await client.set_policy("agent", concurrency=3, backoff=0)
    await server.restart()
    assert await client.policies() == [Policy("agent", None, None, 0.0, None, 3, None)]
    running, peaks, full = set(), [], asyncio.Event()

    async def handler(turn):
        running.add(turn.session)
        peaks.append(len(running))
        if len(running) == 3:
            full.set()
        await full.wait()
        await asyncio.sleep(0.005)
        running.remove(turn.session)

    async with serving(handler), serving(handler):
        asks = (client.ask(f"p{n % 4}/s{n}", "go", create="agent") for n in range(40))
        assert {reply.outcome for reply in await asyncio.gather(*asks)} == {"ok"}
    assert max(peaks) == 3


async def test_a_fan_out_of_500_needs_only_a_policy(client, serving):
    async def nightly(turn):
        for _ in range(25):
            await asyncio.gather(*(turn.ask("bot", "one") for _ in range(20)))

    async with serving(nightly, "nightly"), serving(lambda turn: "done"):
        assert "cause_turns is 200" in (await client.ask("night", "go", create="nightly")).error
        await client.set_policy("nightly", project="default", cause_turns=501)
        assert (await client.ask("night", "go")).outcome == "ok"


async def test_a_turn_sets_a_cron_timer(server, client, serving):
    ticks = asyncio.Queue()

    async def handler(turn):
        if turn.reports:
            return ticks.put_nowait(turn.reports[0].text)
        due = await turn.set_timer("digest", cron="0 9 * * *", timezone="Asia/Tokyo", text="now")
        return str(due.hour)

    async with serving(handler):
        assert (await client.ask("bot", "begin")).text == "0"
        await server.advance(24 * 3600)
        assert await ticks.get() == "now"


async def test_an_empty_name_is_not_taken_for_none(client):
    for call in (
        client.set_policy("agent", project="", attempts=1),
        client.set_timer("bot", "t", cron=""),
        client.ask("new", "hello", create=""),
    ):
        with pytest.raises(TurnwireError, match="INVALID_ARGUMENT"):
            await call

"""The prober runs only when a cycle may have closed, and still misses none."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack

import pytest

from tests.restart.network import linked
from turnwire import TurnwireError
from turnwire_actors import Refusal
from turnwire_api import v1 as pb
from turnwire_services.links.peers import Peers
from turnwire_services.links.prober import INTERVAL_SECONDS

pytestmark = pytest.mark.programs

PATIENCE = 60


async def until_quiet(count):
    """Returns once a count has stood still for three of the prober's intervals."""
    async with asyncio.timeout(PATIENCE):
        before = None
        while before != (before := count()):
            await asyncio.sleep(3 * INTERVAL_SECONDS)


async def test_requests_that_stay_open_in_another_project_are_not_probed_again(serve):
    node, client = await serve()
    calls = serve.record_calls(node)
    await client.create_session("p/asker", agent="asker")
    await client.create_session("q/box")
    worker, sent = serve.worker("asker"), asyncio.Event()

    @worker.on_turn
    async def scatter(turn):
        await asyncio.gather(*(turn.request("q/box", "?") for _ in range(1200)))
        sent.set()
        await turn.yield_()

    async with worker:
        await client.request("p/asker", "go")
        await asyncio.wait_for(sent.wait(), PATIENCE)
    await until_quiet(lambda: len(calls))
    assert "Probe" in calls
    assert len(await client.peek("q/box", limit=2000)) == 1200


async def test_a_cycle_is_found_behind_a_wait_for_many_requests(serve):
    _, client = await serve()
    await client.create_session("p/x", agent="x")
    await client.create_session("q/y", agent="y")
    await client.create_session("q/box")
    x, y = serve.worker("x"), serve.worker("y")

    @x.on_turn
    async def scatter(turn):
        if turn.text == "go":
            asked = await asyncio.gather(*(turn.request("q/box", "?") for _ in range(900)))
            await turn.wait_for([*asked, await turn.request("q/y", "go")])

    @y.on_turn
    async def ask_back(turn):
        await asyncio.sleep(0.1)
        await turn.ask("p/x", "again")

    async with x, y, client.watch(project="q") as in_q, client.watch(project="p") as in_p:

        async def failure(events):
            async for event in events:
                if event.turn and event.turn.error:
                    return event.turn.error

        await anext(in_p), await anext(in_q)
        failures = [asyncio.create_task(failure(events)) for events in (in_p, in_q)]
        await client.request("p/x", "go")
        done, _ = await asyncio.wait(failures, timeout=PATIENCE, return_when="FIRST_COMPLETED")
        assert "WAIT_CYCLE" in done.pop().result()
        for task in failures:
            task.cancel()
        for session in ("p/x", "q/y"):
            await client.cancel(session)


@pytest.mark.parametrize("broken", ["Forward", "Probe"])
async def test_a_cycle_is_found_when_a_link_returns(tmp_path, monkeypatch, broken):
    """The link from a to b fails. The youngest wait is on c, where nothing happens afterwards."""
    down, made, call = {("q@b", broken)}, Counter(), Peers.call

    async def over_a_bad_link(peers, place, method, *arguments):
        if (place, method) in down:
            made["failed"] += 1
            raise Refusal(pb.REASON_UNAVAILABLE, "the link is down")
        made[method] += bool(arguments[0].ListFields())  # A check of the link is empty.
        return await call(peers, place, method, *arguments)

    monkeypatch.setattr(Peers, "call", over_a_bad_link)
    ring = {"p/x": "q/y@b", "q/y": "r/z@c", "r/z": "p/x@a"}
    waiting, ended = asyncio.Queue(), asyncio.Queue()
    go = {name: asyncio.Event() for name in ring}

    async def ask_the_next(turn):
        if turn.text == "go":
            waiting.put_nowait(turn.session)
            await go[turn.session].wait()
            try:
                await turn.ask(ring[turn.session], "again")
                ended.put_nowait((turn.session, "answered"))
            except TurnwireError as error:
                ended.put_nowait((turn.session, error.reason))

    with linked(tmp_path, "abc") as servers:
        async with asyncio.timeout(PATIENCE), AsyncExitStack() as stack:
            clients = []
            for server, name in zip(servers, ring, strict=True):
                clients.append(client := await stack.enter_async_context(server.client()))
                await client.create_session(name, agent="bot")
                worker = server.worker("bot")
                worker.on_turn(ask_the_next)
                await stack.enter_async_context(worker)
                await client.request(name, "go")
                await waiting.get()
            for client, name in zip(clients, ring, strict=True):
                go[name].set()
                while not any(one.through for one in (await client.explain(name)).findings):
                    await asyncio.sleep(0.01)
            if broken == "Forward":
                await until_quiet(lambda: made["Probe"])
            while made["failed"] < 6:
                await asyncio.sleep(0.05)
            assert ended.empty()
            down.clear()
            assert [await ended.get() for _ in ring] == [
                ("r/z", "WAIT_CYCLE"),
                ("q/y", "answered"),
                ("p/x", "answered"),
            ]
            await until_quiet(lambda: made["Probe"])

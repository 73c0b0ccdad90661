"""Clients that ask too much, while the server's peak memory is watched and others are served."""

import asyncio
import contextlib

import pytest

from tests.endurance.raw import Raw, informational
from tests.endurance.readings import MIB, metric, resident_mib, until
from turnwire import TurnwireError
from turnwire_api import v1 as pb

pytestmark = pytest.mark.programs

LARGE = "x" * (MIB - 100)


@pytest.fixture
async def served(server, client):
    """Checks that a request, a confirmation and its answer all get through."""
    worker = server.worker("agent")

    @worker.on_turn
    async def deploy(turn):
        return str(bool(await turn.confirm("May I?")))

    async def served():
        request = await client.request("bot", "deploy")
        [question] = await until(client.confirmations)
        await client.answer(question.id, approve=True)
        assert (await client.wait(request)).text == "True"

    async with worker:
        yield served


@contextlib.contextmanager
def growing_less_than(server, mib):
    before = resident_mib(server, peak=True)
    yield
    assert resident_mib(server, peak=True) - before < mib


async def answer_all(client, count, body):
    mail = aiter(client.receive("box"))
    await asyncio.gather(*[(await anext(mail)).reply(body) for _ in range(count)])
    await mail.aclose()


async def has_taken(server, method, count):
    async def enough():
        return await metric(server, "grpc_calls_total", method=method) >= count

    await until(enough)


async def test_an_exchange_that_is_never_read_is_no_longer_listened_to(server, client, served):
    request = await client.request("box", "?")
    await answer_all(client, 1, "x" * 10_000)
    wait, frames = pb.WaitRequest(message_ids=[request.id]), 500

    async def write(exchange):
        for frame in range(frames):
            calls = [pb.Call(id=frame * 100 + n, wait=wait) for n in range(100)]
            await exchange.write(pb.ExchangeRequest(calls=calls))

    async with Raw(server) as deaf:
        with growing_less_than(server, 100):  # Of 500 MB of results.
            writing = asyncio.create_task(write(exchange := deaf.exchange()))
            await has_taken(server, "Wait", 800)
            for _ in range(3):
                await served()
        assert await metric(server, "grpc_calls_total", method="Wait") < 10_000
        results = 0
        while results < 12_000:
            results += len((await exchange.read()).results)
        writing.cancel()


async def test_a_reader_gets_more_results_at_once_than_may_lie_unread(client):
    request = await client.request("box", "?")
    await answer_all(client, 1, LARGE)

    async def size_of_reply():
        return len((await client.wait(request)).text)

    assert set(await asyncio.gather(*(size_of_reply() for _ in range(300)))) == {len(LARGE)}


async def test_open_waits_that_are_never_read_cannot_multiply_a_large_reply(server, client, served):
    wait = pb.WaitRequest(message_ids=[(await client.request("box", "?")).id])
    async with Raw(server) as deaf:
        exchange = deaf.exchange()
        await exchange.write(
            pb.ExchangeRequest(calls=[pb.Call(id=n, wait=wait) for n in range(1000)])
        )
        await has_taken(server, "Wait", 1000)
        with growing_less_than(server, 100):  # Of 1,000 MiB.
            await answer_all(client, 1, LARGE)
            await served()


async def test_a_watcher_that_never_reads_holds_nothing_and_is_told_of_its_gap(server, client):
    worker = server.worker("agent")

    @worker.on_turn
    async def chatter(turn):
        for _ in range(100):
            await asyncio.gather(*(turn.say("x" * 16_000) for _ in range(30)))

    async with worker, Raw(server) as deaf:
        watches = [deaf.call(pb.WatchRequest()) for _ in range(10)]
        await asyncio.gather(*(watch.read() for watch in watches))
        with growing_less_than(server, 100):  # Of 48 MB for each of ten.
            assert (await client.ask("bot", "talk")).outcome == "ok"
        while not (await watches[0].read()).events[0].snapshot.gap:
            pass


@pytest.mark.parametrize("limits", [{"lease_seconds": 0.5, "attempts": 1000}])
async def test_a_receiver_that_never_reads_holds_little_and_loses_nothing(server, client, served):
    sent = [(await client.tell("box", LARGE)).id for _ in range(100)]

    async def has_outlasted_leases():
        # A receiver that is never heard from would get nothing after its first lease.
        await deaf.call(pb.UpdateDeliveriesRequest(receiver_id="deaf", project="default"))
        return (await client.message(sent[0])).attempts > 3

    async with Raw(server) as deaf:
        with growing_less_than(server, 60):  # Of 100 MiB, again at every lease.
            receiving = deaf.call(pb.ReceiveRequest(sessions=["box"], receiver_id="deaf"))
            await until(has_outlasted_leases)
            await served()
        receiving.cancel()
    async for message in client.receive("box", window=4):
        sent.remove(message.id)
        await message.ack()
        if not sent:
            break


@pytest.mark.parametrize("limits", [{"lane_messages": 20_000}])
async def test_a_flood_fills_only_its_own_lane(server, client, served):
    refusals, flooding = set(), True

    async def write(exchange):
        calls = [pb.Call(id=n, send=informational("bot", "x" * 4000)) for n in range(200)]
        for _ in range(2000):
            if flooding:
                await exchange.write(pb.ExchangeRequest(calls=calls))
        await exchange.done_writing()

    async def read(exchange):
        async for frame in exchange:
            refusals.update(r.refusal.metadata["limit"] for r in frame.results if r.refusal.reason)

    async with Raw(server) as raw, asyncio.TaskGroup() as flood:
        with growing_less_than(server, 150):  # Of up to 1,600 MB.
            exchange = raw.exchange()
            flood.create_task(write(exchange))
            flood.create_task(read(exchange))
            while not refusals:
                await served()
            await served()
            await client.tell("box", "another mailbox")
            flooding = False
    assert refusals == {"lane_messages"}
    assert (await client.session("bot")).unread == 20_000


async def test_a_flood_of_large_bodies_waits_in_its_sender(server, client, served):
    with growing_less_than(server, 200):  # Of 500 MiB.
        async with server.client() as flooder:
            flood = asyncio.gather(*(flooder.tell("box", LARGE) for _ in range(500)))
            while not flood.done():
                await served()
            await flood


@pytest.mark.parametrize("limits", [{"open_waits": 2010}])
async def test_two_thousand_open_waits_cost_little_and_all_get_their_answers(
    server, client, served
):
    requests = await asyncio.gather(*(client.request("box", str(n)) for n in range(2000)))
    async with Raw(server) as raw:
        with growing_less_than(server, 120):
            # An RPC each, which is the dearest way to wait.
            waits = [raw.call(pb.WaitRequest(message_ids=[request.id])) for request in requests]
            await has_taken(server, "Wait", 2000)
            await served()

        more = [asyncio.create_task(client.wait(requests[0])) for _ in range(20)]
        with pytest.raises(TurnwireError, match="open_waits is 2010"):
            await asyncio.gather(*more)
        assert not any(wait.done() for wait in waits)

        async with server.client() as service, asyncio.TaskGroup() as replies:
            async for message in service.receive("box", renew=True):
                replies.create_task(message.reply(message.text))
                if message.id == requests[-1].id:
                    break
        texts = [(await wait).replies[0].body.text for wait in waits]
        assert texts == [str(n) for n in range(2000)]
        await asyncio.wait(more)

"""Whoever lost a lease gets nothing until it is heard from, and lost work prefers another."""

import asyncio
import signal

import grpc
import pytest

from tests.scenarios.raw import Raw
from tests.scenarios.world import soon, until
from turnwire_api import v1 as pb

pytestmark = pytest.mark.programs

LEASE = 2


async def freeze_in_mid_turn(world, behaviour="hang"):
    await world.sessions("bot", "other", agent="mortal")
    request = await world.client.request("bot", "go")
    process = await world.spawn("mortal", behaviour)
    await soon(process.stdout.readline())
    if behaviour == "job":
        await soon(world.client.wait(request))
    process.send_signal(signal.SIGSTOP)
    return request, process


async def rest_of(stream):
    """What a stream gives before the server ends it."""
    given = []
    with pytest.raises(grpc.aio.AioRpcError) as ended:
        while True:
            given.append(await soon(stream.read()))
    assert ended.value.code() == grpc.StatusCode.UNAVAILABLE
    return given


async def test_a_frozen_workers_retry_and_new_work_go_to_a_healthy_one(start):
    world = await start(lease_seconds=LEASE)
    request, _ = await freeze_in_mid_turn(world)
    await world.serve("mortal", capacity=2)
    retry = await world.turn("bot")
    assert (retry.message.id, retry.attempt) == (request.id, 2)
    await world.client.request("other", "go")  # The frozen worker has the most room.
    assert (await world.turn("other")).attempt == 1


async def test_a_worker_that_lost_a_jobs_lease_is_not_given_the_wake(start):
    world = await start(lease_seconds=LEASE)
    await freeze_in_mid_turn(world, "job")
    await world.serve("mortal")
    wake = await world.turn("bot")
    assert (wake.attempt, [result.outcome for result in wake.results]) == (1, ["failed"])


async def test_the_only_worker_spends_no_attempts_while_frozen_and_works_once_it_thaws(start):
    world = await start(lease_seconds=1)
    request, process = await freeze_in_mid_turn(world)
    await world.let_pass(4)
    assert (await world.client.session("bot")).turns_started == 1
    process.send_signal(signal.SIGCONT)
    id = (await soon(process.stdout.readline())).decode().split()[0]
    retry = await world.client.turn(id)
    assert (retry.message_id, retry.attempt) == (request.id, 2)


async def test_the_turn_after_a_fenced_one_prefers_another_worker(start):
    world = await start(cancel_grace_seconds=0.2)
    await freeze_in_mid_turn(world)
    await world.serve("mortal")
    await world.client.request("bot", "stop that", mode="interrupt")
    assert (await world.turn("bot")).text == "stop that"


async def test_a_turn_that_was_given_up_goes_to_each_other_worker_first(world, client):
    tried = []

    async def give_up(turn):
        tried.append((await client.turn(turn.id)).worker_id)
        await turn.give_up("not here")

    for _ in range(3):
        await world.serve("picky", give_up)
    await world.sessions("bot", agent="picky")
    await soon(client.wait(await client.request("bot", "go")))
    assert len(set(tried)) == len(tried) == 3


async def test_a_silent_workers_stream_ends_and_attaching_again_gets_the_retry(start):
    world = await start(lease_seconds=1)
    await world.sessions("bot", agent="raw")
    await world.client.request("bot", "go")
    async with Raw(world.server) as raw:
        events = await rest_of(await raw.stream("Attach", agent="raw", worker_id="w"))
        assert [event.WhichOneof("event") for event in events] == ["grant", "cancelled"]
        again = await raw.stream("Attach", agent="raw", worker_id="w")
        assert (await soon(again.read())).grant.turn.attempt == 2


@pytest.mark.parametrize("sign", ["renewal", "empty renewal", "ending"])
async def test_a_silent_worker_that_is_heard_from_keeps_its_stream(start, sign):
    world = await start(lease_seconds=4)
    await world.sessions("bot", agent="raw")
    await world.client.request("bot", "go")
    async with Raw(world.server) as raw:
        stream = await raw.stream("Attach", agent="raw", worker_id="w")
        lost = (await soon(stream.read())).grant
        assert (await soon(stream.read())).cancelled.turn_id == lost.turn.id
        if sign == "ending":
            with pytest.raises(grpc.aio.AioRpcError):
                await raw.call("EndTurn", turn_token=lost.turn_token, state=pb.TURN_STATE_FAILED)
        else:
            await raw.call("RenewLeases", worker_id="w", ids=[lost.turn.id] * (sign == "renewal"))
        assert (await soon(stream.read())).grant.turn.attempt == 2


async def test_a_worker_that_holds_no_turns_comes_back_by_itself(start):
    world = await start(lease_seconds=1)
    await world.sessions("bot")
    turn = await world.begin("bot")
    worker = (await world.client.turn(turn.id)).worker_id
    # The SDK knows nothing of this job, so it has nothing to renew when the lease runs out.
    async with Raw(world.server) as raw:
        await raw.call("StartJob", turn_token=turn.token, name="forgotten")
    await world.complete(turn)
    wake = await world.turn("bot")
    assert [result.outcome for result in wake.results] == ["failed"]
    assert (await world.client.turn(wake.id)).worker_id == worker


async def test_a_frozen_receiver_gets_no_retry_and_no_small_mail(start):
    world = await start(lease_seconds=LEASE)
    await world.mailboxes("box", "quiet")
    async with Raw(world.server) as raw:
        frozen = await raw.stream("Receive", sessions=["box", "quiet"], receiver_id="r")
        lost = await world.client.tell("box", "first")
        await soon(frozen.read())
        await until(lambda: world.state(lost), lambda state: state != "delivered")
        small = await world.client.tell("quiet", "would take the short cut")
        assert await rest_of(frozen) == []
    feed = world.client.receive("box", "quiet")
    taken = [await soon(anext(feed)) for _ in range(2)]
    assert {message.id: message.attempts for message in taken} == {lost.id: 2, small.id: 1}


async def test_a_silent_receiver_that_is_heard_from_gets_mail_again(start):
    world = await start(lease_seconds=4)
    await world.mailboxes("box")
    async with Raw(world.server) as raw:
        stream = await raw.stream("Receive", sessions=["box"], receiver_id="r")
        sent = await world.client.tell("box", "first")
        await soon(stream.read())
        await world.reaches(sent, "queued")
        await raw.call("UpdateDeliveries", receiver_id="r", renew_ids=[sent.id])
        assert [message.attempts for message in (await soon(stream.read())).messages] == [2]


async def test_a_receiver_that_holds_no_mail_comes_back_by_itself(start):
    world = await start(lease_seconds=1)
    await world.mailboxes("box")
    feed = world.client.receive("box")
    await world.client.tell("box", "left to lapse")
    assert [(await soon(anext(feed))).attempts for _ in range(2)] == [1, 2]


async def test_mail_that_was_given_back_prefers_another_receiver(world, client):
    await world.mailboxes("box", "own")
    async with Raw(world.server) as raw:
        first = await raw.stream("Receive", sessions=["box"], receiver_id="first")
        sent = await client.tell("box", "hard")
        await soon(first.read())
        busier = await raw.stream("Receive", sessions=["box", "own"], receiver_id="busier")
        await client.tell("own", "keeps it busy")
        await soon(busier.read())
        await raw.call("UpdateDeliveries", receiver_id="first", return_ids=[sent.id])
        reads = {world.background(stream.read()): stream for stream in (first, busier)}
        [done], _ = await soon(asyncio.wait(reads, return_when=asyncio.FIRST_COMPLETED))
        assert reads[done] is busier
        assert [message.id for message in done.result().messages] == [sent.id]

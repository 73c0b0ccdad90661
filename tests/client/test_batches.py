"""Concurrent plain tells travel together, and behave as if each had gone alone."""

import asyncio
import copy
import pickle
from operator import attrgetter

import grpc
import pytest

from turnwire_api import v1 as pb
from turnwire_api.v1.mail_pb2_grpc import MailServiceStub


def together(*sends):
    return asyncio.gather(*sends, return_exceptions=True)


async def test_each_message_of_a_batch_is_accepted_or_refused_alone(client):
    results = await together(
        client.tell("not an address", "a"),
        client.tell("box", "b"),
        client.tell("bxo", "c"),
        client.tell("box", ""),
        client.tell("box", "d", sender="nobody"),
        client.tell("bot", "e", sender="box"),
    )
    assert [getattr(result, "reason", None) or result.state for result in results] == [
        "INVALID_ARGUMENT",
        "queued",
        "SESSION_NOT_FOUND",
        "INVALID_ARGUMENT",
        "SESSION_NOT_FOUND",
        "parked",
    ]
    assert [message.text for message in await client.peek("box")] == ["b"]


async def test_receipts_and_deliveries_match_the_stored_records(client):
    sends = [client.tell("box", b"\xff" * size) for size in (1, 200, 5000)]
    sends += [client.tell("box", "é", sender="bot"), client.tell("box", "x", task="t")]
    receipts = await asyncio.gather(*sends)
    facts = attrgetter("id", "sender", "to", "origin", "sequence", "enqueued_at", "body", "state")
    assert list(map(facts, receipts)) == [facts(await client.message(one)) for one in receipts]
    async with client.receive("box") as feed:
        delivered = [await anext(feed) for _ in receipts]
        assert delivered == [await client.message(receipt) for receipt in receipts]


async def test_a_repeated_batch_sends_nothing_twice(server, client):
    batch = pb.BatchSendRequest(to=["box", "later"], texts=["a", "b"], request_id="once")
    metadata = [("authorization", f"Bearer {server.token}")]
    async with grpc.aio.insecure_channel(server.address) as channel:
        send = MailServiceStub(channel).BatchSend
        assert list((await send(batch, metadata=metadata)).refusals) == [1]
        await client.create_session("later")
        for _ in range(2):
            assert not (await send(batch, metadata=metadata)).refusals
        batch.texts[0] = "other"
        with pytest.raises(grpc.aio.AioRpcError) as refused:
            await send(batch, metadata=metadata)
    assert refused.value.code() == grpc.StatusCode.ALREADY_EXISTS
    assert [len(await client.peek(name)) for name in ("box", "later")] == [1, 1]


async def test_a_batch_of_deliveries_is_acknowledged_at_once(client):
    receipts = await asyncio.gather(*(client.tell("box", f"{n}") for n in range(50)))
    async with client.receive_batches("box") as feed:
        batch = await anext(feed)
        assert [message.id for message in batch] == [receipt.id for receipt in receipts]
        kept = batch.pop()
        await batch.ack()
        states = [(await client.message(one)).state for one in (batch[0], batch[-1], kept)]
    assert states == ["consumed", "consumed", "delivered"]


@pytest.mark.parametrize("document", ["{not json", "[" * 100_000], ids=["broken", "deep"])
async def test_a_json_body_that_cannot_be_parsed_is_read_as_text(server, client, document):
    request = pb.SendRequest(to="box", kind=pb.KIND_INFORMATIONAL, body={"json": document})
    async with grpc.aio.insecure_channel(server.address) as channel:
        metadata = [("authorization", f"Bearer {server.token}")]
        await MailServiceStub(channel).Send(request, metadata=metadata)
    assert [message.body for message in await client.peek("box")] == [document]


async def test_a_receipt_from_a_batch_can_be_copied_and_pickled(client):
    receipt = await client.tell("box", "hello")
    for twin in (copy.copy(receipt), pickle.loads(pickle.dumps(receipt))):
        assert (twin, twin.id, twin.body) == (receipt, receipt.id, "hello")

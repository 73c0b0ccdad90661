"""What a client makes of statuses that come from a proxy or a broken connection."""

import grpc
import pytest
from google.rpc import error_details_pb2, status_pb2

from turnwire import Client, TurnwireError
from turnwire_api import v1 as pb
from turnwire_api.v1 import mail_pb2_grpc, operations_pb2_grpc


class Mail(mail_pb2_grpc.MailServiceServicer, operations_pb2_grpc.OperationServiceServicer):
    """Answers each read of mail with the next step: a page's texts, a bare status or trailers."""

    def __init__(self):
        self.steps = []

    async def GetServer(self, request, context):
        return pb.GetServerResponse()

    async def Peek(self, request, context):
        return pb.PeekResponse(messages=await self._next(context))

    async def ConsumeInbox(self, request, context):
        return pb.ConsumeInboxResponse(messages=await self._next(context))

    async def _next(self, context):
        if isinstance(step := self.steps.pop(0), str):
            await context.abort(grpc.StatusCode[step], "from a proxy")
        if isinstance(step, tuple):
            message, details = step
            trailers = (("grpc-status-details-bin", details),)
            await context.abort(grpc.StatusCode.FAILED_PRECONDITION, message, trailers)
        return [{"body": {"text": text}} for text in step]


@pytest.fixture
def mail():
    return Mail()


@pytest.fixture
async def client(mail):
    server = grpc.aio.server()
    mail_pb2_grpc.add_MailServiceServicer_to_server(mail, server)
    operations_pb2_grpc.add_OperationServiceServicer_to_server(mail, server)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    async with Client(f"127.0.0.1:{port}", token="any") as client:
        yield client
    await server.stop(None)


@pytest.mark.parametrize(
    ("code", "reason"),
    [("RESOURCE_EXHAUSTED", "LIMIT_EXCEEDED"), ("UNIMPLEMENTED", "UNIMPLEMENTED")],
)
async def test_a_status_without_details_still_has_a_reason(mail, client, code, reason):
    mail.steps = [code]
    with pytest.raises(TurnwireError, match=f"^{reason}: from a proxy$"):
        await client.peek("box")


def stale_turn(message):
    status = status_pb2.Status(code=grpc.StatusCode.FAILED_PRECONDITION.value[0], message=message)
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason="STALE_TURN"))
    return status.SerializeToString()


@pytest.mark.parametrize(
    ("message", "details", "reasons"),
    [
        ("語" * 2000, stale_turn("語" * 2000), ["STALE_TURN"]),
        ("語" * 9000, stale_turn("short"), ["STALE_TURN", "LIMIT_EXCEEDED"]),
        ("shortened by a proxy", stale_turn("the whole message"), ["STALE_TURN"]),
        ("cut", stale_turn("cut")[:-3], ["FAILED_PRECONDITION"]),
    ],
    ids=["long", "too long", "mismatched", "cut short"],
)
async def test_odd_trailers_still_give_a_refusal(mail, client, message, details, reasons):
    mail.steps = [(message, details)]
    with pytest.raises(TurnwireError) as refusal:
        await client.peek("box")
    assert refusal.value.reason in reasons


async def test_a_read_is_repeated_however_the_connection_broke(mail, client):
    mail.steps = ["UNAVAILABLE", "CANCELLED", "INTERNAL", "UNKNOWN", ["first"]]
    assert [message.text for message in await client.peek("box")] == ["first"]


async def test_consuming_that_is_cut_off_returns_what_it_took(mail, client):
    mail.steps = [["first"], "UNAVAILABLE"]
    taken = await client.consume_inbox("box")
    assert ([message.text for message in taken], taken.complete) == (["first"], False)


@pytest.mark.parametrize("read", [Client.peek, Client.consume_inbox])
async def test_a_negative_limit_does_not_pass_for_an_empty_inbox(client, read):
    with pytest.raises(TurnwireError, match="limit must be at least 0"):
        await read(client, "box", limit=-1)

import asyncio
import time
from collections import Counter

import grpc
import pytest

from turnwire import Client
from turnwire_api import v1 as pb
from turnwire_services.rpc.large_calls import LARGE_BYTES, PARSED_PER_PROJECT
from turnwire_services.server import Server
from turnwire_services.settings import load_settings

BURST = 300
OPTIONS = [("grpc.enable_http_proxy", 0)]


@pytest.fixture
async def server(tmp_path):
    server = Server(load_settings(data=tmp_path / "data", listen="127.0.0.1:0", metrics=""))
    await server.start()
    yield server
    await server.stop()


@pytest.mark.skipif(
    not hasattr(grpc._cython.cygrpc.AioServer, "add_registered_method_handlers"),
    reason="this grpcio accepts all RPCs from one queue",
)
@pytest.mark.parametrize(
    ("path", "urgent"),
    [
        ("TurnService/RenewLeases", pb.RenewLeasesRequest(worker_id="w")),
        ("OperationService/GetServer", pb.GetServerRequest()),  # An SDK's first call.
    ],
)
async def test_an_urgent_call_is_accepted_ahead_of_a_burst_of_reads(server, path, urgent):
    calls = server.node.router.engine.stats.calls
    router, reads_before = server.node.router, []
    authorize = router.authorize

    def noting(route, *arguments):
        if path.endswith(f"/{route.name}"):
            reads_before.append(calls["GetCluster"])
        return authorize(route, *arguments)

    def start(path, request):
        metadata = [("authorization", f"Bearer {server.token}")]
        call = channel.unary_unary(f"/turnwire.v1.{path}")
        return call.future(request.SerializeToString(), metadata=metadata, timeout=60)

    router.authorize = noting
    with grpc.insecure_channel(server.address, OPTIONS) as channel:
        read = "OperationService/GetCluster", pb.GetClusterRequest()
        await asyncio.to_thread(start(*read).result)
        sent = [*(start(*read) for _ in range(BURST)), start(path, urgent)]
        time.sleep(1)  # The loop is held, as by a long step, while they all arrive.
        await asyncio.to_thread(lambda: [call.result() for call in sent])
    assert reads_before[0] < BURST // 2


async def test_a_burst_of_large_sends_waits_unparsed_and_holds_up_no_other_project(server):
    async def until(condition):
        async with asyncio.timeout(60):
            while not condition():
                await asyncio.sleep(0.01)

    def send(to):
        body = {"data": bytes(2 * LARGE_BYTES)}
        request = pb.SendRequest(to=to, kind=pb.KIND_INFORMATIONAL, body=body)
        call = channel.unary_unary("/turnwire.v1.MailService/Send")
        return call(request.SerializeToString(), metadata=metadata)

    def noting(call):
        parsed[call.command.name, call.project] += 1
        submit(call)

    engine, count, parsed = server.node.router.engine, 3 * PARSED_PER_PROJECT, Counter()
    submit, engine.submit = engine.submit, noting
    metadata = [("authorization", f"Bearer {server.token}")]
    async with (
        Client(server.address, token=server.token) as client,
        grpc.aio.insecure_channel(server.address, OPTIONS) as channel,
    ):
        for name in ("p/box", "q/box"):
            await client.create_session(name)
        async with engine.lock:
            sent = [*(send("p/box") for _ in range(count)), send("q/box")]
            await until(lambda: engine.stats.calls["Send"] == len(sent))
            assert (parsed["Send", "p"], parsed["Send", "q"]) == (PARSED_PER_PROJECT, 1)
        await asyncio.gather(*sent)
        assert (await client.session("p/box")).queued == count

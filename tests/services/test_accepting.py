import asyncio
import time

import grpc
import pytest

from turnwire_api import v1 as pb
from turnwire_services.server import Server
from turnwire_services.settings import load_settings

BURST = 300


@pytest.mark.skipif(
    not hasattr(grpc._cython.cygrpc.AioServer, "add_registered_method_handlers"),
    reason="this grpcio accepts all RPCs from one queue",
)
async def test_a_renewal_is_accepted_ahead_of_a_burst_of_reads(tmp_path):
    server = Server(load_settings(data=tmp_path / "data", listen="127.0.0.1:0", metrics=""))
    await server.start()
    calls = server.node.router.engine.stats.calls
    router, reads_before = server.node.router, []
    authorize = router.authorize

    def noting(route, *arguments):
        if route.name == "RenewLeases":
            reads_before.append(calls["GetServer"])
        return authorize(route, *arguments)

    def start(path, request):
        metadata = [("authorization", f"Bearer {server.token}")]
        call = channel.unary_unary(f"/turnwire.v1.{path}")
        return call.future(request.SerializeToString(), metadata=metadata, timeout=60)

    router.authorize = noting
    try:
        with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
            read = "OperationService/GetServer", pb.GetServerRequest()
            await asyncio.to_thread(start(*read).result)
            sent = [start(*read) for _ in range(BURST)]
            sent.append(start("TurnService/RenewLeases", pb.RenewLeasesRequest(worker_id="w")))
            time.sleep(1)  # The loop is held, as by a long step, while they all arrive.
            await asyncio.to_thread(lambda: [call.result() for call in sent])
    finally:
        await server.stop()
    assert reads_before[0] < BURST // 2

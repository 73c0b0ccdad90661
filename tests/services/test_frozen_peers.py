"""Keepalive pings find a peer that is frozen, though its connection stays open."""

import asyncio
import signal
import subprocess
import sys

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.endurance.readings import metric
from tests.processes import ServerProcess
from turnwire_services.cluster.outbound import channel_to
from turnwire_services.rpc.transport import open_channel
from turnwire_services.settings import load_settings

pytestmark = pytest.mark.programs

# The stated time is 30 seconds. gRPC's default would take a minute from the first lost ping.
PATIENCE_SECONDS = 55

WORKER = """
from turnwire import Worker
worker = Worker("agent")
worker.on_turn(lambda turn: "done")
worker.run()
"""


async def workers_become(server, count):
    while await metric(server, "workers") != count:
        await asyncio.sleep(0.2)


async def cut_off(stream):
    with pytest.raises(grpc.aio.AioRpcError) as raised:
        await stream.read()
    assert raised.value.code() == grpc.StatusCode.UNAVAILABLE


async def test_a_frozen_client_linked_server_or_node_is_noticed(tmp_path):
    """They are frozen together, so that the test waits once."""
    with ServerProcess(tmp_path / "awake") as server, ServerProcess(tmp_path / "frozen") as peer:
        worker = subprocess.Popen([sys.executable, "-c", WORKER], env=server.environment)
        to_link = open_channel(peer.address, False, None, None, None)
        to_node = channel_to(peer.address, load_settings())
        try:
            request = health_pb2.HealthCheckRequest()
            streams = [health_pb2_grpc.HealthStub(c).Watch(request) for c in (to_link, to_node)]
            for stream in streams:
                while (await stream.read()).status != health_pb2.HealthCheckResponse.SERVING:
                    pass
            await asyncio.wait_for(workers_become(server, 1), 60)
            worker.send_signal(signal.SIGSTOP)
            peer.process.send_signal(signal.SIGSTOP)
            async with asyncio.timeout(PATIENCE_SECONDS):
                await asyncio.gather(workers_become(server, 0), *map(cut_off, streams))
        finally:
            worker.kill()
            worker.wait()
            await asyncio.gather(to_link.close(), to_node.close())

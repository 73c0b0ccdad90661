"""Many completions in one pass of the loop do not hold up the next one."""

import asyncio
import socket
import subprocess
import sys

import grpc
import pytest

from turnwire_services.rpc.event_loop import EventLoop


async def unread_bytes_after_a_burst(sockets):
    async def echo(request, context):
        return request

    server = grpc.aio.server()
    handlers = {"Echo": grpc.unary_unary_rpc_method_handler(echo)}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("test", handlers)])
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    options = [("grpc.enable_http_proxy", 0)]
    async with grpc.aio.insecure_channel(f"127.0.0.1:{port}", options) as channel:
        await channel.channel_ready()
        calls = [channel.unary_unary("/test/Echo")(b"") for _ in range(200)]
        await asyncio.sleep(0)
        for call in calls:
            call.cancel()
        (wakes,) = sockets
        while len(peek(wakes)) < 200:
            pass  # The loop is held, as by a long step, until all of them have completed.
        for _ in range(3):
            await asyncio.sleep(0)
        unread = len(peek(wakes))
    await server.stop(0)
    return unread


def peek(wakes):
    try:
        return wakes.recv(4096, socket.MSG_PEEK)
    except BlockingIOError:
        return b""


@pytest.mark.parametrize(("loop", "keeps_up"), [("ours", True), ("plain", False)])
def test_the_loop_takes_all_of_grpcs_wake_ups_in_one_pass(loop, keeps_up):
    """gRPC has one such socket for a process. If the plain loop keeps up, ours can go."""
    command = [sys.executable, "-m", "tests.services.test_event_loop", loop]
    assert (int(subprocess.check_output(command, timeout=60)) < 100) == keeps_up


if __name__ == "__main__":
    sockets = []

    class Noting(EventLoop if sys.argv[1] == "ours" else EventLoop.__base__):
        def add_reader(self, fd, *arguments):
            sockets.append(fd)
            super().add_reader(fd, *arguments)

    with asyncio.Runner(loop_factory=Noting) as runner:
        print(runner.run(unread_bytes_after_a_burst(sockets)))

"""A virtual object, which like a session runs one handler at a time. It serves on PORT."""

import sys

import restate
import uvloop
from granian.constants import HTTPModes, Interfaces
from granian.server.embed import Server
from restate.serde import BytesSerde

from tests.benchmarks.program import HOST

echo = restate.VirtualObject("Echo")


@echo.handler(accept="*/*", input_serde=BytesSerde(), output_serde=BytesSerde())
async def ask(context: restate.ObjectContext, body: bytes) -> bytes:
    return body


async def serve(port):
    app = restate.app([echo])
    await Server(app, HOST, port, interface=Interfaces.ASGI, http=HTTPModes.http2).serve()


if __name__ == "__main__":
    uvloop.run(serve(int(sys.argv[1])))

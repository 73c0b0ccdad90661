"""The server's event loop, which keeps up with gRPC's completions."""

import socket
from collections.abc import Callable
from typing import Any

import uvloop

_MOST_AT_ONCE = 4096


class EventLoop(uvloop.Loop):
    """gRPC's thread writes a byte to a socket for each completion, and its reader takes one byte
    in each pass of the loop. With several completions to a pass, the socket is full after some 280.
    The thread then blocks, and no call arrives until the loop has made 200 more passes. So here the
    reader is called once for each byte that is waiting.
    """

    def add_reader(  # type: ignore[override]
        self, fd: Any, callback: Callable[..., Any], *args: Any
    ) -> None:
        def read_all() -> None:
            for _ in fd.recv(_MOST_AT_ONCE, socket.MSG_PEEK):
                callback(*args)

        if "PollerCompletionQueue" in repr(callback):
            super().add_reader(fd, read_all)
        else:
            super().add_reader(fd, callback, *args)

"""Keeps a busy event loop from slowing a commit that another thread is making."""

import asyncio
import time
from collections.abc import Callable

BUSY_SECONDS = 0.004
"""How much the loop may do while one commit is on its way."""
HOLD_SECONDS = 0.1
"""The longest that it then stands still. A store that hangs must not silence the server."""


class Syncing:
    """Surrounds the wait for a commit. Every response waits for it too, and a burst of calls would
    take the cores that it needs. So once the loop has had its share, it stands still for the rest.
    """

    def __init__(self, block: Callable[[float], object]) -> None:
        """`block` returns when the commit has ended, or after that many seconds."""
        self._block = block

    def __enter__(self) -> None:
        self._began = time.thread_time()
        self._timer = asyncio.get_running_loop().call_later(BUSY_SECONDS, self._look)

    def __exit__(self, *exception: object) -> None:
        self._timer.cancel()
        del self._timer  # It refers back to this.

    def _look(self) -> None:
        if time.thread_time() - self._began < BUSY_SECONDS:
            self._timer = asyncio.get_running_loop().call_later(BUSY_SECONDS / 2, self._look)
        else:
            self._block(HOLD_SECONDS)

"""Everything that one client or worker has open to a server."""

import asyncio
import itertools
import math
import os
import secrets
import time
from collections.abc import Callable
from contextlib import suppress

from turnwire._wire.channel import AsyncChannel, Channel
from turnwire._wire.connection import Connection
from turnwire._wire.endpoint import Endpoint
from turnwire._wire.exchange import Exchange

WORK_WINDOW = 2048
CLOSE_SECONDS = 5.0

_nonce = secrets.token_urlsafe(6)
_count = itertools.count()


def _renew_nonce() -> None:
    """Forked children would make the same request ids, and their sends would pass for repeats."""
    global _nonce
    _nonce = secrets.token_urlsafe(6)


os.register_at_fork(after_in_child=_renew_nonce)


class Wire:
    def __init__(
        self,
        endpoint: Endpoint,
        retry_seconds: float,
        open_channel: Callable[[Endpoint, str], Channel] = AsyncChannel,
    ) -> None:
        self.connection = Connection(endpoint, retry_seconds, open_channel)
        self.unary = self.connection.unary
        self.once = self.connection.once
        self.work = Exchange(self.connection, WORK_WINDOW)
        self.response = Exchange(self.connection, math.inf)
        self.reading = Exchange(self.connection, math.inf)
        """For transcripts, whose pages must not stand in front of responses."""

    def new_id(self) -> str:
        """Unique, and ordered by time, which keeps the server's index of them cheap."""
        return f"{time.time_ns() >> 20:x}{_nonce}{next(_count):06x}"

    async def close(self) -> None:
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(CLOSE_SECONDS):
                    await self.work.drain()
                    await self.response.drain()
        finally:
            self.connection.closed = True
            await self.work.close()
            await self.response.close()
            await self.reading.close()
            await self.connection.close()

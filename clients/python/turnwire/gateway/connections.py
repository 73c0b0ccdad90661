"""Ends the connections of clients that have gone quiet, which uvicorn would keep for ever."""

import asyncio
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

HEADER_SECONDS = 30.0
WRITE_SECONDS = 60.0


class Connection(H11Protocol):
    _reading: asyncio.TimerHandle | None = None
    _writing: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._expect_request()

    def on_response_complete(self) -> None:
        self._expect_request()
        self._expect_progress()
        super().on_response_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._expect_progress()

    def connection_lost(self, exc: Exception | None) -> None:
        for timer in filter(None, (self._reading, self._writing)):
            timer.cancel()
        super().connection_lost(exc)

    def _expect_request(self) -> None:
        if self._reading:
            self._reading.cancel()
        self._reading = self.loop.call_later(HEADER_SECONDS, self._close_unless_after, self.cycle)

    def _close_unless_after(self, last_request: object) -> None:
        if self.cycle is last_request:
            self.transport.close()

    def _expect_progress(self) -> None:
        if self._writing:
            self._writing.cancel()
        if unsent := self.transport.get_write_buffer_size():
            self._writing = self.loop.call_later(WRITE_SECONDS, self._abort_if_still, unsent)

    def _abort_if_still(self, unsent: int) -> None:
        if self.transport.get_write_buffer_size() == unsent:
            self.transport.abort()
        else:
            self._expect_progress()

"""Standard error, shared between a turn's streamed output and the questions put to the user."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from turnwire.cli.output import remark
from turnwire.cli.text import prose

_REMEMBERED_CHARACTERS = 1 << 16


class Screen:
    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._streamed = ""

    async def stream(self, text: str) -> None:
        async with self._lock:
            remark(prose(text), end="")
            self._streamed = (self._streamed + text)[-_REMEMBERED_CHARACTERS:]

    @asynccontextmanager
    async def taken(self) -> AsyncIterator[None]:
        """Hold back output, so that none can cover or imitate a question that is being asked."""
        async with self._lock:
            self.end_line()
            self._streamed = ""
            yield

    def end_line(self) -> None:
        if self._streamed and not self._streamed.endswith("\n"):
            remark("")
            self._streamed += "\n"

    def ends_with(self, text: str) -> bool:
        return self._streamed.rstrip().endswith(text.strip())

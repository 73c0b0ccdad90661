"""Server streams that share an exchange. Each sends one result, and then one for each `next`.

A frame costs far more than what is in it, and one commit has news for many streams. Since each is
pulled by itself, a slow reader holds back no other.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any

from turnwire_actors import Answer, Refusal
from turnwire_services.engine.pacer import pacer
from turnwire_services.rpc import gate


class Pulled:
    def __init__(
        self, responses: AsyncGenerator[Any, None], send: Callable[[Answer], None]
    ) -> None:
        self._responses, self._send = responses, send
        self._wanted = asyncio.Event()
        self._is_abandoned = False
        self._cancel: Callable[[], object]

    def start(self, tasks: asyncio.TaskGroup, on_end: Callable[[], None]) -> None:
        def end(task: object) -> None:
            del self._cancel  # A cancelled task refers back to this.
            on_end()

        task = tasks.create_task(self._run())
        task.add_done_callback(end)
        self._cancel = task.cancel

    def allow_next(self) -> None:
        self._wanted.set()

    def abandon(self) -> None:
        """It sends no more, and ends when the loop has time. Many may be abandoned at once."""
        self._is_abandoned, cancel = True, self._cancel
        ending: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        ending.add_done_callback(lambda _: cancel())
        pacer().wake([ending])

    async def _run(self) -> None:
        try:
            await pacer().admit()
            async with aclosing(self._responses):
                async for response in self._responses:
                    self._pass_on(response)
                    if getattr(response, "done", False):
                        return
                    await self._until_wanted()
        except Refusal as refusal:
            self._pass_on(refusal)

    def _pass_on(self, answer: Answer) -> None:
        if not self._is_abandoned:
            self._send(answer)

    async def _until_wanted(self) -> None:
        try:
            async with asyncio.timeout(gate.WRITE_SECONDS):
                await self._wanted.wait()
        except TimeoutError:
            raise gate.unread() from None
        self._wanted.clear()

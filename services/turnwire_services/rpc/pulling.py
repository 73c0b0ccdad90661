"""Server streams that share an exchange. Each sends one result, and then one for each `next`.

A frame costs far more than what is in it, and one commit has news for many streams. Since each is
pulled by itself, a slow reader holds back no other. Thousands may begin or end at once, so both
wait for the pacer.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from turnwire_actors import Answer
from turnwire_services.engine.pacer import pacer
from turnwire_services.rpc import gate


@dataclass(slots=True)
class _Pull:
    wanted: asyncio.Event
    ending: asyncio.Future[None]
    """Resolving it cancels the stream's task."""


class Pulls:
    def __init__(self, on_progress: Callable[[], None]) -> None:
        self.open: dict[int, _Pull] = {}
        self._on_progress = on_progress
        self._tasks: set[asyncio.Task[None]] = set()
        self._starting = 0

    @property
    def waiting(self) -> int:
        """How many have yet to begin, or have been abandoned and have yet to end."""
        return self._starting + len(self._tasks) - len(self.open)

    def start(
        self, id: int, responses: AsyncGenerator[Any], send: Callable[[Answer], None]
    ) -> None:
        def pass_on(answer: Answer) -> None:
            if self.open.get(id) is pull:
                send(answer)

        def cancel(ending: object) -> None:
            task.cancel()

        def forget(task: asyncio.Task[None]) -> None:
            pull.ending.remove_done_callback(cancel)
            self._tasks.remove(task)
            if self.open.get(id) is pull:
                del self.open[id]
            self._on_progress()

        loop = asyncio.get_running_loop()
        pull = self.open[id] = _Pull(asyncio.Event(), loop.create_future())
        self._starting += 1
        self._tasks.add(task := loop.create_task(self._run(responses, pass_on, pull.wanted)))
        task.add_done_callback(forget)
        pull.ending.add_done_callback(cancel)

    def allow_next(self, id: int) -> None:
        if pull := self.open.get(id):
            pull.wanted.set()

    def abandon(self, id: int) -> None:
        if pull := self.open.pop(id, None):
            pacer().wake([pull.ending])

    async def close(self) -> None:
        pacer().wake([pull.ending for pull in self.open.values()])
        self.open.clear()
        while self._tasks:
            await asyncio.wait([next(iter(self._tasks))])

    async def _run(
        self, responses: AsyncGenerator[Any], send: Callable[[Answer], None], wanted: asyncio.Event
    ) -> None:
        try:
            await pacer().admit()
        finally:
            self._starting -= 1
            self._on_progress()
        try:
            async with aclosing(responses):
                async for response in responses:
                    send(response)
                    if getattr(response, "done", False):
                        return
                    await _take(wanted)
        except Exception as error:
            send(gate.as_refusal(error))


async def _take(wanted: asyncio.Event) -> None:
    try:
        async with asyncio.timeout(gate.WRITE_SECONDS):
            await wanted.wait()
    except TimeoutError:
        raise gate.unread() from None
    wanted.clear()

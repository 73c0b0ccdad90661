"""Finishes the scrubbing that a commit began, in short steps between batches."""

import asyncio
from collections.abc import Callable

from turnwire_services.engine.project_step import refusal_for
from turnwire_services.errors import StoreError
from turnwire_services.shielding import shielded
from turnwire_services.store.base import Store

_PAUSE_SECONDS = 0.004


class Scrubbing:
    def __init__(self, store: Store, lock: asyncio.Lock) -> None:
        self._store, self._lock = store, lock
        self._step: asyncio.Task[None] | None = None
        """The one under way. All who wait share it, or theirs would queue ahead of a batch."""

    async def finish(self, should_stop: Callable[[], bool]) -> None:
        """Returns once all that has been erased so far has left the files. Raises Refusal."""
        is_scrubbed = self._store.scrubbed()
        while not (is_scrubbed() or should_stop()):
            self._step = self._step or asyncio.create_task(self._take_step())
            # A caller that leaves must not free the lock while the store's thread is still at work.
            await shielded(self._step)

    async def _take_step(self) -> None:
        try:
            async with self._lock:
                await self._store.scrub()
            await asyncio.sleep(_PAUSE_SECONDS)
        except StoreError as error:
            raise refusal_for(error) from None
        finally:
            self._step = None

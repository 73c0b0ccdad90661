"""Finishes the scrubbing that a commit began, in short steps between batches."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from turnwire_services.engine.project_step import refusal_for
from turnwire_services.errors import StoreError

if TYPE_CHECKING:
    from turnwire_services.engine.engine import Engine

_PAUSE_SECONDS = 0.004
_steps: "dict[Engine, asyncio.Task[None]]" = {}
"""The step under way. All who wait share it, or theirs would queue ahead of the next batch."""


async def finish_scrubbing(engine: "Engine", should_stop: Callable[[], bool]) -> None:
    """Returns once all that has been erased so far has left the files. Raises Refusal."""
    is_scrubbed = engine.store.scrubbed()
    while not (is_scrubbed() or should_stop()):
        if engine not in _steps:
            _steps[engine] = asyncio.create_task(_step(engine))
        # A caller that leaves must not free the lock while the store's thread is still at work.
        await asyncio.shield(_steps[engine])


async def _step(engine: "Engine") -> None:
    try:
        async with engine.lock:
            await engine.store.scrub()
        await asyncio.sleep(_PAUSE_SECONDS)
    except StoreError as error:
        raise refusal_for(error) from None
    finally:
        del _steps[engine]

"""Waits for work that must go on even if its caller leaves."""

import asyncio
import logging
from collections.abc import Awaitable
from typing import Any, TypeVar

from turnwire_actors import Refusal
from turnwire_services.errors import StoreError

log = logging.getLogger(__name__)

T = TypeVar("T")


async def shielded(work: Awaitable[T]) -> T:
    """As `asyncio.shield`, but a refusal that nobody is left to hear is not logged as an error."""
    future = asyncio.ensure_future(work)
    try:
        await asyncio.wait([future])
        return future.result()
    except asyncio.CancelledError:
        future.add_done_callback(_log_any_bug)
        raise
    finally:
        del future, work  # An error that they hold has this frame in its traceback.


def _log_any_bug(future: asyncio.Future[Any]) -> None:
    error = None if future.cancelled() else future.exception()
    if error and not isinstance(error, Refusal | StoreError):
        log.error("a call failed after its caller had left", exc_info=error)

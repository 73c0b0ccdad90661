"""Crossings between threads and an event loop."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


def call_from_thread(loop: asyncio.AbstractEventLoop, callback: Callable[[], object]) -> None:
    with suppress(RuntimeError):  # The loop has closed, and nobody is left to tell.
        loop.call_soon_threadsafe(callback)


async def run_on(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]) -> T:
    """Awaits work that belongs to an event loop, which may be another thread's."""
    if loop is asyncio.get_running_loop():
        return await work
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))


def settle_from_thread(future: asyncio.Future[T], produce: Callable[[], T]) -> None:
    """Calls `produce` here, and hands what it returns or raises to the future's loop."""

    def settle(setter: Callable[[Any], None], value: Any) -> None:
        call_from_thread(future.get_loop(), lambda: None if future.done() else setter(value))

    try:
        settle(future.set_result, produce())
    except StopIteration as error:  # A future refuses to carry one.
        settle(future.set_exception, RuntimeError(repr(error)))
    except BaseException as error:
        settle(future.set_exception, error)


async def call_handler(handler: Callable[..., Any], *args: Any) -> Any:
    """Awaits an async function, or runs a plain one in a thread of its own.

    A pool would make handlers queue behind those that wait, and would hold up the process's exit.
    """
    if inspect.iscoroutinefunction(handler):
        return await handler(*args)
    future = asyncio.get_running_loop().create_future()
    context = contextvars.copy_context()
    work = (future, lambda: context.run(handler, *args))
    threading.Thread(target=settle_from_thread, args=work, name="turnwire", daemon=True).start()
    try:
        result = await asyncio.shield(future)
    except asyncio.CancelledError:
        # A thread cannot be stopped, so the handler has not ended until it returns.
        await asyncio.gather(future, return_exceptions=True)
        raise
    return await result if inspect.isawaitable(result) else result

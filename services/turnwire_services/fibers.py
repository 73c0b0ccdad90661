"""Lets plain code stop in the middle, and go on later.

The actors read the store with ordinary calls, which cannot `await`. So the engine runs them in a
fiber: a function with a stack of its own, on the same thread. A store's reader calls `spend` for
the work that it does, and `wait` for a result that is on its way. Either may suspend the fiber,
and `Fiber.run` then returns to the engine, which serves other projects and calls it again later.
Outside a fiber, `spend` does nothing and `wait` blocks.
"""

import asyncio
import contextlib
import math
import threading
import time
import types
from collections.abc import Awaitable, Callable, Generator, Iterator
from concurrent.futures import Future
from functools import partial
from typing import Any, Generic, TypeVar

from greenlet import getcurrent, greenlet

T = TypeVar("T")

BYTES_PER_EFFORT = 4096
"""Reading or writing this much takes about as long as a unit of a project's effort."""
SLICE_EFFORT = 300
BLOCK_SECONDS = 0.003
"""Most results come sooner than this, and blocking for them is cheaper than suspending."""
RUN_SECONDS = 0.004
"""A fiber that has run for this long blocks no more, or many quick reads would add up."""
PRESSING_SECONDS = 0.012
"""A response blocks for this long in all, since once suspended it would sit out a whole batch."""
_SECONDS_PER_EFFORT = 0.000015
_IDLE_STACKS = 8


class Abandoned(BaseException):
    """Ends a fiber whose result nobody wants. No handler of errors may catch it."""


class _Thread(threading.local):
    def __init__(self) -> None:
        self.fiber: Fiber[Any] | None = None
        self.stacks: list[greenlet] = []
        """A new stack costs ten times as much as a used one."""


_thread = _Thread()


class Fiber(Generic[T]):
    def __init__(self, work: Callable[[], T]) -> None:
        self.result: T
        self.effort = 0
        """What it has spent in all."""
        self.awaits: Future[Any] | None = None
        """What it is suspended for, unless it has only used up its slice."""
        self.running_since = 0.0
        self.is_pressing = False
        """It serves a response, and has not been suspended yet."""
        self._work = work
        self._stack: greenlet | None = None
        self._slice_end = math.inf
        self._error: BaseException | None = None
        self._is_done = False

    def run(self, interruption: BaseException | None = None) -> bool:
        """Returns whether it has ended, and raises what it raised."""
        stack = self._stack = self._stack or (
            _thread.stacks.pop() if _thread.stacks else greenlet(_run_fibers)
        )
        stack.parent = caller = getcurrent()
        stack.gr_context = caller.gr_context  # It sees its caller's context variables.
        outer, _thread.fiber = _thread.fiber, self
        self._error, self.awaits, self.running_since = interruption, None, time.perf_counter()
        try:
            stack.switch()
        finally:
            _thread.fiber = outer
        if self._is_done and len(_thread.stacks) < _IDLE_STACKS:
            _thread.stacks.append(stack)
        if self._is_done:
            self._raise()
        return self._is_done

    def begin_slice(self) -> None:
        """Within `in_slices`: what it has spent so far does not count towards being suspended."""
        self._slice_end = self.effort + SLICE_EFFORT

    def abandon(self) -> None:
        """Unwinds it, if it is suspended."""
        while self._stack and not self._is_done:
            with contextlib.suppress(Abandoned, Exception):
                self.run(Abandoned())

    def _start(self) -> None:
        try:
            self._raise()
            self.result = self._work()
        except BaseException as error:
            self._error = error
        self._is_done = True
        del self._work  # It may refer to this fiber, and a cycle would wait for the collector.

    def _suspend(self) -> None:
        _switch_back()
        if self._slice_end != math.inf:
            self.begin_slice()
        self._raise()

    def _raise(self) -> None:
        if self._error:
            try:
                raise self._error
            finally:
                self._error = None


def _run_fibers() -> None:
    while _thread.fiber:
        _thread.fiber._start()
        _switch_back()


def _switch_back() -> None:
    parent = getcurrent().parent
    assert parent is not None
    parent.switch()


def current() -> Fiber[Any]:
    assert _thread.fiber, "this runs only in a fiber"
    return _thread.fiber


@contextlib.contextmanager
def in_slices() -> Iterator[None]:
    """Within this, the fiber is suspended each time that it has spent a slice of effort."""
    fiber = _thread.fiber
    if fiber is None or fiber._slice_end != math.inf:
        yield
        return
    fiber.begin_slice()
    try:
        yield
    finally:
        fiber._slice_end = math.inf


def spend(effort: int) -> None:
    if fiber := _thread.fiber:
        fiber.effort += effort
        if fiber.effort >= fiber._slice_end:
            fiber._suspend()


def wait(future: Future[T]) -> T:
    if fiber := _thread.fiber:
        ran = time.perf_counter() - fiber.running_since
        if ran < (PRESSING_SECONDS if fiber.is_pressing else RUN_SECONDS):
            try:
                future.exception(PRESSING_SECONDS - ran if fiber.is_pressing else BLOCK_SECONDS)
            except TimeoutError:
                blocked = PRESSING_SECONDS if fiber.is_pressing else BLOCK_SECONDS
                fiber.effort += round(blocked / _SECONDS_PER_EFFORT)
        while not future.done():
            fiber.awaits, fiber.is_pressing = future, False
            fiber._suspend()
    return future.result()


def when_done(future: Future[Any], call: Callable[[], None]) -> None:
    """Calls it on this event loop, whichever thread completes the future."""
    loop = asyncio.get_running_loop()

    def tell(_: object) -> None:
        with contextlib.suppress(RuntimeError):  # The server has stopped, and its loop is closed.
            loop.call_soon_threadsafe(call)

    future.add_done_callback(tell)


async def without_blocking(work: Awaitable[T]) -> T:
    """Runs a coroutine so that a slow read in it holds up only its task, and not the loop."""
    return await _drive(work.__await__())


async def run_aside(work: Callable[[], T]) -> T:
    """As `without_blocking`, for a plain function."""

    async def run() -> T:
        return work()

    return await without_blocking(run())


@types.coroutine
def _drive(coroutine: Generator[Any, Any, T]) -> Generator[Any, Any, T]:
    resume = partial(coroutine.send, None)
    while True:
        fiber = Fiber(resume)
        interruption: BaseException | None = None
        try:
            while not fiber.run(interruption):
                done, interruption = asyncio.Event(), None
                if fiber.awaits:
                    when_done(fiber.awaits, done.set)
                try:
                    yield from (done.wait() if fiber.awaits else asyncio.sleep(0)).__await__()
                except BaseException as error:
                    interruption = error
        except StopIteration as stop:
            result: T = stop.value
            return result
        finally:
            del resume, interruption  # An error that they hold has this frame in its traceback.
        try:
            resume = partial(coroutine.send, (yield fiber.result))
        except BaseException as error:
            resume = partial(coroutine.throw, error)

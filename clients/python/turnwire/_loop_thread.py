"""An event loop on a thread of its own, for callers that block."""

import asyncio
import concurrent.futures
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

from turnwire._errors import TurnwireError, closed
from turnwire._forks import ProcessOwner

T = TypeVar("T")


class LoopThread:
    """It starts on first use, so one that is made before a fork works in the child."""

    def __init__(self) -> None:
        self.stopped = False
        self.process = ProcessOwner()
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._stop = asyncio.Event()
        self._thread: threading.Thread | None = None

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        try:
            self.process.claim()  # First, since a fork may have copied the lock while it was held.
            with self._lock:
                if self.stopped:
                    raise closed()
                future = asyncio.run_coroutine_threadsafe(work, self._loop or self._start())
        except TurnwireError:
            work.close()
            raise
        try:
            return future.result()
        except concurrent.futures.CancelledError:
            raise closed() from None
        finally:
            future.cancel()  # After Ctrl-C the work must not go on unseen.

    def stop(self) -> None:
        if self.process.is_another:
            return
        with self._lock:
            if self._loop and not self.stopped:
                self._loop.call_soon_threadsafe(self._stop.set)
            self.stopped = True
        if self._thread:
            self._thread.join(timeout=5)  # A callback that is still running may be the caller.

    def _start(self) -> asyncio.AbstractEventLoop:
        loop = self._loop = asyncio.new_event_loop()

        def serve() -> None:
            with asyncio.Runner(loop_factory=lambda: loop) as runner:
                runner.run(self._stop.wait())

        self._thread = threading.Thread(target=serve, name="turnwire-loop", daemon=True)
        self._thread.start()
        return loop

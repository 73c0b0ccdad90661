"""An event loop on a thread of its own, for callers that block."""

import asyncio
import concurrent.futures
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

from turnwire._errors import closed

T = TypeVar("T")


class LoopThread:
    def __init__(self) -> None:
        self.stopped = False
        self._lock = threading.Lock()
        self._loop = asyncio.new_event_loop()
        self._stop = asyncio.Event()
        self._thread = threading.Thread(target=self._serve, name="turnwire-loop", daemon=True)
        self._thread.start()

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        with self._lock:
            if self.stopped:
                work.close()
                raise closed()
            future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        except concurrent.futures.CancelledError:
            raise closed() from None
        finally:
            future.cancel()  # After Ctrl-C the work must not go on unseen.

    def stop(self) -> None:
        with self._lock:
            if not self.stopped:
                self.stopped = True
                self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join(timeout=5)  # A callback that is still running may be the caller.

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._stop.wait())

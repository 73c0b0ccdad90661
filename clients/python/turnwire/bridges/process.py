"""A child process that speaks JSON lines and cannot outlive us."""

import asyncio
import json
import logging
import os
import signal
import sys
from asyncio.subprocess import PIPE
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from turnwire.cli.text import excerpt, prose, visible

T = TypeVar("T")
Frame = dict[str, Any]

_log = logging.getLogger(__name__)
FRAME_BYTES = 64 << 20
STRAY_SECONDS = 5.0
_LOGGED_STRAYS = 20
STDERR_BYTES = 1500
_KEEPER = str(Path(__file__).with_name("keeper.py"))
_SIGNALS = {128 + number: number.name for number in signal.Signals}


class ProcessLost(Exception):
    """The process could not start, has ended, or can no longer be understood."""


class Process:
    """Its first failure is kept, and raised by whatever waits on it through `guard`."""

    def __init__(self, name: str, child: asyncio.subprocess.Process, lifeline: int) -> None:
        assert child.stdin and child.stdout
        self.name = name
        self._child = child
        self._stdin, self._stdout = child.stdin, child.stdout
        self._lifeline = open(lifeline, "wb")  # noqa: SIM115 - closing it stops the process.
        self._reading = asyncio.Lock()
        self._stderr = b""
        self._has_spoken = False
        self._strays = 0
        self._last_stray = ""
        self._stray_timer: asyncio.TimerHandle | None = None
        self._ended_unasked = False
        self._at_exit: list[Callable[[], Awaitable[None]]] = []
        self._failure: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._ended = asyncio.create_task(self._watch())

    @classmethod
    async def start(
        cls,
        name: str,
        command: Sequence[str],
        *,
        grace_seconds: float,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        capture_stderr: bool = True,
    ) -> Self:
        theirs, ours = os.pipe()
        try:
            child = await asyncio.create_subprocess_exec(
                *(sys.executable, "-I", "-S", _KEEPER, str(theirs), str(grace_seconds), *command),
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE if capture_stderr else None,
                cwd=cwd,
                env=env,
                limit=FRAME_BYTES,
                pass_fds=[theirs],
                # Ctrl-C must reach us alone, so that turns end before their agents do.
                start_new_session=True,
            )
        except BaseException:
            os.close(ours)
            raise
        finally:
            os.close(theirs)
        return cls(name, child, ours)

    @property
    def failed(self) -> bool:
        return self._failure.done()

    async def send(self, message: Frame) -> None:
        # A broken pipe is only a symptom: `_watch` records the cause.
        with suppress(ConnectionError):
            self._stdin.write(json.dumps(message).encode() + b"\n")
            await self._stdin.drain()

    async def receive(self, marked: str = "") -> Frame | None:
        """Return the next frame that has the key `marked`, or None once the process has failed."""
        while not self.failed:
            try:
                async with self._reading:
                    line = await self._stdout.readline()
            except ValueError:
                self.fail(f"wrote a line of more than {FRAME_BYTES >> 20} MiB to standard output")
                break
            if not line:
                await asyncio.wait([self._ended], timeout=2)
                self.fail("closed its standard output")
            elif line.strip():
                with suppress(ValueError, RecursionError):
                    frame = json.loads(line)
                    if isinstance(frame, dict) and (not marked or marked in frame):
                        self._has_spoken = True
                        self._forget_stray()
                        return frame
                if line.endswith(b"\n"):  # Otherwise it was cut short, by an exit.
                    self._note_stray(line.decode(errors="replace").strip(), marked)
        return None

    def _note_stray(self, line: str, marked: str) -> None:
        """Banners and logs are harmless. A damaged frame is not: its content would be lost."""
        if marked and f'"{marked}"' in line:
            return self.reject(line)
        self._last_stray = visible(excerpt(line, 200))
        self._strays += 1
        if self._strays <= _LOGGED_STRAYS:
            _log.info("%s wrote to standard output: %s", self.name, self._last_stray)
        if self._has_spoken and not self._stray_timer:
            # If the protocol does not go on, the line may have been what we are waiting for.
            loop = asyncio.get_running_loop()
            self._stray_timer = loop.call_later(STRAY_SECONDS, self.reject, line)

    def _forget_stray(self) -> None:
        if self._stray_timer:
            self._stray_timer.cancel()
        self._stray_timer, self._last_stray = None, ""

    async def close(self) -> None:
        """Begin to stop: SIGTERM now, and SIGKILL after the grace time."""
        self._lifeline.close()

    def at_exit(self, clean_up: Callable[[], Awaitable[None]]) -> None:
        """Have `stop` release something that is of use only while the process runs."""
        self._at_exit.append(clean_up)

    def reject(self, output: str) -> None:
        shown = visible(excerpt(output.strip(), 200))
        self.fail(f"wrote something other than its protocol to standard output: {shown}")

    def fail(self, cause: str) -> None:
        if not self.failed:
            self._failure.set_result(cause)
        self._lifeline.close()

    async def guard(self, work: Awaitable[T]) -> T:
        """Await `work`, unless the process fails first."""
        task = asyncio.ensure_future(work)
        try:
            either: list[asyncio.Future[Any]] = [task, self._failure]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if task.done() and not (task.exception() and self.failed):
                return task.result()
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
        await self.stop()  # Its last words may still be in the pipe.
        raise ProcessLost(self.explain(self._failure.result()))

    async def within(self, seconds: float, work: Awaitable[T]) -> T:
        """Like `guard`, and the process fails if `work` takes longer than this."""
        cause = f"did not answer within start_seconds ({seconds:g})"
        timer = asyncio.get_running_loop().call_later(seconds, self.fail, cause)
        try:
            return await self.guard(work)
        finally:
            timer.cancel()

    async def stop(self) -> str:
        """End the process and its descendants. Return what went wrong with that, if anything."""
        await self.close()
        status = await asyncio.shield(self._ended)
        while self._at_exit:
            await self._at_exit.pop()()
        if self._ended_unasked or status in (0, 128 + signal.SIGTERM, -signal.SIGTERM):
            return ""
        if status == 128 + signal.SIGKILL:
            return f"{self.name} did not shut down when asked, and was killed"
        return self.explain(f"{_describe(status)} while shutting down")

    def explain(self, cause: str) -> str:
        stderr = prose(self._stderr.decode(errors="replace").strip())
        if self._last_stray and not self._has_spoken:
            cause += f", and wrote only this to standard output: {self._last_stray}"
        return f"{self.name} {cause}" + (f". Its stderr ends:\n{stderr}" if stderr else "")

    async def _watch(self) -> int:
        draining = asyncio.create_task(self._discard_output())
        while self._child.stderr and (chunk := await self._child.stderr.read(1 << 16)):
            self._stderr = (self._stderr + chunk)[-STDERR_BYTES:]
        status = await self._child.wait()
        self._ended_unasked = not self._lifeline.closed
        self.fail(_describe(status))
        self._stdin.close()
        draining.cancel()
        return status

    async def _discard_output(self) -> None:
        # asyncio reports no exit while a pipe is full and unread.
        await asyncio.shield(self._failure)
        async with self._reading:
            while await self._stdout.read(1 << 16):
                pass


def _describe(status: int) -> str:
    name = _SIGNALS.get(status if status >= 0 else 128 - status)
    return f"was killed by {name}" if name else f"exited with status {status}"

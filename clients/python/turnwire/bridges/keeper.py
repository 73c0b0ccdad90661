"""Runs one command, and ends it and all that it started once a pipe from its parent closes.

    python keeper.py LIFELINE_FD GRACE_SECONDS COMMAND...

The kernel closes the pipe however the parent dies, so this covers SIGKILL too. There is one keeper
for each agent, so it imports only the standard library. It exits with the command's status, or with
128 plus the signal that ended it.
"""

import ctypes
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_SET_PARENT_DEATH_SIGNAL = 1
_SET_CHILD_SUBREAPER = 36


def keep(lifeline: int, grace_seconds: float, command: list[str]) -> int:
    # Agents detach their shell commands from their process group. These become our children.
    _prctl(_SET_CHILD_SUBREAPER, 1)
    try:
        child = subprocess.Popen(
            command,
            process_group=0,
            preexec_fn=lambda: _prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL),
        )
    except OSError as error:
        print(f"cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        return 127
    # The parent must see these close when the command closes them.
    os.close(0)
    os.close(1)

    def send(number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, number)

    def terminate(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        send(signal.SIGTERM)
        signal.setitimer(signal.ITIMER_REAL, grace_seconds)

    def watch_lifeline() -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGALRM})
        os.read(lifeline, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGALRM, lambda *_: send(signal.SIGKILL))
    signal.signal(signal.SIGTERM, terminate)
    threading.Thread(target=watch_lifeline, daemon=True).start()

    while (ended := os.wait())[0] != child.pid:
        pass
    send(signal.SIGKILL)
    with suppress(PermissionError):
        while adopted := list(_children()):
            for pid in adopted:
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
    status = os.waitstatus_to_exitcode(ended[1])
    return status if status >= 0 else 128 - status


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def _children() -> Iterator[int]:
    for stat in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            parent = (stat / "stat").read_bytes().rpartition(b")")[2].split()[1]
            if int(parent) == os.getpid():
                yield int(stat.name)


if __name__ == "__main__":
    sys.exit(keep(int(sys.argv[1]), float(sys.argv[2]), sys.argv[3:]))

"""Keeps a forked child away from its parent's connections.

A child inherits its parent's objects, but none of the threads that serve them. A call on such an
object would wait for ever, so each belongs to the process that first uses it.
"""

import os

from turnwire._errors import TurnwireError

# Every call checks this, which is cheaper than asking the system each time.
_pid = os.getpid()


def _note_fork() -> None:
    global _pid
    _pid = os.getpid()


os.register_at_fork(after_in_child=_note_fork)


class ProcessOwner:
    """The process that an object belongs to. There is none until the first `claim`."""

    def __init__(self) -> None:
        self._pid: int | None = None

    @property
    def is_another(self) -> bool:
        return self._pid not in (None, _pid)

    def claim(self) -> None:
        """Makes the object this process's, or raises `FORKED` if it is another's."""
        if self._pid is None:
            self._pid = _pid
        elif self._pid != _pid:
            raise TurnwireError(
                "FORKED",
                f"this was in use in process {self._pid} before a fork, and a connection cannot be "
                "shared: make a new client in the child, or do not use it until after the fork",
            )

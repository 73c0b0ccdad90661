"""How a command lets the actors answer before it goes on.

A handler only queues its signals. A command that needs their effect, say to render a receipt, is
written as a generator: at `yield SIGNALS`, the project handles every queued signal and then
resumes it. Its `return` gives the response.

A command with more to do than fits in one batch says `yield MORE`. What it has changed is then
committed, other commands run, and a later batch resumes it. Sessions and messages may leave memory
meanwhile, so it keeps only their names and numbers across that point.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeAlias, TypeVar

from turnwire_actors.kernel.reader import StoreReader

T = TypeVar("T")


class Pause(Enum):
    SIGNALS = auto()
    MORE = auto()


SLICE_ITEMS = 32
"""How many messages or sessions the handlers of one command may change in one batch."""
SLICE_EFFORT = 300
"""How much a command may do before it says MORE: about 5 ms."""

SIGNALS, MORE = Pause.SIGNALS, Pause.MORE

Steps: TypeAlias = Generator[Pause, None, T]


@dataclass(frozen=True, slots=True)
class Rest:
    """What is left of a command that said `yield MORE`. Apply it as a command to go on."""

    steps: Steps[Any]

    def __call__(self, context: object) -> Steps[Any]:
        return self.steps


@dataclass(frozen=True, slots=True)
class OnSnapshot:
    """What a query returns if it is too long for one batch, and yet must see one moment.

    The server takes a snapshot of the store before its next commit. It then calls `run` with a
    function that gives any project's reader of that snapshot. `run` touches no live project, so it
    may be suspended at any read while batches go on. It returns the response.
    """

    run: Callable[[Callable[[str], StoreReader[Any]]], Any]

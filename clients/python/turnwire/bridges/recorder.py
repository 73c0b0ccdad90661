"""Writes an agent's output to the transcript in order, without making its protocol wait."""

import asyncio
import logging
from collections import deque
from dataclasses import dataclass, fields, is_dataclass, replace
from enum import Enum
from typing import Any

from turnwire import Artifact, ToolCall, Turn, TurnwireError
from turnwire._pieces import Recordable

_log = logging.getLogger(__name__)
_TEXT_CHARACTERS = 16_000
# What comes between turns is kept for the next one, up to this many pieces.
_HELD_PIECES = 1000


@dataclass(frozen=True, slots=True)
class Speech:
    text: str
    is_thought: bool = False


class Recorder:
    def __init__(self) -> None:
        self._turn: Turn | None = None
        self._pieces: deque[Speech | Recordable] = deque()
        self._writing: asyncio.Task[None] | None = None

    @property
    def has_turn(self) -> bool:
        return self._turn is not None

    def write_to(self, turn: Turn | None) -> None:
        self._turn = turn
        self._start()

    def add(self, piece: Speech | Recordable) -> None:
        last = self._pieces[-1] if self._pieces else None
        if (
            isinstance(piece, Speech)
            and isinstance(last, Speech)
            and last.is_thought == piece.is_thought
            and len(last.text) < _TEXT_CHARACTERS
        ):
            self._pieces[-1] = replace(last, text=last.text + piece.text)
        elif self._turn or len(self._pieces) < _HELD_PIECES:
            self._pieces.append(piece)
        self._start()

    async def flush(self) -> None:
        if self._writing:
            await asyncio.shield(self._writing)

    def _start(self) -> None:
        if self._turn and self._pieces and (self._writing is None or self._writing.done()):
            self._writing = asyncio.create_task(self._write_all())

    async def _write_all(self) -> None:
        while (turn := self._turn) and self._pieces:
            piece = self._pieces.popleft()
            try:
                await _write(turn, _mended(piece))
            except (TurnwireError, RecursionError) as error:
                if getattr(error, "reason", "") == "STALE_TURN":
                    continue
                _log.warning("%s: a piece of its transcript was refused: %s", turn.session, error)
                if isinstance(piece, Artifact) and piece.body is not None:
                    about = f"Its content is not kept: {error}"
                    self._pieces.appendleft(replace(piece, body=None, description=about))
                elif isinstance(piece, ToolCall) and piece.input is not None:
                    self._pieces.appendleft(replace(piece, input=None))


async def _write(turn: Turn, piece: Speech | Recordable) -> None:
    if not isinstance(piece, Speech):
        return await turn.record(piece)
    for start in range(0, len(piece.text), _TEXT_CHARACTERS):
        part = piece.text[start : start + _TEXT_CHARACTERS]
        await (turn.think(part) if piece.is_thought else turn.say(part))


def well_formed(text: str) -> str:
    """JSON can carry half of a surrogate pair, and protobuf cannot."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _mended(value: Any) -> Any:
    if isinstance(value, str) and not isinstance(value, Enum):
        return well_formed(value)
    if isinstance(value, list):
        return list(map(_mended, value))
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{f.name: _mended(getattr(value, f.name)) for f in fields(value)})
    return value

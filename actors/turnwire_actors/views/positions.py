"""Positions, as readers see them. Readers keep them, so their form must never change."""

import re
import zlib
from functools import lru_cache

from turnwire_actors.kernel.refusal import invalid, quoted

POSITION_DIGITS = 16
"""An entry's position ends with its number, in this many hexadecimal digits."""
_POSITION = re.compile(r"([0-9a-f]{8})-(?:([0-7][0-9a-f]{15})|m([1-9][0-9]{0,12}))")
_HIGHEST = 1 << 62
"""Leaves room for arithmetic within a database's signed 64 bits."""


@lru_cache(maxsize=1024)
def _tag(project: str) -> str:
    """A project's name may be too long for a position."""
    return f"{zlib.crc32(project.encode()):08x}"


def position_text(project: str, position: int) -> str:
    return f"{_tag(project)}-{position:016x}"


def message_position(project: str, number: int) -> str:
    """For a request or reply that is in no transcript. It counts as before every entry."""
    return f"{_tag(project)}-m{number}"


def parse_position(project: str, text: str, field: str) -> tuple[int, int]:
    """The entry's position, or else the message's number. The other is 0, as both are for ""."""
    if not text:
        return 0, 0
    match = _POSITION.fullmatch(text)
    if not match:
        raise invalid(field, f"{quoted(text)} is not the position of an entry")
    if match[1] != _tag(project):
        raise invalid(field, f"{quoted(text)} is a position in another project than {project}")
    return min(int(match[2] or "0", 16), _HIGHEST), int(match[3] or 0)


def position_of(entry_position: str) -> int:
    """Reads back what `position_text` has just written."""
    return int(entry_position[9:], 16)

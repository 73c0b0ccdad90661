"""Builds a request from a caller's arguments, and names any that the wire cannot carry."""

import re
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from turnwire._errors import invalid

P = ParamSpec("P")
R = TypeVar("R")

# People read these fields and nothing is looked up by them, so a broken character does no harm.
_PROSE = frozenset(
    {
        "description",
        "error",
        "note",
        "output",
        "patch",
        "prompt",
        "reason",
        "text",
        "thought",
        "title",
    }
)
_SURROGATE = re.compile("[\ud800-\udfff]")


def build(kind: Callable[P, R], /, *args: P.args, **fields: P.kwargs) -> R:
    """`kind(**fields)`, with `INVALID_ARGUMENT` for a lone surrogate or a number out of range."""
    try:
        return kind(*args, **fields)
    except (ValueError, OverflowError):
        for name, value in fields.items():
            if name in _PROSE and isinstance(value, str):
                fields[name] = well_formed(value)
            else:
                _check_field(kind, name, value)
        return kind(*args, **fields)


def _check_field(kind: Callable[..., object], name: str, value: Any) -> None:
    try:
        kind(**{name: value})
    except (ValueError, OverflowError):
        problem = "is out of range" if isinstance(value, int) else "is not valid Unicode"
        raise invalid(name, f"{name} {problem}") from None


def well_formed(text: str) -> str:
    """The text with the replacement character in place of each lone surrogate."""
    return _SURROGATE.sub("\ufffd", text)

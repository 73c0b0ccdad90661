"""Addresses (`project/name@link`) and ids (`project:m12`)."""

import re
from functools import lru_cache
from typing import NamedTuple

from turnwire_actors.kernel.refusal import invalid, quoted

DEFAULT_PROJECT = "default"
SYSTEM = "@turnwire"

MESSAGE, TURN, WORK = "m", "t", "w"

_NAME = r"[A-Za-z0-9][A-Za-z0-9._-]*"
_NAME_RULE = "letters, digits, '.', '_' and '-', beginning with a letter or digit"
_ADDRESS = re.compile(rf"(?:({_NAME})/)?({_NAME})(?:@({_NAME}))?")
_ID = re.compile(rf"({_NAME}):([a-z])([1-9][0-9]{{0,12}})")
# Bounds what the caches hold. The limit `name_chars` applies when a name is created.
_MAX_CHARS = 2048


class Address(NamedTuple):
    full: str
    project: str
    name: str
    link: str
    place: str
    """Where it lives: `project`, or `project@link`."""


@lru_cache(maxsize=16_384)
def resolve(text: str, project: str, field: str = "session") -> Address:
    """Reads an address. One that names no project is in `project`."""
    match = len(text) <= _MAX_CHARS and _ADDRESS.fullmatch(text)
    if not match:
        if text.startswith("@"):
            raise invalid(field, f"{quoted(text)} is a token's name, and has no mailbox")
        rule = f"write name or project/name, each of {_NAME_RULE}"
        raise invalid(field, f"{quoted(text)} is not an address: {rule}")
    project, name, link = match[1] or project, match[2], match[3] or ""
    suffix = f"@{link}" if link else ""
    return Address(f"{project}/{name}{suffix}", project, name, link, project + suffix)


def check_name(text: str, field: str) -> str:
    if len(text) > _MAX_CHARS or not re.fullmatch(_NAME, text):
        raise invalid(field, f"{quoted(text)} is not a name: use {_NAME_RULE}")
    return text


def is_session(sender: str) -> bool:
    return sender[0] != "@"


def parse_id(text: str) -> tuple[str, str, int]:
    """The project, type and number of an id. Text that is no id gives ("", "", 0)."""
    match = len(text) <= _MAX_CHARS and _ID.fullmatch(text)
    return (match[1], match[2], int(match[3])) if match else ("", "", 0)

"""Reads turnwire.toml as tables, for the commands that each check their own part of it."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

MOST_CHARACTERS = 1 << 20


def read_tables(path: Path) -> dict[str, Any]:
    """Raises ValueError, with the file's name and the cause."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MOST_CHARACTERS + 1)
    except FileNotFoundError:
        raise ValueError(f"{path} does not exist: `turnwire init` writes one") from None
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    if len(text) > MOST_CHARACTERS:
        raise ValueError(f"{path} has more than {MOST_CHARACTERS:,} characters")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not valid TOML: {error}{_pasted(text, error)}") from None


def _pasted(text: str, error: Exception) -> str:
    """Names what came with text from a web page or a word processor, which is hard to see."""
    if not (place := re.search(r"at line (\d+), column (\d+)", str(error))):
        return ""
    rest = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :]
    if rest.startswith("```"):
        return ": remove the Markdown fence"
    if not rest[:1].isascii():
        return f": retype the {unicodedata.name(rest[0], 'character').lower()} there in ASCII"
    return ""

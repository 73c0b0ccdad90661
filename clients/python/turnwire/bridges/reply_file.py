"""Carries the `reply` tool's text from `turnwire mcp` to the host.

The tool cannot end the turn itself: the agent runs on after the call, and would then have no turn.
"""

from pathlib import Path

VARIABLE = "TURNWIRE_REPLY_FILE"


def set_reply(path: Path, text: str) -> None:
    """Raise FileExistsError if the turn has its reply already."""
    with path.open("xb") as file:
        file.write(text.encode())


def take_reply(path: Path) -> str | None:
    try:
        text = path.read_bytes().decode(errors="replace")
    except FileNotFoundError:
        return None
    path.unlink()
    return text

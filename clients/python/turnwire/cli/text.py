"""Makes other people's text safe to show in a terminal."""

# Ordinary writing needs these, and none of them moves the cursor back or reorders a line.
_PROSE = "\n\t\u00a0\u3000\u200c\u200d"
_GUTTER = "  | "


def visible(text: str, keep: str = "") -> str:
    """Spell out every character that a terminal would obey or hide, line breaks included."""
    if text.isprintable():
        return text
    return "".join(
        character
        if character.isprintable() or character in keep
        else character.encode("unicode_escape").decode()
        for character in text
    )


def prose(text: str) -> str:
    """Like `visible`, for text that is printed by itself and keeps its layout."""
    return visible(text, keep=_PROSE)


def quoted(text: str) -> list[str]:
    """Put every line behind a gutter, so that none can pass for our own."""
    return [_GUTTER + visible(line) for line in text.split("\n")]


def excerpt(text: str, length: int = 60) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."

"""How much of a listing to ask for next."""

from turnwire._errors import invalid

_PAGE_SIZE = 1000


def next_page_size(limit: int | None, taken: int) -> int:
    """0 once the limit is reached."""
    if limit is None:
        return _PAGE_SIZE
    if limit < 0:
        raise invalid("limit", "limit must be at least 0")
    return max(0, min(_PAGE_SIZE, limit - taken))

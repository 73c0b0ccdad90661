"""Splits what the mail tools return into pages that no agent cuts short."""

from collections import deque
from collections.abc import Awaitable, Callable

from turnwire.bridges.prompts import mail_list

# Pi cuts the middle out of a result over 20 KB.
PAGE_BYTES = 16_000
INBOX_MESSAGES = 20
_GOES_ON = "\n\nThat is not all of it: call inbox now, for the rest."
_PREAMBLE = mail_list([])


class Pages:
    def __init__(self) -> None:
        self._unshown: deque[str] = deque()

    def first_of(self, text: str) -> str:
        """The first page. `inbox` gives the others, before any new mail."""
        first, *rest = _split(text)
        self._unshown.extendleft(reversed(rest))
        return first + _GOES_ON * bool(rest)

    async def inbox(self, take: Callable[[], Awaitable[str | None]]) -> str | None:
        """`take` gives one message, which then counts as read. So it stops at half a page."""
        if self._unshown:
            page = self._unshown.popleft()
            more = _GOES_ON if self._unshown else "\n\nThere may be more: call inbox again."
            return f"It goes on. {_PREAMBLE}\n\n{page}{more}"
        taken: list[str] = []
        while len(taken) < INBOX_MESSAGES and sum(map(_size, taken)) < PAGE_BYTES // 2:
            try:
                message = await take()
            except Exception:
                if not taken:
                    raise
                break  # What was taken must be shown. The next call reports the error.
            if message is None:
                return self.first_of("\n\n".join([_PREAMBLE, *taken])) if taken else None
            taken.append(message)
        page = self.first_of("\n\n".join([_PREAMBLE, *taken]))
        return page if self._unshown else f"{page}\n\nThere may be more: call inbox again."


def _split(text: str) -> list[str]:
    pages, rest = [], text.encode()
    while len(rest) > PAGE_BYTES:
        if (end := rest.rfind(b"\n", PAGE_BYTES // 2, PAGE_BYTES)) > 0:
            page, rest = rest[:end], rest[end + 1 :]
        else:
            page = rest[:PAGE_BYTES].decode(errors="ignore").encode()
            # Only quoted text has such long lines, and its remainder is still quoted.
            rest = b"> " + rest[len(page) :].removeprefix(b"\n> ")
        pages.append(page.decode())
    return [*pages, rest.decode()]


def _size(text: str) -> int:
    return len(text.encode())

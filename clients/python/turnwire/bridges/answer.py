"""Gathers what an agent says in a turn into the reply to its request."""

import re

# One short sentence that only announces the next tool call. The transcript still has it.
_ANNOUNCEMENT = re.compile(
    r"(?:(?:now|next|first),? )?(?:I will|I'll|let me) (?!not |never |know )"
    r"(?:[^\n.,;:!?]|\.(?=\w)){1,80}[.:]?",
    re.IGNORECASE,
)


class Answer:
    """Everything that the agent said, since its findings may come before its last tool call."""

    def __init__(self) -> None:
        self._passages: list[list[str]] = [[]]
        # Whether the agent has neither spoken nor acted since a call of its was denied.
        self.ends_in_denial = False

    def clear(self) -> None:
        self._passages, self.ends_in_denial = [[]], False

    def add(self, text: str) -> None:
        self._passages[-1].append(text)
        if text.strip():
            self.ends_in_denial = False

    def end_passage(self) -> None:
        if self._passages[-1]:
            self._passages.append([])

    def drop_passage(self) -> None:
        """Forget the passage under way, which its model call has left unfinished."""
        self._passages[-1] = []

    @property
    def text(self) -> str:
        passages = [text for chunks in self._passages if (text := "".join(chunks).strip())]
        earlier = [text for text in passages[:-1] if not _ANNOUNCEMENT.fullmatch(text)]
        return "\n\n".join(earlier + passages[-1:])

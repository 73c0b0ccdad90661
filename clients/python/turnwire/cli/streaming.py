"""What `ask` shows of a request's entries while it waits."""

from turnwire import Entry, EntryKind, TurnState
from turnwire.cli.output import remark
from turnwire.cli.screen import Screen
from turnwire.cli.text import excerpt, prose, visible

_LONGEST_LINE = 2000


class Streamer:
    """Streams the session's own text as it comes, and its descendants' by lines that name them."""

    def __init__(self, session: str, screen: Screen) -> None:
        self._session = session
        self._screen = screen
        self._unfinished: dict[str, str] = {}

    async def show(self, entry: Entry) -> None:
        if entry.kind is EntryKind.TEXT and entry.session == self._session:
            await self._screen.stream(entry.text)
        elif entry.kind is EntryKind.TEXT:
            *lines, rest = (self._unfinished.pop(entry.session, "") + entry.text).split("\n")
            if len(rest) >= _LONGEST_LINE:
                lines.append(rest)
            elif rest:
                self._unfinished[entry.session] = rest
            await self._print(entry.session, lines)
        elif entry.kind is not EntryKind.THOUGHT:
            await self._finish_line(entry.session)
            if line := _tool_line(entry):
                whose = "" if entry.session == self._session else f"[{entry.session}] "
                async with self._screen.taken():
                    remark(visible(f"{whose}[{excerpt(line, 200)}]"))
            elif entry.turn and entry.turn.state is TurnState.LOST:
                how = "was handed back" if entry.turn.handed_back else "was lost"
                how = "asked for a retry" if entry.turn.retried else how
                async with self._screen.taken():
                    remark(visible(f"a turn of {entry.session} {how}: {entry.text}"))

    async def finish(self) -> None:
        for session in list(self._unfinished):
            await self._finish_line(session)

    async def _finish_line(self, session: str) -> None:
        if rest := self._unfinished.pop(session, ""):
            await self._print(session, [rest])

    async def _print(self, session: str, lines: list[str]) -> None:
        if lines:
            async with self._screen.taken():
                for line in lines:
                    remark(f"[{visible(session)}] {prose(line)}")


def _tool_line(entry: Entry) -> str:
    """A call is named as it begins, so one that is denied or fails must be seen to."""
    if call := entry.tool_call:
        return call.title or call.name
    if (result := entry.tool_result) and result.failed:
        return f"failed: {result.output.strip()}".removesuffix(": ")
    return ""

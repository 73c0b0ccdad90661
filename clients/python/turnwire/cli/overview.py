"""One sample of a server, drawn as a session tree above its open confirmations."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime

from rich.console import Console, ConsoleOptions
from rich.text import Text

from turnwire import Confirmation, Listing, Session, SessionStatus
from turnwire.cli.confirmations import describe
from turnwire.cli.output import counted, oldest, table
from turnwire.cli.text import excerpt, visible

_COLOURS = {
    SessionStatus.STARTING: "cyan",
    SessionStatus.RUNNING: "green",
    SessionStatus.WAITING: "yellow",
    SessionStatus.HELD: "magenta",
    SessionStatus.STOPPED: "red",
}


class Overview:
    def __init__(
        self, address: str, sessions: Listing[Session], confirmations: Listing[Confirmation]
    ) -> None:
        self.sessions = [each for each in sessions if each.status is not SessionStatus.ARCHIVED]
        self.confirmations = confirmations
        self.gaps = list(dict.fromkeys(sessions.errors + confirmations.errors))
        if sessions.next_page_token:
            self.gaps.append(f"only the first {len(sessions)} sessions are shown; use --project")
        self.stale = False
        self._address = address
        self._sampled_at = datetime.now()

    def lines(self) -> list[Text]:
        questions = [line for each in self.confirmations for line in _question(each)]
        return [*self._heading(), *self._tree(), *questions]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        """Fit the screen by leaving out whole rows and whole confirmations, never part of one."""

        def wrapped(lines: list[Text]) -> list[Text]:
            return [part for line in lines for part in line.wrap(console, options.max_width)]

        heading = wrapped(self._heading())
        rows = [wrapped([row]) for row in self._tree()]
        room = options.size.height - len(heading)
        questions = _fitted(
            [wrapped(_question(each)) for each in self.confirmations],
            max(room // 2, room - sum(map(len, rows))),
            "confirmation",
            "turnwire pending",
        )
        tree = _fitted(rows, room - len(questions), "session", "turnwire top --once")
        yield from heading + tree + questions

    def _heading(self) -> list[Text]:
        title = Text.assemble(
            ("turnwire", "bold"), visible(f"  {self._address}  {self._sampled_at:%H:%M:%S}")
        )
        if self.stale:
            title.append("  the server is not answering; this is the last sample", "bold red")
        statuses = Counter(session.status for session in self.sessions)
        totals = Text(counted(len(self.sessions), "session"))
        for status, colour in _COLOURS.items():
            if statuses[status]:
                totals.append(", ").append(f"{statuses[status]} {status}", colour)
        totals.append(f"; {sum(session.queued for session in self.sessions)} queued")
        totals.append(f"; {counted(len(self.confirmations), 'open confirmation')}")
        gaps = [Text(visible(f"incomplete: {gap}"), "red") for gap in self.gaps]
        return [title, totals, *gaps, Text()]

    def _tree(self) -> list[Text]:
        branches = list(_branches(self.sessions))
        heading, *lines = table(
            ["session", "agent", "status", "turns", "queued", "oldest", "unread", "note"],
            (_row(label, session) for label, session in branches),
            empty="no sessions",
        )
        rows = [Text(heading, "bold")]
        for line, (_, session) in zip(lines, branches, strict=True):
            rows.append(Text(line, _COLOURS.get(session.status, "")))
        return rows


def _row(label: str, session: Session) -> list[object]:
    note = " "
    if session.first_error:
        note = excerpt(session.first_error, 40)
    elif session.open_confirmations:
        note = "needs approval"
    elif session.waiting_on:
        note = f"awaits {counted(len(session.waiting_on), 'result')}"
    age = oldest(session.queued, session.oldest_age)
    counts = [session.turns_started, session.queued, age, session.unread]
    return [label, session.agent, session.status, *counts, note]


def _branches(sessions: list[Session]) -> Iterator[tuple[str, Session]]:
    """Each session below its parent. One whose parent is not listed is a root."""
    names = {session.name for session in sessions}
    children: defaultdict[str | None, list[Session]] = defaultdict(list)
    for session in sessions:
        children[session.parent if session.parent in names else None].append(session)

    def below(parent: Session, indent: str) -> Iterator[tuple[str, Session]]:
        for child in (siblings := children[parent.name]):
            twig, stem = ("└─ ", "   ") if child is siblings[-1] else ("├─ ", "│  ")
            yield indent + twig + child.name, child
            yield from below(child, indent + stem)

    for root in children[None]:
        yield root.name, root
        yield from below(root, "")


def _question(confirmation: Confirmation) -> list[Text]:
    first, *rest = describe(confirmation)
    return [Text(), Text(first, "bold yellow"), *map(Text, rest)]


def _fitted(blocks: list[list[Text]], height: int, noun: str, command: str) -> list[Text]:
    if sum(map(len, blocks)) <= height:
        return [line for block in blocks for line in block]
    lines: list[Text] = []
    shown = 0
    while shown < len(blocks) and len(lines) + len(blocks[shown]) < height:
        lines += blocks[shown]
        shown += 1
    return [*lines, Text(f"{counted(len(blocks) - shown, f'more {noun}')}: {command}", "dim")]

"""One sample of a server, drawn as a session tree above its open confirmations and questions."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime

from rich.console import Console, ConsoleOptions
from rich.text import Text

from turnwire import Confirmation, Listing, Question, Session, SessionStatus
from turnwire.cli import questions
from turnwire.cli.assignments import Assignment
from turnwire.cli.confirmations import describe
from turnwire.cli.output import counted, oldest, table
from turnwire.cli.text import excerpt, visible

_COLUMNS = ["session", "agent", "status", "turns", "queued", "oldest", "unread", "note"]
_COLUMNS += ["working on"]
_COLOURS = {
    SessionStatus.STARTING: "cyan",
    SessionStatus.RUNNING: "green",
    SessionStatus.WAITING: "yellow",
    SessionStatus.HELD: "magenta",
    SessionStatus.STOPPED: "red",
}


class Overview:
    def __init__(
        self,
        address: str,
        sessions: Listing[Session],
        confirmations: Listing[Confirmation],
        asked: Listing[Question] | None = None,
        working_on: Mapping[str, Assignment] | None = None,
    ) -> None:
        self.sessions = [each for each in sessions if each.status is not SessionStatus.ARCHIVED]
        self.confirmations = confirmations
        self.questions = Listing[Question]() if asked is None else asked
        self.working_on = working_on or {}
        errors = sessions.errors + confirmations.errors + self.questions.errors
        self.gaps = list(dict.fromkeys(errors))
        if sessions.next_page_token:
            self.gaps.append(f"only the first {len(sessions)} sessions are shown; use --project")
        self.stale = False
        self._address = address
        self._sampled_at = datetime.now()

    def lines(self) -> list[Text]:
        calls = [line for block in self._open_calls() for line in block]
        return [*self._heading(), *self._tree(self.working_on), *calls]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        """Fit the screen by leaving out whole rows and whole confirmations, never part of one."""

        def wrapped(lines: list[Text]) -> list[Text]:
            return [part for line in lines for part in line.wrap(console, options.max_width)]

        heading = wrapped(self._heading())
        # Beside "needs approval", the start of a request could be taken for the action.
        asking = {confirmation.session for confirmation in self.confirmations}
        working_on = {name: work for name, work in self.working_on.items() if name not in asking}
        rows = [[row] for row in self._tree(working_on)]
        if any(row.cell_len > options.max_width for (row,) in rows):
            rows = [wrapped([row]) for row in self._tree({})]
            for block, (_, session) in zip(rows[1:], _branches(self.sessions), strict=True):
                if work := working_on.get(session.name):
                    block.append(Text(visible(f"      working on: {work.text}"), "dim"))
                    block[-1].truncate(options.max_width, overflow="ellipsis")
        room = options.size.height - len(heading)
        calls = _fitted(
            [wrapped(block) for block in self._open_calls()],
            max(room // 2, room - sum(map(len, rows))),
            "open call" if self.questions else "confirmation",
            "turnwire pending",
        )
        tree = _fitted(rows, room - len(calls), "session", "turnwire top --once")
        yield from heading + tree + calls

    def _open_calls(self) -> list[list[Text]]:
        described = [*map(describe, self.confirmations), *map(questions.describe, self.questions)]
        return [
            [Text(), Text(first, "bold yellow"), *map(Text, rest)] for first, *rest in described
        ]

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
        if self.questions:
            totals.append(f"; {counted(len(self.questions), 'open question')}")
        gaps = [Text(visible(f"incomplete: {gap}"), "red") for gap in self.gaps]
        return [title, totals, *gaps, Text()]

    def _tree(self, working_on: Mapping[str, Assignment]) -> list[Text]:
        branches = list(_branches(self.sessions))
        width = len(_COLUMNS) - (not working_on)
        heading, *lines = table(
            _COLUMNS[:width],
            (_row(label, each, working_on.get(each.name))[:width] for label, each in branches),
            empty="no sessions",
        )
        rows = [Text(heading, "bold")]
        for line, (_, session) in zip(lines, branches, strict=True):
            rows.append(Text(line, _COLOURS.get(session.status, "")))
        return rows


def _row(label: str, session: Session, work: Assignment | None) -> list[object]:
    note = " "
    if session.first_error:
        note = excerpt(session.first_error, 40)
    elif session.open_confirmations:
        note = "needs approval"
    elif session.open_questions:
        note = "has a question"
    elif session.waiting_on:
        note = f"awaits {counted(len(session.waiting_on), 'result')}"
    age = oldest(session.queued, session.oldest_age)
    counts = [session.turns_started, session.queued, age, session.unread]
    return [
        label,
        session.agent,
        session.status,
        *counts,
        note,
        excerpt(work.text) if work else " ",
    ]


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


def _fitted(blocks: list[list[Text]], height: int, noun: str, command: str) -> list[Text]:
    if sum(map(len, blocks)) <= height:
        return [line for block in blocks for line in block]
    lines: list[Text] = []
    shown = 0
    while shown < len(blocks) and len(lines) + len(blocks[shown]) < height:
        lines += blocks[shown]
        shown += 1
    return [*lines, Text(f"{counted(len(blocks) - shown, f'more {noun}')}: {command}", "dim")]

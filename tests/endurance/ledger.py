"""What clients saw during a run, and every way in which that can break a promise."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple


class Mark(NamedTuple):
    """Mail that a turn sent, and so proof that the server took it for its session's owner."""

    session: str
    sequence: int
    turn: str
    run: str
    """New each time that a handler is called."""
    approval: str
    """The confirmation that it acted on, if any."""


class Result(NamedTuple):
    reply_id: str
    outcome: str
    session: str = ""
    turn: str = ""
    count: int = 0
    """How many requests its session has completed, by the session's saved state."""


class Line(NamedTuple):
    """An entry of a transcript."""

    position: str
    kind: str
    request: str
    turn: str
    text: str

    @classmethod
    def of(cls, entry):
        return cls(entry.position, entry.kind, entry.message_id, entry.turn_id, entry.text)


SAID = ["one", "two", "three"]
"""What a turn says, if it runs to its end."""


@dataclass
class Ledger:
    accepted: dict = field(default_factory=dict)
    """By text, which is unique: the id in a tell's receipt."""
    received: dict = field(default_factory=lambda: defaultdict(set))
    """By text: the ids under which a tell or a keyed sub-request arrived."""
    acknowledged: dict = field(default_factory=dict)
    """By id: when its acknowledgement returned."""
    delivered: dict = field(default_factory=dict)
    """By id: when the server last handed it over."""
    results: dict = field(default_factory=dict)
    """By accepted request: its result, or None."""
    marks: dict = field(default_factory=dict)
    answers: dict = field(default_factory=dict)
    """By confirmation: whether the approver chose to approve."""
    stored_replies: dict = field(default_factory=dict)
    """By request: its reply's id, as the server has it after the run."""
    turns: dict = field(default_factory=dict)
    """By id: the server's record of each turn that left a mark."""
    followed: dict = field(default_factory=lambda: defaultdict(list))
    """By session: the lines that one reader was given, through every fault."""
    transcripts: dict = field(default_factory=dict)
    """By session: its lines, as the server has them after the run."""

    @property
    def completed(self):
        return [result for result in self.results.values() if result and result.outcome == "ok"]

    def violations(self, minimum):
        """`minimum` is of tells and of requests alike: a run that did nothing proves nothing."""
        found = [*self._lost(), *self._doubled(), *self._shared(), *self._unapproved()]
        found += self._misreported()
        for sort, done in (("tells", self.accepted), ("requests", self.completed)):
            if len(done) < minimum:
                found.append(f"too little: {len(done)} {sort} succeeded, of {minimum} needed")
        return found

    def _lost(self):
        for text, id in self.accepted.items():
            if id not in self.received.get(text, ()):
                yield f"lost: {id} was accepted, and never arrived"
        for id, result in self.results.items():
            if result is None or result.outcome != "ok":
                yield f"lost: the request {id} came to {result}"
        for id, at in self.acknowledged.items():
            if self.delivered[id] > at:
                yield f"lost: the acknowledgement of {id}, which was delivered again"

    def _doubled(self):
        for text, ids in self.received.items():
            if len(ids) > 1:
                yield f"doubled: {text!r} was sent once, and arrived as {sorted(ids)}"
        completions = _group(
            (turn.message_id, turn.id) for turn in self.turns.values() if turn.state == "completed"
        )
        for id, result in self.results.items():
            if result and self.stored_replies[id] != result.reply_id:
                yield f"doubled: {id} had {result.reply_id}, then {self.stored_replies[id]}"
            if result and result.turn and completions[id] != [result.turn]:
                yield f"doubled: {result.turn} answered {id}, and {completions[id]} completed it"
        for session, counts in _group((r.session, r.count) for r in self.completed).items():
            if sorted(counts) != list(range(1, len(counts) + 1)):
                yield f"doubled: the state of {session} did not count each request once"

    def _shared(self):
        for session, marks in _group((m.session, m) for m in sorted(self.marks.values())).items():
            for earlier, later in pairwise(marks):
                first, second = self.turns[earlier.turn], self.turns[later.turn]
                handed_over = first.epoch < second.epoch and (
                    first.ended_at and first.ended_at <= second.started_at
                )
                if earlier.run != later.run and not handed_over:
                    yield f"two owners: {session} took {earlier}, and then {later}"

    def _unapproved(self):
        for id, turns in _group((m.approval, m.turn) for m in self.marks.values()).items():
            if id and not (self.answers.get(id) and len(turns) == 1):
                yield f"unapproved: {turns} acted on {id}, whose answer was {self.answers.get(id)}"

    def _misreported(self):
        for session, lines in self.transcripts.items():
            if self.followed[session][: len(lines)] != lines:
                yield f"transcript: the reader of {session} was not given each entry once"
        lines = [line for lines in self.transcripts.values() for line in lines]
        kinds = _group((line.request, line.kind) for line in lines)
        said = _group((line.turn, line.text) for line in lines if line.kind == "text")
        for id, result in self.results.items():
            if result and [k for k in kinds[id] if k in ("request", "reply")] != [
                "request",
                "reply",
            ]:
                yield f"transcript: {id} has the entries {kinds[id]}"
            if result and result.turn and said[result.turn] != SAID:
                yield f"transcript: {result.turn} completed, and has only {said[result.turn]}"
        for turn, texts in said.items():
            if texts != SAID[: len(texts)]:
                yield f"transcript: {turn} said {texts}"


def _group(pairs):
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups

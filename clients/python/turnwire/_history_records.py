"""Frozen entries of transcripts, and sums of usage."""

from dataclasses import dataclass, field
from datetime import datetime

from turnwire._enums import EntryKind, Outcome
from turnwire._message import Message
from turnwire._pieces import Artifact, Plan, ToolCall, ToolResult, Usage
from turnwire._records import Confirmation, Listing, Question, TurnRecord


@dataclass(frozen=True, slots=True)
class Decision:
    """How the confirmation or question `id` ended."""

    id: str
    outcome: Outcome
    text: str
    option: str | None
    answered_by: str | None
    on_behalf_of: str | None


@dataclass(frozen=True, slots=True)
class Entry:
    """One item of a transcript. Of `request` to `artifact`, only the one that `kind` names is set.

    `kind` is `None` if it is newer than this client. `step` is the key of the step that wrote it.
    """

    position: str
    at: datetime
    session: str
    turn_id: str | None
    message_id: str | None
    kind: EntryKind | None
    text: str
    cut: bool
    request: Message | None
    reply: Message | None
    mail: Message | None
    turn: TurnRecord | None
    confirmation: Confirmation | None
    question: Question | None
    answer: Decision | None
    tool_call: ToolCall | None
    tool_result: ToolResult | None
    plan: Plan | None
    usage: Usage | None
    artifact: Artifact | None
    step: str | None = None


class Transcript(Listing[Entry]):
    """A page of entries. `more` says that others lie beyond it, in the direction of the read."""

    more: bool = False


@dataclass(frozen=True, slots=True)
class UsageTotal(Usage):
    """A sum of usage. `errors` names the descendants that are left out of it."""

    by_session: dict[str, Usage] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)

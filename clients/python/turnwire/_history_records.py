"""Frozen entries of transcripts, and sums of usage."""

from dataclasses import dataclass, field
from datetime import datetime

from turnwire._enums import EntryKind, Outcome
from turnwire._message import Message
from turnwire._pieces import Artifact, Plan, ToolCall, ToolResult, Usage
from turnwire._records import Confirmation, Listing, TurnRecord


@dataclass(frozen=True, slots=True)
class Question:
    """A turn's call for text or a choice. Unlike a confirmation, it approves nothing."""

    id: str
    session: str
    path: list[str]
    turn_id: str
    message_id: str | None
    generation: int
    prompt: str
    options: list[str]
    asked_at: datetime
    deadline: datetime | None
    outcome: Outcome | None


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
    """One item of a transcript. Of the fields after `cut`, only the one that `kind` names is set.

    `kind` is `None` if it is newer than this client.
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


class Transcript(Listing[Entry]):
    """A page of entries. `more` says that others lie beyond it, in the direction of the read."""

    more: bool = False


@dataclass(frozen=True, slots=True)
class UsageTotal(Usage):
    """A sum of usage. `errors` names the descendants that are left out of it."""

    by_session: dict[str, Usage] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)

"""Tells a transcript to a person.

Every line of ours begins with a time or an indent, and every line of an agent's stands behind a
gutter, with its control characters spelt out. So no entry can pass for another.
"""

import json
from collections.abc import Iterable, Iterator
from datetime import date

import typer

from turnwire import (
    Artifact,
    Decision,
    Diff,
    Entry,
    EntryKind,
    Message,
    Outcome,
    PlanStatus,
    ToolCall,
    ToolResult,
    TurnRecord,
    TurnState,
    Usage,
)
from turnwire.cli.output import cell, counted, duration
from turnwire.cli.text import excerpt, prose, visible

_GUTTER = "  | "
_FOLDED_ERROR_LINES = 5
_FOLDED_DIFF_LINES = 40
_TITLE_CHARACTERS = 100
# How much of one session's unfinished line is held back while another session has the screen.
_HELD_CHARACTERS = 2000
_SPEECH = {EntryKind.TEXT: "says", EntryKind.THOUGHT: "thinks"}
_MARKS = {PlanStatus.PENDING: "[ ]", PlanStatus.IN_PROGRESS: "[>]", PlanStatus.COMPLETED: "[x]"}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_CUT = "  (cut to fit a limit)"


class Story:
    """Turns entries into text, one at a time. `full` unfolds tool calls and long diffs."""

    def __init__(self, *, full: bool = False, colour: bool = False) -> None:
        self._full = full
        self._colour = colour
        self._day: date | None = None
        self._speaker: Entry | None = None
        self._mid_line = False
        self._held: dict[str, tuple[Entry, str]] = {}
        self._last_calls: dict[str, ToolCall] = {}
        self._previous: Entry | None = None
        self._steps: dict[str | None, set[str]] = {}
        """By turn that has not ended: the steps that have written output."""

    def tell(self, entry: Entry) -> str:
        """What to print for this entry. It may stop in the middle of a line."""
        if entry.step:
            self._steps.setdefault(entry.turn_id, set()).add(entry.step)
        told = "".join(self._speech(entry) if entry.kind in _SPEECH else self._event(entry))
        self._previous = entry
        return told

    def finish(self) -> str:
        """Whatever has been held back, and the end of the last line."""
        held = [part for session in list(self._held) for part in self._release(session)]
        return "".join([*held, *self._end_speech()])

    def _speech(self, entry: Entry) -> Iterator[str]:
        """Sessions that stream at once take turns by whole lines, not by pieces."""
        if (held := self._held.get(entry.session)) and held[0].kind != entry.kind:
            yield from self._release(entry.session)
        first, text = self._held.pop(entry.session, (entry, ""))
        text += entry.text
        is_unfinished = "\n" not in text and len(text) < _HELD_CHARACTERS and not entry.cut
        if is_unfinished and self._mid_line and self._speaker_is_not(entry.session):
            self._held[entry.session] = (first, text)
            return
        yield from self._speak(first, text)
        if entry.cut:
            yield from self._end_speech()
            yield _CUT + "\n"

    def _speaker_is_not(self, session: str) -> bool:
        return self._speaker is not None and self._speaker.session != session

    def _release(self, session: str) -> Iterator[str]:
        if held := self._held.pop(session, None):
            yield from self._speak(*held)

    def _speak(self, entry: Entry, text: str) -> Iterator[str]:
        if not text:
            return
        speaker = self._speaker
        if not speaker or (speaker.session, speaker.kind) != (entry.session, entry.kind):
            yield from self._end_speech()
            yield self._heading(entry, _SPEECH[entry.kind or EntryKind.TEXT]) + "\n"
            self._speaker = entry
        *lines, rest = text.split("\n")
        for line, ending in [(line, "\n") for line in lines] + ([(rest, "")] if rest else []):
            shown = self._style(prose(line), dim=entry.kind is EntryKind.THOUGHT)
            yield ("" if self._mid_line else _GUTTER) + shown + ending
            self._mid_line = not ending

    def _end_speech(self) -> Iterator[str]:
        if self._mid_line:
            yield "\n"
        self._speaker, self._mid_line = None, False

    def _event(self, entry: Entry) -> Iterator[str]:
        yield from self._release(entry.session)
        yield from self._end_speech()
        for line in [*self._lines(entry), *([_CUT] if entry.cut else [])]:
            yield line + "\n"

    def _lines(self, entry: Entry) -> Iterator[str]:
        if request := entry.request:
            yield self._heading(entry, f"is asked by {request.sender} ({request.id})", bold=True)
            yield from _body(request)
        elif reply := entry.reply:
            colour = "green" if reply.outcome is Outcome.OK else "red"
            yield self._heading(entry, f"replies to {reply.to}: {reply.outcome}", colour, bold=True)
            yield from _body(reply)
        elif mail := entry.mail:
            yield self._heading(entry, _mail(entry.session, mail))
            yield from _body(mail)
        elif turn := entry.turn:
            has_failed = turn.state in (TurnState.FAILED, TurnState.LOST, TurnState.CANCELLED)
            has_kept = bool(self._steps.pop(entry.turn_id, set()) - set(turn.unfinished_steps))
            is_red = has_failed and not turn.handed_back
            yield self._heading(entry, _turn(turn, has_kept), "red" if is_red else None)
            yield from _quoted(turn.error)
        elif confirmation := entry.confirmation:
            yield self._heading(entry, f"asks for approval ({confirmation.id})", "yellow")
            yield from _quoted(confirmation.prompt)
            if confirmation.action:
                yield "  action:"
                yield from _quoted(confirmation.action)
            if confirmation.options:
                yield f"  options: {cell(confirmation.options)}"
        elif question := entry.question:
            yield self._heading(entry, f"asks a question ({question.id})", "yellow")
            yield from _quoted(question.prompt)
            if question.options:
                yield f"  options: {cell(question.options)}"
        elif answer := entry.answer:
            colour = "green" if answer.outcome in (Outcome.APPROVED, Outcome.OK) else "red"
            yield self._heading(entry, _decision(answer), colour)
            yield from _quoted(answer.text)
        elif call := entry.tool_call:
            yield from self._tool_call(entry, call)
        elif result := entry.tool_result:
            yield from self._tool_result(entry, result)
        elif plan := entry.plan:
            yield self._heading(entry, "plans")
            for item in plan.items:
                yield f"{_GUTTER}{_MARKS.get(item.status, '[?]')} {visible(item.text)}"
        elif usage := entry.usage:
            yield self._heading(entry, f"used {describe_usage(usage)}")
        elif artifact := entry.artifact:
            yield self._heading(entry, f"made {_artifact(artifact)}")
            yield from _quoted(artifact.description)
        else:
            yield self._heading(entry, "has an entry that is newer than this client")
            yield from _quoted(entry.text)

    def _tool_call(self, entry: Entry, call: ToolCall) -> Iterator[str]:
        self._last_calls[entry.session] = call
        arguments = _as_text(call.input)
        title = excerpt(call.title or arguments, _TITLE_CHARACTERS)
        name = excerpt(call.name, _TITLE_CHARACTERS)
        yield self._heading(entry, f"runs {name}: {title}" if title else f"runs {name}", "blue")
        if self._full:
            yield from _quoted(call.title if call.title != title else None)
            yield from _quoted(arguments if arguments != title else None)

    def _tool_result(self, entry: Entry, result: ToolResult) -> Iterator[str]:
        output = _quoted(result.output)
        summary = "failed" if result.failed else "done"
        if output:
            summary += f", {counted(len(output), 'line')} of output"
        colour = "red" if result.failed else None
        call, previous = self._last_calls.get(entry.session), self._previous
        if call and call.id == result.id and previous and previous.tool_call is call:
            yield "  " + self._style(summary, colour)
        else:
            name = call.name if call and call.id == result.id else f"call {result.id}"
            yield self._heading(entry, f"ran {excerpt(name, _TITLE_CHARACTERS)}: {summary}", colour)
        if self._full:
            yield from output
        elif result.failed:
            yield from output[-_FOLDED_ERROR_LINES:]
        for diff in result.diffs:
            yield from self._diff(diff)

    def _diff(self, diff: Diff) -> Iterator[str]:
        lines = diff.patch.removesuffix("\n").split("\n") if diff.patch else []
        added, removed = (sum(line.startswith(sign) for line in lines) for sign in "+-")
        yield "  " + self._style(visible(f"changed {diff.path} (+{added} -{removed})"), bold=True)
        shown = lines if self._full else lines[:_FOLDED_DIFF_LINES]
        for line in shown:
            yield _GUTTER + self._style(prose(line), _DIFF_COLOURS.get(line[:1]))
        if hidden := len(lines) - len(shown):
            yield f"  ({counted(hidden, 'more line')}: --full shows all)"

    def _heading(
        self, entry: Entry, text: str, colour: str | None = None, *, bold: bool = False
    ) -> str:
        at = entry.at.astimezone()
        day = "" if at.date() == self._day else self._style(f"{at:%Y-%m-%d}", dim=True) + "\n"
        self._day = at.date()
        line = self._style(visible(f"{entry.session} {text}"), colour, bold=bold)
        return f"{day}{self._style(f'{at:%H:%M:%S}', dim=True)} {line}"

    def _style(
        self, text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False
    ) -> str:
        if not (self._colour and text and (colour or bold or dim)):
            return text
        return typer.style(text, fg=colour, bold=bold or None, dim=dim or None)


def describe_usage(usage: Usage) -> str:
    counts = {
        "in": usage.input_tokens,
        "out": usage.output_tokens,
        "read from cache": usage.cache_read_tokens,
        "written to cache": usage.cache_write_tokens,
    }
    parts = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    return _joined(
        " ",
        [
            f"{sum(counts.values()):,} tokens",
            parts and f"({parts})",
            usage.model and f"of {usage.model}",
            f"for {dollars(usage.cost)}" if usage.cost else None,
        ],
    )


def dollars(cost: float) -> str:
    return f"${cost:,.2f}" if cost >= 1 else f"${cost:.4f}"


def _mail(session: str, mail: Message) -> str:
    if mail.sender == session:
        verb = "asks" if mail.kind == "reply_required" else "tells"
        return f"{verb} {mail.to} ({mail.id})"
    return f"hears from {mail.sender}" + (f": {mail.outcome}" if mail.outcome else "")


def _turn(turn: TurnRecord, has_finished_steps: bool) -> str:
    if turn.ended_at is None:
        attempt = f", attempt {turn.attempt}" if turn.attempt > 1 else ""
        return f"begins a turn ({turn.trigger}{attempt})"
    took = duration((turn.ended_at - turn.started_at).total_seconds())
    if turn.state is not TurnState.LOST:
        return f"ends its turn after {took}: {turn.state}"
    how = "handed back" if turn.handed_back else "asked for a retry" if turn.retried else "lost"
    output = (
        "only the output of its finished steps still counts"
        if has_finished_steps
        else "its output above is from a lost attempt"
    )
    return f"ends its turn after {took}: {how}; {output}"


def _decision(answer: Decision) -> str:
    return _joined(
        " ",
        [
            f"is answered ({answer.id}): {answer.outcome}",
            answer.answered_by and f"by {answer.answered_by}",
            answer.on_behalf_of and f"for {answer.on_behalf_of}",
            answer.option and f"with the option {answer.option}",
        ],
    )


def _artifact(artifact: Artifact) -> str:
    about = _joined(", ", [artifact.media_type, artifact.uri])
    return f"{artifact.name} ({about})" if about else artifact.name


def _body(message: Message) -> list[str]:
    if message.erased:
        return ["  (erased)"]
    return _quoted(_as_text(message.body)) + _quoted(message.error)


def _as_text(value: object) -> str:
    match value:
        case None:
            return ""
        case bytes():
            return f"({counted(len(value), 'byte')})"
        case dict() | list() | bool():
            return json.dumps(value, ensure_ascii=False)
        case _:
            return str(value)


def _quoted(text: str | None) -> list[str]:
    return [_GUTTER + prose(line) for line in text.removesuffix("\n").split("\n")] if text else []


def _joined(separator: str, words: Iterable[str | None]) -> str:
    return separator.join(filter(None, words))

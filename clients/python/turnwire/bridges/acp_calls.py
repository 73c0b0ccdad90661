"""An ACP agent's tool calls. Each comes as a series of updates that say only what has changed."""

import json
from dataclasses import dataclass, field
from typing import Any

from acp import schema

from turnwire import Artifact, Diff, ToolCall, ToolResult
from turnwire.bridges.acp_content import artifact_of
from turnwire.bridges.agent import Host

Update = schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate
_REMEMBERED_CALLS = 10_000
# The transcript keeps no more than about this of one result.
_OUTPUT_CHARACTERS = 2 << 20


@dataclass(slots=True)
class Call:
    id: str
    name: str = ""
    title: str = ""
    kind: str = "other"
    input: Any = None
    content: list[Any] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    # Kept apart from `content`, which the result replaces.
    edits: list[schema.FileEditToolCallContent] = field(default_factory=list)
    output: Any = None
    terminal: str = ""
    recorded: bool = False
    awaits_approval: bool = False

    def merge(self, update: Update) -> None:
        meta = update.field_meta or {}
        self.name = update.name or str(meta.get("toolName") or self.name)
        self.title, self.kind = update.title or self.title, update.kind or self.kind
        if isinstance(new := update.raw_input, dict) and "command" in new:
            # opencode asks with the command alone, having named its folder before.
            self.input = {**(self.input if isinstance(self.input, dict) else {}), **new}
        elif new:
            self.input = new
        self.content = update.content or self.content
        self.paths = [location.path for location in update.locations or []] or self.paths
        edits = [e for e in update.content or [] if isinstance(e, schema.FileEditToolCallContent)]
        self.edits = edits or self.edits
        self.output = update.raw_output or self.output
        match meta.get("terminal_output_delta") or meta.get("terminal_output"):
            case {"data": str(data)} if len(self.terminal) < _OUTPUT_CHARACTERS:
                self.terminal += data

    @property
    def blocks(self) -> list[Any]:
        return [e.content for e in self.content if isinstance(e, schema.ContentToolCallContent)]

    @property
    def text(self) -> str:
        return "\n".join(b.text for b in self.blocks if isinstance(b, schema.TextContentBlock))


class ToolCalls:
    """Writes each call to the transcript once its input is known, and later its result."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._open: dict[str, Call] = {}
        self._ended: dict[str, None] = {}

    @property
    def under_way(self) -> bool:
        return any(call.recorded and not call.awaits_approval for call in self._open.values())

    def knows(self, id: str) -> bool:
        return id in self._open or id in self._ended

    def remember(self, id: str) -> None:
        """Note a call that has ended, so that later news of it is not taken for new work."""
        self._open.pop(id, None)
        self._ended[id] = None
        if len(self._ended) > _REMEMBERED_CALLS:
            del self._ended[next(iter(self._ended))]

    def note(self, update: Update) -> None:
        is_start = isinstance(update, schema.ToolCallStart)
        if update.tool_call_id in self._ended and not is_start:
            return
        call = self._merge(update)
        if update.status == "pending" or not (is_start or update.status or update.raw_input):
            return
        self._record(call)
        if update.status in ("completed", "failed"):
            if not update.content:
                call.content = []  # It describes the call, and is not its result.
            self._finish(call, failed=update.status == "failed")

    def asked(self, update: schema.ToolCallUpdate) -> Call:
        call = self._merge(update)
        call.awaits_approval = True
        self._record(call)
        return call

    def deny(self, call: Call, output: str) -> None:
        self._host.record(ToolResult(call.id, output, failed=True))
        self.remember(call.id)

    def close(self) -> None:
        """End a prompt. A call that is still open may have gone on in the background."""
        for call in list(self._open.values()):
            self._record(call)
            self.remember(call.id)

    def _merge(self, update: Update) -> Call:
        self._ended.pop(update.tool_call_id, None)
        call = self._open.setdefault(update.tool_call_id, Call(update.tool_call_id))
        call.merge(update)
        return call

    def _record(self, call: Call) -> None:
        if not call.recorded:
            call.recorded = True
            self._host.record(ToolCall(call.id, call.name or call.kind, call.input, call.title))

    def _finish(self, call: Call, *, failed: bool) -> None:
        output = call.output if isinstance(call.output, str) else call.terminal or call.text
        if not output and call.output:
            output = json.dumps(call.output, ensure_ascii=False)
        made: list[Artifact] = [artifact for b in call.blocks if (artifact := artifact_of(b))]
        edits = [] if failed else call.edits
        diffs = [Diff.between(edit.path, edit.old_text or "", edit.new_text) for edit in edits]
        self._host.record(ToolResult(call.id, output, failed, diffs))
        for artifact in made:
            self._host.record(artifact)
        self.remember(call.id)

"""Sorts an ACP agent's updates into its answer, its transcript, old history and unowned work."""

import asyncio
import math
import time
from collections import deque

from acp import schema

from turnwire import Usage
from turnwire.bridges.acp_calls import ToolCalls
from turnwire.bridges.acp_content import artifact_of, plan_of, usage_of
from turnwire.bridges.agent import Host
from turnwire.bridges.process import Frame

# An agent's last words can trail its response. They are awaited until it has been quiet this long.
QUIET_SECONDS = 0.25
_LONGEST_TRAIL_SECONDS = 5.0
_SPEECH = ("agent_message_chunk", "agent_thought_chunk", "user_message_chunk")
_CALLS = {"tool_call": schema.ToolCallStart, "tool_call_update": schema.ToolCallProgress}
_REMEMBERED_MESSAGES = 1000
_QWEN_OWN_ANSWER = "background_notification_response"


class Updates:
    def __init__(self, host: Host) -> None:
        self.calls = ToolCalls(host)
        # Until the first prompt, whatever comes is the replay of an old conversation.
        self.is_replay = True
        self.is_running = False
        # How many updates have carried speech or a tool call.
        self.heard = 0
        # What the conversation has cost in all, as the agent last said.
        self.dollars = 0.0
        # The error with which Codex has ended a prompt, as if it were an answer.
        self.error: list[str] | None = None
        # The tokens that Qwen Code has counted in this prompt, call by call.
        self.counted: list[Usage] = []
        # What Qwen Code last said of a background task's end.
        self.background_news = ""
        self._host = host
        self._heard_at = 0.0
        self._message = ""
        self._messages: set[str] = set()
        self._old_messages: deque[str] = deque(maxlen=_REMEMBERED_MESSAGES)

    def begin(self) -> None:
        self.is_replay, self.is_running, self.error, self.counted = False, True, None, []
        self._host.answer.end_passage()

    def end(self) -> None:
        self.calls.close()
        self.is_running = False
        self._old_messages.extend(self._messages)
        self._messages.clear()

    async def until_quiet(self, first_seconds: float = QUIET_SECONDS) -> None:
        began = time.monotonic()
        while True:
            until = began + first_seconds
            if self._heard_at > began:
                until = min(self._heard_at + QUIET_SECONDS, began + _LONGEST_TRAIL_SECONDS)
            if (left := until - time.monotonic()) <= 0:
                return
            await asyncio.sleep(min(left, QUIET_SECONDS))

    def take(self, update: Frame, *, is_ours: bool) -> None:
        """`is_ours` is false for a conversation of one of the agent's own helpers."""
        kind = update.get("sessionUpdate")
        if kind in _SPEECH or kind in _CALLS:
            self.heard, self._heard_at = self.heard + 1, time.monotonic()
        match update:
            case _ if kind in _CALLS:
                self._take_call(update)
            case {"sessionUpdate": "agent_message_chunk" | "agent_thought_chunk"}:
                self._take_speech(update, is_answer=is_ours and kind == "agent_message_chunk")
            case _ if not is_ours:
                pass
            case {"cost": {"amount": int(amount) | float(amount), "currency": "USD"}}:
                self.dollars = amount if 0 <= amount < math.inf else self.dollars
            case {"sessionUpdate": "notice", "title": str(title)}:
                said = " ".join(filter(None, [title, update.get("description")]))
                if self.is_running or "blocked by hook" not in title:  # That hook is ours.
                    self._host.notice(f"{update.get('severity', 'notice')}: {said}")
            case _ if not self.is_running:
                pass
            case {"sessionUpdate": "plan", "entries": list(entries)}:
                self._host.record(plan_of(entries))
            case {"_meta": {"codex": {"threadStatus": {"type": "systemError"}}}}:
                self.error = self.error or []
            case {"_meta": {"codex": {"threadStatus": {"type": "active"}}}}:
                self.error = None

    def _take_call(self, update: Frame) -> None:
        id, is_start = str(update.get("toolCallId")), update["sessionUpdate"] == "tool_call"
        if id.startswith("mcp_startup."):  # Codex's way to say that a server has not started.
            self._host.notice(f"warning: {update.get('title')} {update.get('status')}")
        elif self.is_replay:
            self.calls.remember(id)
        elif self.is_running:
            self.calls.note(_CALLS[update["sessionUpdate"]].model_validate(update))  # type: ignore[attr-defined]
            match update:  # opencode's plan is a call of its to-do tool.
                case {"title": "todowrite", "rawInput": {"todos": list(entries)}}:
                    self._host.record(plan_of(entries))
        elif is_start and not self.calls.knows(id):
            self._host.acted_unowned(f"used a tool ({update.get('title')})")

    def _take_speech(self, update: Frame, *, is_answer: bool) -> None:
        message, meta = str(update.get("messageId") or ""), update.get("_meta") or {}
        if self.is_replay:
            self._old_messages.extend([message] if message not in self._old_messages else [])
            return
        block = schema.ContentChunk.model_validate(update).content
        text = block.text if isinstance(block, schema.TextContentBlock) else ""
        if meta.get("source") == "background_task_completed":
            self.background_news = text  # It is said again when the work is admitted.
            return
        is_aside = meta.get("qwenDiscreteMessage") and meta.get("source") != _QWEN_OWN_ANSWER
        if self.is_running and isinstance(meta.get("usage"), dict):
            self.counted.append(usage_of(meta["usage"]))
        is_late = not self.is_running or (message and message in self._old_messages)
        if artifact := artifact_of(block):
            if is_answer and not is_late:
                self._host.attach(artifact)
            else:
                self._host.record(artifact)
        elif is_aside or is_late:
            if text.strip() and (is_answer or not is_late):
                self._host.notice(f"said after its turn: {text}" if is_late else text)
        elif not is_answer or meta.get("parentToolCallId"):
            self._host.think(text)
        elif self.error is not None:
            self.error.append(text)
        else:
            if message and message != self._message:
                self._host.answer.end_passage()
                self._message = message
            self._messages.update([message] if message else [])
            self._host.output(text)

"""Turns an ACP permission request into a question, and the decision into one of its options."""

import difflib
from pathlib import Path
from typing import Any

from acp import schema

from turnwire.bridges.actions import describe_arguments, tool_question
from turnwire.bridges.agent import Decision, Question

Update = schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate
_FIELDS = ("title", "kind", "raw_input", "content", "locations")


class ToolCalls:
    """The open tool calls of a run. A permission request need only say what has changed."""

    def __init__(self) -> None:
        self._open: dict[str, dict[str, Any]] = {}

    def note(self, update: Update) -> str:
        """Record an update. Return a headline, once, when the call gets under way."""
        call = self._merge(update)
        if update.status in ("completed", "failed"):
            del self._open[update.tool_call_id]
        if update.status in (None, "pending") or call.get("announced"):
            return ""
        call["announced"] = True
        return str(call.get("title", "tool"))

    def question(self, update: schema.ToolCallUpdate, worktree: Path) -> Question:
        earlier = self._open.get(update.tool_call_id, {}).get("raw_input")
        call = self._merge(update)
        arguments = call.get("raw_input")
        if isinstance(arguments, dict) and "command" in arguments:
            # opencode asks with the command alone, having named its folder before.
            arguments = {**(earlier if isinstance(earlier, dict) else {}), **arguments}
            if arguments.get("cwd") == str(worktree):
                del arguments["cwd"]
        content = call.get("content", [])
        edits = [
            _diff(each) for each in content if isinstance(each, schema.FileEditToolCallContent)
        ]
        title, kind = call.get("title", "a tool"), call.get("kind", "other")
        # The title is the agent's summary. The approver needs what would really happen.
        if edits and kind == "edit":
            action = "\n".join(edits)
        elif arguments:
            action = describe_arguments(arguments, kind)
        else:
            paths = [location.path for location in call.get("locations", [])]
            action = "\n".join([title, *paths, *edits, *filter(None, map(_text, content))])
        return tool_question(title, kind, action)

    def _merge(self, update: Update) -> dict[str, Any]:
        call = self._open.setdefault(update.tool_call_id, {})
        call.update({name: value for name in _FIELDS if (value := getattr(update, name))})
        return call


def choose_option(
    options: list[schema.PermissionOption], decision: Decision | None
) -> schema.RequestPermissionResponse:
    """One answer decides one call, so an option that says "always" is never chosen."""
    wanted = decision and ("allow_once" if decision.approved else "reject_once")
    for option in options:
        if option.kind == wanted:
            chosen = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
            return schema.RequestPermissionResponse(outcome=chosen)
    return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))


def _diff(edit: schema.FileEditToolCallContent) -> str:
    old, new = (text.split("\n") if text else [] for text in (edit.old_text, edit.new_text))
    return "\n".join(difflib.unified_diff(old, new, edit.path, edit.path, lineterm="")) or edit.path


def _text(content: object) -> str:
    match content:
        case schema.ContentToolCallContent(content=schema.TextContentBlock(text=text)):
            return text
    return ""

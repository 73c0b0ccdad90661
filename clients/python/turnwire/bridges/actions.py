"""Describes a tool call to its approver: all of it, and as it would run."""

import json
import textwrap

from turnwire.bridges.agent import Decision, Question
from turnwire.cli.text import excerpt

_PROMPTS = {"execute": "Run this command?", "edit": "Make this edit?"}


def tool_question(tool: str, permission: str, action: str) -> Question:
    return Question(_PROMPTS.get(permission, f"Allow {excerpt(tool, 200)}?"), action, permission)


def denied_output(decision: Decision | None) -> str:
    """The result of a call that did not run."""
    return "Denied, and not run" + (f": {decision.text}" if decision and decision.text else ".")


def describe_arguments(arguments: object, permission: str) -> str:
    match arguments:
        case {"command": str(command), **rest}:
            if permission == "execute":
                # To a shell it is only the model's claim. Another tool may act on it.
                rest.pop("description", None)
            return command + (f"\n# with {json.dumps(rest, ensure_ascii=False)}" if rest else "")
    return _outline(arguments)


def _outline(value: object) -> str:
    """Unlike JSON, keep the lines of a file's new text as lines."""
    if isinstance(value, list) and value:
        value = dict(enumerate(value, 1))
    if isinstance(value, dict) and value:
        return "\n".join(_entry(str(key), _outline(each)) for key, each in value.items())
    return value if isinstance(value, str) else json.dumps(value)


def _entry(key: str, text: str) -> str:
    return f"{key}:\n{textwrap.indent(text, '    ')}" if "\n" in text else f"{key}: {text}"

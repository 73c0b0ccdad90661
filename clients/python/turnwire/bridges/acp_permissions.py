"""Turns an ACP permission request into a question, and the decision into one of its options."""

import difflib
import re
import shlex
from dataclasses import replace
from pathlib import Path

from acp import schema

from turnwire.bridges.acp_calls import Call
from turnwire.bridges.actions import describe_arguments, tool_question
from turnwire.bridges.agent import Decision, Question
from turnwire.bridges.process import Frame

CANCELLED: Frame = {"outcome": {"outcome": "cancelled"}}
_GEMINI_FOLDER = re.compile(r"\[in (.*?)\](?: \(| \[background\]$|$)", re.DOTALL)
_FOLDER_KEYS = ("workdir", "directory", "cwd")


def permission_question(
    call: Call, options: list[schema.PermissionOption], worktree: Path
) -> Question:
    arguments = call.input
    if isinstance(arguments, dict) and "command" in arguments:
        arguments = {**arguments, "command": _command_line(arguments["command"])}
        if arguments.get("cwd") == str(worktree):
            del arguments["cwd"]
    edits, title = list(map(_diff, call.edits)), call.title or "a tool"
    # The title is the agent's summary. The approver needs what would really happen.
    if edits and call.kind == "edit":
        action = "\n".join(edits)
    elif arguments:
        action = describe_arguments(arguments, call.kind)
    else:
        action = "\n".join(filter(None, [title, *call.paths, *edits, call.text]))
    question = tool_question(title, call.kind, action)
    match arguments:
        case {"command": str(command)} if call.kind == "execute":
            folder = next((arguments[key] for key in _FOLDER_KEYS if arguments.get(key)), "")
            question = replace(question, command=command, cwd=str(worktree / str(folder)))
    choices = _choices(options)
    return replace(question, options=tuple(choices)) if len(choices) > 1 else question


def gemini_arguments(call: Call) -> Frame:
    """Gemini CLI sends no arguments. A command is its title, and its folder is in its text."""
    folder = _GEMINI_FOLDER.match(call.text)
    return {"command": call.title, **({"cwd": folder[1]} if folder else {})}


def choose_option(options: list[schema.PermissionOption], decision: Decision | None) -> Frame:
    """One answer decides one call, so an option that says "always" is never chosen."""
    if decision is None:
        return CANCELLED
    choices = _choices(options)
    if not decision.approved:
        chosen = next((each.option_id for each in options if each.kind == "reject_once"), None)
    elif len(choices) == 1:
        (chosen,) = choices.values()
    else:
        chosen = choices.get(decision.option)
    return CANCELLED if chosen is None else {"outcome": {"outcome": "selected", "optionId": chosen}}


def _choices(options: list[schema.PermissionOption]) -> dict[str, str]:
    """The ways to allow a call once: the id of each, by a name that no other has."""
    once = [option for option in options if option.kind == "allow_once"]
    named = {option.name: option.option_id for option in once if option.name}
    if len(named) == len(once):
        return named
    return {f"{option.name} ({option.option_id})": option.option_id for option in once}


def _command_line(command: object) -> object:
    match command:
        case [
            "bash" | "/bin/bash" | "sh" | "/bin/sh" | "zsh" | "/bin/zsh",
            "-c" | "-lc",
            str(line),
        ]:
            return line
        case list() if all(isinstance(word, str) for word in command):
            return shlex.join(command)
    return command


def _diff(edit: schema.FileEditToolCallContent) -> str:
    old, new = (text.split("\n") if text else [] for text in (edit.old_text, edit.new_text))
    return "\n".join(difflib.unified_diff(old, new, edit.path, edit.path, lineterm="")) or edit.path

"""An ACP agent's questions to its user: forms, asked a field at a time, and Qwen Code's own."""

import math
from typing import Any

from turnwire.bridges.agent import Host
from turnwire.bridges.process import Frame

MOST_FIELDS = 20
# Offered where the agent takes an answer that is none of its options.
OTHER = "Something else"
_TRIES = 3
_OWN_WORDS = object()


async def fill_form(host: Host, request: Frame) -> Frame:
    """Answer `elicitation/create`."""
    form = request.get("requestedSchema") or {}
    fields: dict[str, Frame] = form.get("properties") or {}
    if request.get("mode", "form") != "form" or len(fields) > MOST_FIELDS:
        host.notice(f"a question was declined: it is not a form of up to {MOST_FIELDS} fields")
        return {"action": "decline"}
    if any(_meta(field).get("isSecret") for field in fields.values()):
        host.notice("a question was declined: it asks for a secret, which would be stored")
        return {"action": "decline"}
    message = str(request.get("message") or "")
    if not fields:
        said = await host.ask(message, ["yes", "no"])
        return {"action": "accept", "content": {}} if said == "yes" else {"action": "decline"}
    # Claude Code and Codex follow each choice with a field for an answer of the user's own.
    others = {of: key for key, field in fields.items() if (of := _meta(field).get("questionId"))}
    others |= {key: f"{key}_custom" for key in fields if f"{key}_custom" in fields}
    content: Frame = {}
    for key, field in fields.items():
        if key in others.values():
            continue
        lines = [message, field.get("title"), field.get("description")]
        prompt = "\n".join(dict.fromkeys(str(line) for line in lines if line)) or key
        value = await _ask_field(host, prompt, field, open_ended=key in others)
        if value is _OWN_WORDS:
            key, value = others[key], await host.ask(prompt, [])
        if value is None:
            return {"action": "cancel"}
        content[key] = value
    return {"action": "accept", "content": content}


async def answer_qwen(host: Host, questions: list[Frame]) -> dict[str, str] | None:
    """Qwen Code asks through a permission request. Its answers go by the questions' positions."""
    answers = {}
    for position, question in enumerate(questions[:MOST_FIELDS]):
        options = [{"const": each["label"], **each} for each in question.get("options") or []]
        field = {"items": {"anyOf": options}} if question.get("multiSelect") else {"oneOf": options}
        value = await _ask_field(host, question["question"], field, open_ended=True)
        if value is _OWN_WORDS:
            value = await host.ask(question["question"], [])
        if value is None:
            return None
        answers[str(position)] = ", ".join(value) if isinstance(value, list) else value
    return answers


async def _ask_field(host: Host, prompt: str, field: Frame, *, open_ended: bool) -> Any:
    """Return a value of the field's type, None if there is no answer, or `_OWN_WORDS`."""
    listed = field.get("items") or field
    entries = listed.get("oneOf") or listed.get("anyOf") or []
    entries = entries or [{"const": value} for value in listed.get("enum") or []]
    choices = {str(entry.get("title") or entry["const"]): entry["const"] for entry in entries}
    for name, entry in zip(choices, entries, strict=False):
        if entry.get("description"):
            prompt += f"\n- {name}: {entry['description']}"
    if field.get("type") == "boolean":
        choices = {"yes": True, "no": False}
    if choices and "items" not in field:
        said = await host.ask(prompt, [*choices, *([OTHER] if open_ended else [])])
        return None if said is None else choices.get(said, _OWN_WORDS)
    if choices:
        prompt += f"\nName any of these, with commas between them: {', '.join(choices)}"
    problem = ""
    for _ in range(_TRIES):
        if (said := await host.ask(prompt + problem, [])) is None:
            break
        try:
            return _parse(said, field, choices, open_ended=open_ended)
        except ValueError:
            wanted = "among those" if choices else f"of the type {field.get('type')}"
            problem = f"\nThe last answer was not {wanted}."
    return None


def _parse(said: str, field: Frame, choices: Frame, *, open_ended: bool) -> Any:
    if "items" in field:
        names = [said] if said in choices else [name.strip() for name in said.split(",")]
        if choices and not open_ended and not set(names) <= set(choices):
            raise ValueError(said)
        return [choices.get(name, name) for name in names]
    if field.get("type") == "integer":
        return int(said)
    if field.get("type") == "number":
        if not math.isfinite(number := float(said)):
            raise ValueError(said)
        return number
    return said


def _meta(field: Frame) -> Frame:
    return (field.get("_meta") or {}).get("codex") or {}

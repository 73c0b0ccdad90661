"""What is left of a deleted session's events: that they happened, and none of its text."""

from turnwire_api import v1 as pb

_TEXTS = {
    "output": ("text",),
    "turn": ("error", "result", "unfinished_steps"),
    "confirmation": ("prompt", "action", "options", "text", "option", "on_behalf_of"),
    "question": ("prompt", "options", "text", "option", "on_behalf_of"),
    "report": ("text", "name"),
    "hold": ("reason",),
    "changed": (
        "labels", "worktree", "model", "permissions", "ceiling", "first_error", "secondary_errors",
    ),
}  # fmt: skip


def redacted(event: pb.Event) -> pb.Event:
    copy = pb.Event()
    copy.CopyFrom(event)
    kind = copy.WhichOneof("event") or ""
    for field in _TEXTS.get(kind, ()):
        getattr(copy, kind).ClearField(field)
    return copy

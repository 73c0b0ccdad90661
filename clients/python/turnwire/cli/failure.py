"""Turns whatever stopped a command into its cause, its remedy and an exit code."""

from contextlib import suppress

import typer

from turnwire import TurnwireError
from turnwire.cli.output import remark, to_json, write
from turnwire.cli.text import visible

_USAGE = 2
_TIMED_OUT = 124  # As timeout(1) does.

_REMEDIES = {
    "SESSION_NOT_FOUND": "`turnwire session list --all-projects --include-children` lists the "
    "sessions, and `turnwire session create` makes one",
    "SESSION_ARCHIVED": "`turnwire session create` replaces an archived session",
    "SESSION_EXISTS": "choose another name, or `turnwire session archive` this one first",
    "MESSAGE_NOT_FOUND": "check the id; finished mail is kept only until retention removes it",
    "PERMISSION_DENIED": "pass --token with the role and project that this needs; "
    "an operator makes one with `turnwire token create`",
    "TASK_CLOSED": "send it on another --task",
    "ALREADY_SETTLED": "`turnwire message ID` shows how it ended",
    "WRONG_STATE": "`turnwire message ID` shows its state; `turnwire cancel` stops started work",
    "WRONG_SESSION": "`turnwire pending` shows each confirmation's session",
    "STALE_GENERATION": "`turnwire session show` gives the present generation",
    "REQUEST_ID_REUSED": "give new content a new --request-id",
    "LIMIT_EXCEEDED": "`turnwire settings` shows the limits; the config file's [limits] sets them",
    "ALREADY_EXISTS": "choose another name, or `turnwire token revoke` this one first",
    "STORAGE_FAILED": "check the server's disk or database, and try again",
    "UNEXPECTED": "this is a bug; run it again with PYTHONDEVMODE=1 for a traceback",
    "INTERNAL": "this is a bug, and nothing changed; the server's log has the details",
}


def report(error: Exception, *, as_json: bool) -> int:
    """Print the failure, and return the exit code."""
    refusal = _as_refusal(error)
    remedy = _REMEDIES.get(refusal.reason)
    exit_code = _TIMED_OUT if refusal.reason == "TIMED_OUT" else 1
    if isinstance(error, typer.TyperException):
        context = getattr(error, "ctx", None)
        remedy = f"see `{context.command_path if context else 'turnwire'} --help`"
        exit_code = _USAGE
    first, *rest = refusal.message.split("\n")
    remark(f"error: {visible(first)} [{refusal.reason}]")
    for line in rest:
        remark(f"       {visible(line)}")
    if remedy:
        remark(f"  fix: {remedy}")
    if as_json:
        failure = {"reason": refusal.reason, "message": refusal.message, "remedy": remedy}
        with suppress(typer.Exit, OSError):  # Standard output may be what failed.
            write(to_json({**failure, "metadata": refusal.metadata}))
    return exit_code


def _as_refusal(error: Exception) -> TurnwireError:
    match error:
        case TurnwireError():
            return error
        case typer.TyperException():
            return TurnwireError("INVALID_ARGUMENT", error.format_message())
        case TimeoutError():
            return TurnwireError("TIMED_OUT", str(error) or "the wait timed out; nothing changed")
        case OSError():
            return TurnwireError("SYSTEM_ERROR", str(error))
        case UnicodeError():
            return TurnwireError("INVALID_ARGUMENT", f"the input is not UTF-8 text: {error}")
        case ValueError():
            return TurnwireError("INVALID_ARGUMENT", str(error))
        case _:
            return TurnwireError("UNEXPECTED", f"{type(error).__name__}: {error}")

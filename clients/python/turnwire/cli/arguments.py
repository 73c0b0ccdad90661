"""Arguments and options that several commands share."""

import re
import sys
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated, Any

import typer

_UNITS = {"": 1.0, "ms": 0.001, "s": 1.0, "m": 60.0, "h": 3600.0, "d": 86400.0}
_LONGEST_DAYS = 3650
_MOST_INPUT_BYTES = 64 << 20  # Far past any server's limit: it only stops an endless pipe.


def _parse_duration(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d*)?|\.\d+)(|ms|s|m|h|d)", text)
    if not match:
        raise typer.BadParameter(f"{text!r} is not a duration, such as 30, 1.5s, 10m, 2h or 7d")
    seconds = float(match[1]) * _UNITS[match[2]]
    if seconds > _LONGEST_DAYS * _UNITS["d"]:
        raise typer.BadParameter(f"the longest duration is {_LONGEST_DAYS}d")
    return seconds


def _parse_time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError):
        raise typer.BadParameter(f"{text!r} is not a time, such as 2031-05-04T09:30Z") from None


def _parse_since(text: str) -> datetime:
    if re.fullmatch(r"[\d.]+(|ms|s|m|h|d)", text):
        return datetime.now().astimezone() - timedelta(seconds=_parse_duration(text))
    return _parse_time(text)


def parse_labels(pairs: list[str] | None) -> dict[str, str]:
    if not all("=" in pair for pair in pairs or ()):
        raise typer.BadParameter("a label is KEY=VALUE", param_hint="--label")
    return dict(pair.split("=", 1) for pair in pairs or ())


def duration_option(description: str) -> Any:
    return typer.Option(parser=_parse_duration, metavar="DURATION", help=description)


def _read_body(context: typer.Context, body: str) -> str:
    """Runs before the event loop, under which Ctrl-C could not interrupt the read."""
    if body != "-":
        return body
    source = context.get_parameter_source("body")
    if not sys.stdin or (sys.stdin.isatty() and source and source.name == "DEFAULT"):
        raise typer.BadParameter("give it as an argument, or pipe it in")
    data = sys.stdin.buffer.read(_MOST_INPUT_BYTES + 1)
    if len(data) > _MOST_INPUT_BYTES:
        raise typer.BadParameter(f"it is over {_MOST_INPUT_BYTES} bytes")
    return data.decode()


def at_most_one(options: dict[str, object]) -> None:
    given = [name for name, value in options.items() if value is not None and value is not False]
    if len(given) > 1:
        raise typer.BadParameter(f"{' and '.join(given)} cannot be given together")


def _parse_name(text: str) -> str:
    # A shell variable left unset must not widen a command to every project, or to the operator.
    if not text:
        raise typer.BadParameter("it is empty")
    return text


def name_option(metavar: str, description: str, *flags: str) -> Any:
    return typer.Option(*flags, parser=_parse_name, metavar=metavar, help=description)


def name_argument(metavar: str, description: str) -> Any:
    return typer.Argument(parser=_parse_name, metavar=metavar, help=description)


def _parse_path(text: str) -> Path:
    # An empty path would be the present folder, where an agent could read the operator's token.
    try:
        return Path(_parse_name(text)).expanduser()
    except RuntimeError:
        raise typer.BadParameter("it begins with a ~ that names no home folder") from None


def path_option(metavar: str, description: str, *, envvar: str | None = None) -> Any:
    return typer.Option(parser=_parse_path, metavar=metavar, help=description, envvar=envvar)


AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
SessionName = Annotated[str, typer.Argument(metavar="SESSION", help="As NAME or PROJECT/NAME.")]
Tree = Annotated[str | None, name_argument("SESSION", "Only it and its descendants.")]
MessageId = Annotated[str, typer.Argument(metavar="ID", help="A message's id.")]
Recipient = Annotated[str, typer.Argument(metavar="TO", help="As NAME or PROJECT/NAME.")]
Body = Annotated[
    str,
    typer.Argument(
        metavar="BODY",
        callback=_read_body,
        show_default=False,
        help="Standard input, if - or left out.",
    ),
]
Sender = Annotated[str | None, name_option("SESSION", "Speak as this session.", "--from")]
Task = Annotated[str | None, name_option("KEY", "The thread that it belongs to.")]
Create = Annotated[
    str | None, name_option("AGENT", "Create the session, with this agent, if there is none.")
]
RequestId = Annotated[
    str | None, name_option("ID", "Repeating a send with this id sends nothing new.")
]
DeliverAt = Annotated[
    datetime | None,
    typer.Option(
        parser=_parse_time,
        metavar="TIME",
        help="Deliver then: ISO 8601, local unless it has a zone.",
    ),
]
Since = Annotated[
    datetime | None,
    typer.Option(
        parser=_parse_since,
        metavar="TIME",
        help="Only from then on: ISO 8601, or an age such as 2h.",
    ),
]
Ttl = Annotated[float | None, duration_option("It expires if it waits this long.")]
Timeout = Annotated[
    float | None, duration_option("Stop waiting after this long, and change nothing.")
]
Project = Annotated[str | None, name_option("NAME", "Only this project.")]
Reason = Annotated[str | None, typer.Option(metavar="TEXT", help="Why, for the record.")]
Limit = Annotated[int | None, typer.Option(metavar="N", min=1, help="At most this many.")]

"""What commands print: one JSON object for programs, or aligned lines for people."""

import base64
import dataclasses
import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta

import typer
from google.protobuf.message import Message as ProtobufMessage
from rich.cells import cell_len

from turnwire import Message
from turnwire.cli.text import visible

_CLOSED_PIPE = 141  # What a shell reports for SIGPIPE.
_MESSAGE_FIELDS = [
    name for name, member in vars(Message).items() if not (name[0] == "_" or callable(member))
]


@dataclasses.dataclass(frozen=True)
class Result:
    """A command's result in both forms. `lines` must already be safe for a terminal."""

    data: object
    lines: Iterable[str]
    problem: str | None = None
    """Why the command fails all the same, as when a request's outcome is not ok."""


def show(result: Result, *, as_json: bool) -> None:
    for line in [to_json(result.data)] if as_json else result.lines:
        write(line)
    if result.problem:
        remark(f"error: {visible(result.problem)}")
        raise typer.Exit(1)


def write(line: str, *, end: str = "\n") -> None:
    try:
        print(line, end=end, flush=True)
    except BrokenPipeError:
        # Python flushes again on exit, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise typer.Exit(_CLOSED_PIPE) from None


def remark(line: str, *, end: str = "\n") -> None:
    print(line, end=end, file=sys.stderr, flush=True)


def to_json(data: object) -> str:
    return json.dumps(data, default=_encode)


def record(value: object) -> dict[str, object]:
    """A client record's public fields, by their Python names."""
    if isinstance(value, Message):
        return {name: getattr(value, name) for name in _MESSAGE_FIELDS}
    assert dataclasses.is_dataclass(value)
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def _encode(value: object) -> object:
    match value:
        case datetime():
            return value.isoformat()
        case bytes():
            return _encode_bytes(value)
        case ProtobufMessage():
            return {"type": value.DESCRIPTOR.full_name, **_encode_bytes(value.SerializeToString())}
        case _:
            return record(value)


def _encode_bytes(data: bytes) -> dict[str, str]:
    return {"base64": base64.b64encode(data).decode()}


def table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str | None = None
) -> list[str]:
    """One line a row whatever the terminal's width, so that every id can be copied whole."""
    cells = [[cell(value) for value in row] for row in rows]
    if not cells:
        return [empty] if empty else []
    return _aligned([[heading.upper() for heading in headings], *cells])


def section(title: str, lines: Iterable[str]) -> list[str]:
    """Nothing at all, if it has no lines."""
    indented = [f"  {line}" for line in lines]
    return ["", f"{title}:", *indented] if indented else []


def details(values: Mapping[str, object]) -> list[str]:
    """One line for each value that says something."""
    return _aligned(
        [
            [name.replace("_", " "), cell(value)]
            for name, value in values.items()
            if value is not False and cell(value) != "-"
        ]
    )


def gaps(errors: Iterable[str]) -> list[str]:
    return [f"incomplete: {visible(error)}" for error in errors]


def cell(value: object) -> str:
    match value:
        case None:
            return "-"
        case bool():
            return "yes" if value else "no"
        case datetime():
            return value.astimezone().isoformat(" ", "seconds")
        case timedelta():
            return duration(value.total_seconds())
        case Mapping():
            return cell([f"{key}={item}" for key, item in value.items()])
        case list() | tuple():
            return ", ".join(map(cell, value)) or "-"
        case _:
            return visible(str(value)) or "-"


def duration(seconds: float) -> str:
    minutes, hours, days = (int(seconds // unit) for unit in (60, 3600, 86400))
    if days > 0:
        return f"{days}d{hours % 24}h"
    if hours > 0:
        return f"{hours}h{minutes % 60:02}m"
    if minutes > 0:
        return f"{minutes}m{int(seconds % 60):02}s"
    return f"{max(seconds, 0):.1f}s"


def since(moment: datetime | None) -> timedelta | None:
    return datetime.now(UTC) - moment if moment else None


def oldest(waiting: int, age: float) -> str | None:
    """An empty queue's age is 0, which would read as if something had just arrived."""
    return duration(age) if waiting else None


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            text + " " * (width - cell_len(text)) for text, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in rows
    ]

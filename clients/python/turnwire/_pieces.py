"""What a turn can record, and how each becomes a piece of output that fits the server's limit."""

import difflib
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

from google.protobuf.message import Message as Proto

from turnwire._bodies import encode_state
from turnwire._enums import PlanStatus, wire_name
from turnwire._errors import TurnwireError, invalid
from turnwire._requests import build
from turnwire_api import v1 as pb


@dataclass(frozen=True, slots=True)
class ToolCall:
    """`id` pairs it with its result. `input` is text, bytes, a protobuf or a JSON value."""

    id: str
    name: str
    input: Any = None
    title: str | None = None


@dataclass(frozen=True, slots=True)
class Diff:
    """A change to one file, as the hunks of a unified diff."""

    path: str
    patch: str

    @classmethod
    def between(cls, path: str, old: str, new: str) -> Self:
        """The change from one whole text to another."""
        hunks = list(difflib.unified_diff(_lines(old), _lines(new)))[2:]
        unended = "\n\\ No newline at end of file\n"
        return cls(path, "".join(line if line[-1] == "\n" else line + unended for line in hunks))


def _lines(text: str) -> list[str]:
    """Unlike `splitlines`, this breaks only where a patch does."""
    *ended, last = text.split("\n")
    return [line + "\n" for line in ended] + ([last] if last else [])


@dataclass(frozen=True, slots=True)
class ToolResult:
    """`id` is that of its call."""

    id: str
    output: str = ""
    failed: bool = False
    diffs: list[Diff] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class PlanItem:
    text: str
    status: PlanStatus = PlanStatus.PENDING


@dataclass(frozen=True, slots=True)
class Plan:
    """The whole plan, which replaces any earlier one."""

    items: list[PlanItem]


@dataclass(frozen=True, slots=True)
class Usage:
    """What was spent since the previous one. No token is in two counts. `cost` is in US dollars."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost: float = 0.0
    model: str | None = None


@dataclass(frozen=True, slots=True)
class Artifact:
    """Something that a turn has made. It has a `body`, or a `uri` that says where it is."""

    name: str
    body: Any = None
    media_type: str | None = None
    uri: str | None = None
    description: str | None = None


Recordable = ToolCall | ToolResult | Plan | Usage | Artifact


def encode_piece(item: Recordable) -> pb.Piece:
    match item:
        case ToolCall():
            input = _body("input", item.input)
            call = build(pb.ToolCall, id=item.id, name=item.name, input=input, title=item.title)
            return pb.Piece(tool_call=call)
        case ToolResult():
            diffs = [build(pb.Diff, path=diff.path, patch=diff.patch) for diff in item.diffs]
            result = build(
                pb.ToolResult, id=item.id, output=item.output, failed=item.failed, diffs=diffs
            )
            return pb.Piece(tool_result=result)
        case Plan():
            return pb.Piece(plan=pb.Plan(items=map(_plan_item, item.items)))
        case Usage():
            if not 0 <= item.cost < math.inf:
                raise invalid("cost", f"cost must be finite and at least 0, not {item.cost!r}")
            fields = {name: getattr(item, name) for name in pb.Usage.DESCRIPTOR.fields_by_name}
            return pb.Piece(usage=build(pb.Usage, **fields))
        case Artifact():
            artifact = build(
                pb.Artifact,
                name=item.name,
                body=_body("body", item.body),
                media_type=item.media_type,
                uri=item.uri,
                description=item.description,
            )
            return pb.Piece(artifact=artifact)
    raise TypeError(
        f"expected a ToolCall, ToolResult, Plan, Usage or Artifact, not {type(item).__name__}"
    )


def _plan_item(item: PlanItem) -> pb.PlanItem:
    if not isinstance(item, PlanItem):
        raise TypeError(f"a plan is a list of PlanItem, not of {type(item).__name__}")
    return build(pb.PlanItem, text=item.text, status=wire_name(PlanStatus, item.status))


def _body(name: str, value: Any) -> pb.Body | None:
    try:
        return None if value is None else encode_state(value)
    except ValueError as error:
        raise invalid(name, f"{name} cannot be JSON: {error}") from None


def fit(piece: pb.Piece, limit: int) -> None:
    """Shortens a piece's longest strings until their sum is within the limit, and marks it cut.

    Text and artifacts are refused instead, since half of either would pass for the whole.
    """
    if piece.ByteSize() <= limit:
        return
    contents = sorted(_contents(piece), key=lambda content: len(content[2]))
    size = sum(len(data) for _, _, data in contents)
    if size <= limit:
        return
    if piece.WhichOneof("content") in ("text", "artifact"):
        raise TurnwireError(
            "LIMIT_EXCEEDED",
            f"the bytes of the output would be {size}, and the limit body_bytes is {limit}",
            {"limit": "body_bytes", "value": str(limit)},
        )
    piece.cut = True
    for index, (owner, name, data) in enumerate(contents):
        kept = data[: limit // (len(contents) - index)]
        limit -= len(kept)
        is_text = isinstance(getattr(owner, name), str)
        setattr(owner, name, kept.decode(errors="ignore") if is_text else kept)


def _contents(proto: Proto) -> Iterator[tuple[Proto, str, bytes]]:
    """Every string and bytes field at any depth, with its owner and its name."""
    for descriptor, value in proto.ListFields():
        if isinstance(value, str | bytes):
            yield proto, descriptor.name, value.encode() if isinstance(value, str) else value
        elif descriptor.message_type:
            for each in [value] if isinstance(value, Proto) else value:
                yield from _contents(each)

"""A2A's parts and Turnwire's bodies, in both directions. The A2A bridge uses these too."""

import json
from collections.abc import Sequence
from typing import Any, TypeVar

from a2a.types import a2a_pb2 as a2a
from google.protobuf import json_format
from google.protobuf.message import Message as Proto

from turnwire_api import v1 as pb

M = TypeVar("M", bound=Proto)

JSON_DEPTH = 24
"""A level of JSON is three of protobuf, whose parsers stop at 100."""


def json_of(message: Proto) -> str:
    """Raises ValueError for a number that JSON does not have, or for data that is too deep."""
    try:
        value = json_format.MessageToDict(message)
    except (json_format.Error, ValueError):
        raise ValueError("it holds a number that is not finite") from None
    except RecursionError:  # Older versions of protobuf parse any depth.
        raise ValueError("its data is nested too deeply") from None
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)


def parsed(text: str, into: M) -> M | None:
    """None unless the text is JSON that this message holds without loss."""
    try:
        value = json.loads(text, parse_constant=int, parse_int=_exact, parse_float=_finite)
        return json_format.ParseDict(value, into) if _is_shallow(value) else None
    except (ValueError, TypeError, SystemError, RecursionError, json_format.Error):
        return None


def _exact(digits: str) -> int:
    if abs(number := int(digits)) > 2**53:
        raise ValueError("a double would round it")
    return number


def _finite(digits: str) -> float:
    if abs(number := float(digits)) == float("inf"):
        raise ValueError("no double holds it")
    return number


def _is_shallow(value: Any, depth: int = JSON_DEPTH) -> bool:
    if not isinstance(value, dict | list):
        return True
    items = value.values() if isinstance(value, dict) else value
    return depth > 0 and all(_is_shallow(item, depth - 1) for item in items)


def data_part(value: object) -> a2a.Part:
    return json_format.ParseDict({"data": value}, a2a.Part())


def text_of(parts: Sequence[a2a.Part]) -> str:
    return "\n".join(part.text for part in parts if part.HasField("text"))


def body_of(message: a2a.Message, *, whole: bool) -> pb.Body:
    """Text, or one data part's value, if that is all that it has. Otherwise the whole message."""
    parts = message.parts
    if not (whole or any(part.filename for part in parts)):
        if all(part.HasField("text") for part in parts):
            return pb.Body(text=text_of(parts))
        if len(parts) == 1 and parts[0].HasField("data"):
            return pb.Body(json=json_of(parts[0].data))
    return pb.Body(json=json_of(message))


def parts_of(body: pb.Body) -> list[a2a.Part]:
    """Empty for an empty body."""
    if body.text:
        return [a2a.Part(text=body.text)]
    if body.json:
        part = a2a.Part()
        if parsed(body.json, part.data) is None:
            return [a2a.Part(text=body.json, media_type="application/json")]
        return [part]
    if body.data:
        return [a2a.Part(raw=body.data, media_type="application/octet-stream")]
    if body.HasField("message"):
        return [a2a.Part(raw=body.message.value, media_type="application/x-protobuf")]
    return []


def artifact_of(artifact_id: str, recorded: pb.Artifact, *, is_cut: bool) -> a2a.Artifact:
    """Bytes and addresses are files, and take the artifact's name."""
    if parts := parts_of(recorded.body):
        part = parts[0]
    elif recorded.uri:
        part = a2a.Part(url=recorded.uri)
    elif is_cut:
        part = a2a.Part(text="This artifact was too large to keep.", media_type="text/plain")
    else:
        part = a2a.Part(raw=b"") if recorded.body.HasField("data") else a2a.Part(text="")
    if recorded.media_type and (parts or recorded.uri or not is_cut):
        part.media_type = recorded.media_type
    if part.WhichOneof("content") in ("raw", "url"):
        part.filename = recorded.name
    return a2a.Artifact(
        artifact_id=artifact_id, name=recorded.name, description=recorded.description, parts=[part]
    )

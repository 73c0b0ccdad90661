"""Protobuf messages as JSON: strict on the way in, and never failing on the way out."""

import json
from typing import Any, TypeVar

from google.protobuf import any_pb2, json_format
from google.protobuf.message import Message as Proto

from turnwire_api import v1 as pb

M = TypeVar("M", bound=Proto)


def from_json(data: bytes | bytearray, kind: type[M]) -> M:
    """An unknown field is refused: a misspelt `request_id` would switch off deduplication."""
    if not data.lstrip().startswith(b"{"):
        raise ValueError("the request must be a JSON object, such as {}")
    return json_format.Parse(bytes(data), kind(), ignore_unknown_fields=False)


def to_dict(message: Proto) -> dict[str, Any]:
    """A body whose protobuf type the gateway cannot read is given as its bytes."""
    try:
        return json_format.MessageToDict(message)
    except Exception:  # Which one depends on how the body is wrong.
        copy = type(message)()
        copy.CopyFrom(message)
        _unpack_bodies(copy)
        return json_format.MessageToDict(copy)


def to_json(message: Proto) -> str:
    """One line of ASCII."""
    return json.dumps(to_dict(message), separators=(",", ":"))


def _unpack_bodies(message: Proto) -> None:
    if isinstance(message, pb.Body):
        if message.HasField("message") and not _is_readable(message.message):
            message.data = message.message.value
        return
    for field, value in message.ListFields():
        if field.message_type is None:
            continue
        if isinstance(value, Proto):
            value = [value]
        for part in value.values() if field.message_type.GetOptions().map_entry else value:
            if isinstance(part, Proto):
                _unpack_bodies(part)


def _is_readable(packed: any_pb2.Any) -> bool:
    try:
        json_format.MessageToDict(packed)
    except Exception:
        return False
    return True

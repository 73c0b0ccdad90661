"""Bodies and saved state, between Python and the wire."""

import json
from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.message import DecodeError
from google.protobuf.message import Message as Proto

from turnwire._errors import invalid
from turnwire_api import v1 as pb

Body = str | bytes | Proto


def encode_text(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise invalid("body", f"the text is not valid Unicode: {error}") from None


def fill_body(target: pb.Body, body: Body) -> None:
    if isinstance(body, str):
        target.text = encode_text(body)  # type: ignore[assignment]
    elif isinstance(body, bytes | bytearray | memoryview):
        target.data = bytes(body)
    elif not isinstance(body, Proto):
        raise TypeError(f"a body is str, bytes or a protobuf message, not {type(body).__name__}")
    elif body.DESCRIPTOR.full_name == "google.protobuf.Any":
        target.message.MergeFromString(body.SerializeToString())
    else:
        target.message.Pack(body, deterministic=True)


def encode_body(body: Body | None) -> pb.Body | None:
    if body is None:
        return None
    encoded = pb.Body()
    fill_body(encoded, body)
    return encoded


def encode_state(state: Any) -> pb.Body:
    encoded = pb.Body()
    if isinstance(state, Body | bytearray | memoryview):
        fill_body(encoded, state)  # type: ignore[arg-type]
    else:
        encoded.json = json.dumps(state, separators=(",", ":"), allow_nan=False)
    return encoded


def decode_body(body: pb.Body, unset: Any = "") -> Any:
    match body.WhichOneof("content"):
        case "text":
            return body.text
        case "data":
            return body.data
        case "json":
            try:
                return json.loads(body.json)
            except (ValueError, RecursionError):
                return body.json  # One sender's mistake must not make a whole mailbox unreadable.
        case "message":
            try:
                known = descriptor_pool.Default().FindMessageTypeByName(body.message.TypeName())
                return message_factory.GetMessageClass(known).FromString(body.message.value)
            except (KeyError, DecodeError):
                return body.message
    return unset


def as_text(body: Any) -> str:
    if isinstance(body, bytes | bytearray | memoryview):
        return str(body, errors="replace")
    return str(body) if isinstance(body, str | Proto) else json.dumps(body)

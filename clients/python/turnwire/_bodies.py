"""Bodies and saved state, between Python and the wire."""

import dataclasses
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, runtime_checkable

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.message import DecodeError
from google.protobuf.message import Message as Proto

from turnwire._errors import invalid
from turnwire_api import v1 as pb


@runtime_checkable
class Model(Protocol):
    """A pydantic model. Naming its class here would make every client import pydantic."""

    __pydantic_serializer__: ClassVar[Any]


@runtime_checkable
class Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]


if TYPE_CHECKING:
    Json = Mapping[str, Any] | list[Any] | Model | Dataclass
else:
    Json = Mapping | list | Model | Dataclass  # `isinstance` takes no parameters.

Body = str | bytes | Proto | Json

_TEXT_TAG = pb.Body(text="").SerializeToString()[0]
_DATA_TAG = pb.Body(data=b"").SerializeToString()[0]


def to_json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False, default=_as_json)


def _as_json(value: Any) -> Any:
    if not isinstance(value, type):
        if isinstance(value, Model):
            return value.__pydantic_serializer__.to_python(value, mode="json", by_alias=True)
        if isinstance(value, Dataclass):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if isinstance(value, Mapping):
            return dict(value)
    raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")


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
        target.json = _json_body(body)
    elif body.DESCRIPTOR.full_name == "google.protobuf.Any":
        target.message.MergeFromString(body.SerializeToString())
    else:
        target.message.Pack(body, deterministic=True)


def _json_body(body: Any) -> str:
    if not isinstance(body, Mapping | list | Model | Dataclass):
        raise TypeError(
            "a body is str, bytes, a dict, a list, a dataclass, a pydantic model or a protobuf "
            f"message, not {type(body).__name__}"
        )
    try:
        return to_json(body)
    except (ValueError, RecursionError) as error:
        raise invalid("body", f"the body cannot be JSON: {error}") from None


def as_received(body: Any, sent: pb.Body) -> Any:
    """The body for its sender's receipt, which must not change if the sender's dict does."""
    return body if isinstance(body, str | bytes) or not sent.json else decode_body(sent)


def encode_body(body: Body | None) -> pb.Body | None:
    if body is None:
        return None
    encoded = pb.Body()
    fill_body(encoded, body)
    return encoded


def encode_state(state: Any) -> pb.Body:
    encoded = pb.Body()
    if isinstance(state, str | bytes | Proto | bytearray | memoryview):
        fill_body(encoded, state)  # type: ignore[arg-type]
    else:
        encoded.json = to_json(state)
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


def parse_body(data: bytes) -> Any:
    """As `decode_body`, for a serialised body. Short text or data is its tail, after a length."""
    if 2 < len(data) < 1 << 14 and data[0] in (_TEXT_TAG, _DATA_TAG):
        start, size = (2, data[1]) if data[1] < 128 else (3, data[1] - 128 + (data[2] << 7))
        if start + size == len(data):
            return data[start:] if data[0] == _DATA_TAG else data[start:].decode()
    return decode_body(pb.Body.FromString(data))


def as_text(body: Any) -> str:
    if isinstance(body, bytes | bytearray | memoryview):
        return str(body, errors="replace")
    return str(body) if isinstance(body, str | Proto) else json.dumps(body, default=_as_json)

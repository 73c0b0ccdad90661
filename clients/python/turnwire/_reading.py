"""Fills a record from the proto fields of the same names, as its annotations direct."""

from collections.abc import Callable
from dataclasses import is_dataclass
from datetime import UTC, datetime
from enum import StrEnum
from functools import cache, partial
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from google.protobuf.message import Message as Proto

from turnwire._bodies import decode_body
from turnwire._enums import members
from turnwire._message import Message
from turnwire._times import from_duration

T = TypeVar("T")


def read(record: type[T], proto: Proto) -> T:
    values = []
    for name, optional, convert in _plan(record):  # type: ignore[arg-type]
        value = getattr(proto, name)
        unset = optional and not (proto.HasField(name) if isinstance(value, Proto) else value)
        values.append(None if unset else convert(value))
    return record(*values)


@cache
def _plan(record: type) -> list[tuple[str, bool, Callable[[Any], Any]]]:
    plan = []
    for name, hint in get_type_hints(record).items():
        optional = isinstance(hint, UnionType)
        plan.append((name, optional, _converter(get_args(hint)[0] if optional else hint)))
    return plan


def _converter(hint: Any) -> Callable[[Any], Any]:
    if get_origin(hint) is list:
        each = _converter(get_args(hint)[0])
        return lambda values: [each(value) for value in values]
    if get_origin(hint) is dict:
        return dict
    if hint is Any:
        return partial(decode_body, unset=None)
    if hint is datetime:
        return lambda stamp: stamp.ToDatetime(UTC)
    if hint is float:
        return lambda value: value if isinstance(value, float) else from_duration(value)
    if issubclass(hint, StrEnum):
        return members(hint).get
    if is_dataclass(hint):
        return partial(read, hint)  # type: ignore[arg-type]
    return Message if hint is Message else lambda value: value

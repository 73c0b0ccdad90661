"""Fills a record from the proto fields of the same names, as its annotations direct."""

from collections.abc import Callable
from dataclasses import is_dataclass
from datetime import datetime
from enum import StrEnum
from functools import cache, partial
from types import UnionType
from typing import Any, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

from google.protobuf.message import Message as Proto

from turnwire._bodies import decode_body
from turnwire._enums import members
from turnwire._message import Message
from turnwire._times import from_duration, from_timestamp

T = TypeVar("T")
_Convert = Callable[[Any], Any]


class _Plan(NamedTuple):
    defaults: list[Any]
    when_set: dict[object, tuple[int, _Convert]]
    """By the proto's field."""
    always: list[tuple[int, str, _Convert]]
    """Lists, dicts and records, of which each reader needs its own."""


def read(record: type[T], proto: Proto) -> T:
    defaults, when_set, always = _plan(record, type(proto))  # type: ignore[arg-type]
    values = defaults.copy()
    for field, value in proto.ListFields():
        if place := when_set.get(field):
            values[place[0]] = place[1](value)
    for index, name, convert in always:
        values[index] = convert(getattr(proto, name))
    return record(*values)


@cache
def _plan(record: type, proto: type[Proto]) -> _Plan:
    """Most fields of a large record are unset, and so share their values."""
    defaults, when_set, always = _Plan([], {}, [])
    for index, (name, hint) in enumerate(get_type_hints(record).items()):
        optional = isinstance(hint, UnionType)
        convert = _converter(get_args(hint)[0] if optional else hint)
        field = proto.DESCRIPTOR.fields_by_name[name]
        defaults.append(default := None if optional else convert(getattr(proto(), name)))
        if optional and field.has_presence and not field.message_type:
            when_set[field] = index, partial(_unless_empty, convert)
        elif isinstance(default, str | int | float | datetime | None):
            when_set[field] = index, convert
        else:
            always.append((index, name, convert))
    return _Plan(defaults, when_set, always)


def _unless_empty(convert: _Convert, value: Any) -> Any:
    return convert(value) if value else None


def _converter(hint: Any) -> _Convert:
    if get_origin(hint) is list:
        each = _converter(get_args(hint)[0])
        return lambda values: [each(value) for value in values]
    if get_origin(hint) is dict:
        return dict
    if hint is Any:
        return partial(decode_body, unset=None)
    if hint is datetime:
        return from_timestamp
    if hint is float:
        return lambda value: value if isinstance(value, float) else from_duration(value)
    if issubclass(hint, StrEnum):
        return members(hint).get
    if is_dataclass(hint):
        return partial(read, hint)  # type: ignore[arg-type]
    return Message if hint is Message else lambda value: value

"""Turns actor state into its stored record and back. The two have the same name and fields."""

import dataclasses
import types
import typing
from collections.abc import Callable
from functools import cache
from itertools import compress
from operator import attrgetter
from typing import Any, TypeVar

from google.protobuf.message import DecodeError

from turnwire_api import internal
from turnwire_services.errors import StoreError

T = TypeVar("T")
Convert = Callable[[Any], Any]


def encode(state: object) -> bytes:
    sort: type = type(state)
    encoded: bytes = getattr(internal, sort.__name__)(**_fields_of(sort)(state)).SerializeToString()
    return encoded


def decode(sort: type[T], data: bytes) -> T:
    try:
        record = getattr(internal, sort.__name__).FromString(data)
    except (DecodeError, TypeError) as error:
        raise StoreError(f"a stored {sort.__name__} is damaged: {error}") from error
    return typing.cast(T, _reader(typing.cast(type, sort))(record))


def _hints(sort: type) -> dict[str, Any]:
    hints = typing.get_type_hints(sort)
    return {field.name: hints[field.name] for field in dataclasses.fields(sort)}


def _nested(hint: Any) -> type | None:
    """The dataclass that a field is, or holds."""
    found = (part for part in (hint, *typing.get_args(hint)) if dataclasses.is_dataclass(part))
    return typing.cast(type | None, next(found, None))


def _each(hint: Any, convert: Convert) -> Convert:
    container = typing.get_origin(hint)
    if container is dict:
        return lambda values: {key: convert(values[key]) for key in values}
    if container in (list, tuple):
        return lambda values: container(map(convert, values))
    return convert


@cache
def _fields_of(sort: type) -> Callable[[Any], dict[str, Any]]:
    hints = _hints(sort)
    names, values_of = tuple(hints), attrgetter(*hints, "__class__")
    converted = [
        (name, _each(hint, _fields_of(inner)))
        for name, hint in hints.items()
        if (inner := _nested(hint))
    ]

    def fields(state: Any) -> dict[str, Any]:
        values = values_of(state)
        found = dict(compress(zip(names, values, strict=False), values))
        for name, convert in converted:
            if name in found:
                found[name] = convert(found[name])
        return found

    return fields


@cache
def _reader(sort: type) -> Convert:
    def getter(name: str, hint: Any) -> Convert:
        inner, get = _nested(hint), attrgetter(name)
        container = typing.get_origin(hint)
        if inner is None:
            return (lambda record: container(get(record))) if container else get
        convert = _each(hint, _reader(inner))
        if container in (types.UnionType, typing.Union):
            return lambda record: convert(get(record)) if record.HasField(name) else None
        return lambda record: convert(get(record))

    getters = [getter(name, hint) for name, hint in _hints(sort).items()]
    return lambda record: sort(*[get(record) for get in getters])

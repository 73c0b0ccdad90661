"""Turns actor state into its stored record and back. The two have the same name and fields."""

import dataclasses
import types
import typing
from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar

from google.protobuf.message import DecodeError
from google.protobuf.message import Message as Proto

from turnwire_api import internal
from turnwire_services.errors import StoreError

T = TypeVar("T")
P = TypeVar("P", bound=Proto)
Convert = Callable[[Any], Any]

# By a field's shape, and whether it holds other state.
_COPIES = {
    ("one", False): "record.{name} = value",
    ("list", False): "record.{name}.extend(value)",
    ("map", False): "record.{name}.update(value)",
    ("one", True): "inner = record.{name}; inner.SetInParent(); write_{name}(value, inner)",
    ("list", True): "for item in value: write_{name}(item, record.{name}.add())",
    ("map", True): "for key in value: write_{name}(value[key], record.{name}[key])",
}


def encode(state: object) -> bytes:
    sort: type = type(state)
    new, write = _encoder(sort)
    write(state, record := new())
    return record.SerializeToString()


@cache
def _encoder(sort: type) -> tuple[type[Proto], Callable[[Any, Any], None]]:
    return getattr(internal, sort.__name__), _writer(sort)


def parse(sort: type[P], data: bytes) -> P:
    try:
        return sort.FromString(data)
    except (DecodeError, TypeError) as error:
        raise StoreError(f"a stored {sort.__name__} is damaged: {error}") from error


def decode(sort: type[T], data: bytes) -> T:
    record = parse(getattr(internal, sort.__name__), data)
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
def _writer(sort: type) -> Callable[[Any, Any], None]:
    """Compiles a line for each field, as dataclasses do: a loop over them takes thrice as long."""
    lines = ["def write(state, record):"]
    scope: dict[str, Any] = {}
    for name, hint in _hints(sort).items():
        inner, container = _nested(hint), typing.get_origin(hint)
        if inner:
            scope[f"write_{name}"] = _writer(inner)
        shape = "map" if container is dict else "list" if container in (list, tuple) else "one"
        copy = _COPIES[shape, inner is not None].format(name=name)
        lines.append(f"    if value := state.{name}:\n        {copy}")
    exec("\n".join(lines), scope)
    return typing.cast(Callable[[Any, Any], None], scope["write"])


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

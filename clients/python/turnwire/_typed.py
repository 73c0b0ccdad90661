"""Stores a value whose type is declared, and gives it back as that type.

A worker's state and a step's result are stored as bodies, which know no Python class. A `Codec`
restores the class through pydantic, so it takes whatever pydantic does: models, dataclasses, enums,
dates, and containers of them.
"""

import inspect
from collections.abc import Callable
from functools import lru_cache, partial
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, Union, get_args, get_origin

from google.protobuf.message import Message as Proto

from turnwire._bodies import decode_body, encode_state, to_json
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from pydantic import TypeAdapter

_AS_STORED = (Any, str, bytes, None, NoneType)
_REMEMBERED = 16_384


class Codec:
    """With `Any`, or a type that pydantic does not know, values come back as they are stored."""

    def __init__(self, declared: Any) -> None:
        self.declared = declared
        self.name = declared.__name__ if isinstance(declared, type) else str(declared)
        self._adapter = None if declared in _AS_STORED else _adapter_for(declared)
        self._written: set[int] = set()

    def encode(self, value: Any) -> pb.Body:
        if self._adapter is None or isinstance(value, str | bytes | Proto):
            return encode_state(value)
        plain = self._adapter.dump_python(
            value, mode="json", by_alias=True, round_trip=True, warnings=False
        )
        return pb.Body(json=to_json(plain))

    def decode(self, body: pb.Body) -> Any:
        """Raises `ValueError` if what is stored does not fit the type."""
        if self._adapter is None or body.HasField("message"):
            return decode_body(body, unset=b"")
        if body.HasField("json"):
            return self._adapter.validate_json(body.json)
        return self._adapter.validate_python(decode_body(body))

    def note_written(self, body: pb.Body) -> None:
        if text := body.json:
            if len(self._written) == _REMEMBERED:
                self._written.clear()
            self._written.add(hash(text))

    def wrote(self, body: pb.Body) -> bool:
        """Whether this is JSON that it encoded lately, and so would encode alike again."""
        return hash(body.json) in self._written

    def initial(self) -> Any:
        """The state of a session that has saved none."""
        declared = self.declared
        if get_origin(declared) is Annotated:
            declared = get_args(declared)[0]
        if declared is Any:
            return b""
        if get_origin(declared) in (Union, UnionType) and NoneType in get_args(declared):
            return None
        try:
            return (get_origin(declared) or declared)()
        except (TypeError, ValueError):
            raise TypeError(
                f"the session has no state yet, and {self.name}() cannot make one: give each "
                f"field a default, or declare Worker[{self.name} | None]"
            ) from None


def _adapter_for(declared: Any) -> "TypeAdapter[Any] | None":
    # Importing pydantic takes longer than a short script runs.
    from pydantic import PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter

    try:
        adapter: TypeAdapter[Any] = TypeAdapter(declared)
        adapter.rebuild()
    except (PydanticUserError, PydanticUndefinedAnnotation):
        return None
    return adapter


UNTYPED = Codec(Any)
_cached = lru_cache(maxsize=1024)(Codec)


def codec_for(declared: Any) -> Codec:
    try:
        hash(declared)
    except TypeError:
        return Codec(declared)
    return _cached(declared)


def annotation(function: Callable[..., Any], *, of_result: bool) -> Any:
    """The declared type of a function's result or first parameter, or `Any` if it has none."""
    if of_result and isinstance(function, type):
        return function
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return Any
    declared = (
        signature.return_annotation
        if of_result
        else next((each.annotation for each in signature.parameters.values()), signature.empty)
    )
    if isinstance(declared, str):
        while isinstance(function, partial):
            function = function.func
        try:
            # Only this one: the others may name what is imported for type checkers alone.
            return eval(declared, getattr(inspect.unwrap(function), "__globals__", {}))
        except (NameError, AttributeError, SyntaxError, TypeError):
            return Any
    return Any if declared is signature.empty else declared

"""Actor state survives its stored record, field for field."""

import dataclasses
import typing
from itertools import count

import pytest

from turnwire_api import internal
from turnwire_services.errors import StoreError
from turnwire_services.store.codec import decode, encode
from turnwire_services.store.record_types import STORED_FIELDS, STORED_NAMES

STATE = {name: cls for cls, name in STORED_NAMES.items()}
STORED = list(internal.Terms.DESCRIPTOR.file.message_types_by_name)


def filled(hint, numbers):
    """A value of this type in which nothing is a default, and no two numbers are alike."""
    container, parts = typing.get_origin(hint), typing.get_args(hint)
    if dataclasses.is_dataclass(hint):
        hints = typing.get_type_hints(hint)
        return hint(*(filled(hints[field.name], numbers) for field in dataclasses.fields(hint)))
    if container is dict:
        return {filled(parts[0], numbers): filled(parts[1], numbers)}
    if container in (list, tuple):
        return container(filled(parts[0], numbers) for _ in range(2))
    if parts:
        return filled(parts[0], numbers)
    number = next(numbers)
    return {str: f"é{number}", bytes: b"\xff", bool: True, float: number + 0.5}.get(hint, number)


@pytest.mark.parametrize("name", STORED)
def test_every_field_is_stored_and_read_back(name):
    sort = STATE[name]
    fields = {STORED_FIELDS.get(field.name, field.name) for field in dataclasses.fields(sort)}
    assert fields == set(getattr(internal, name).DESCRIPTOR.fields_by_name)
    state = filled(sort, count(1))
    assert decode(sort, encode(state)) == state


def test_a_damaged_record_is_a_storage_error():
    with pytest.raises(StoreError, match="Session is damaged"):
        decode(STATE["Session"], b"\xff\xff")

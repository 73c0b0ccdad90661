"""Turns actor state into its stored record and back."""

from typing import TypeVar, cast

from google.protobuf.message import DecodeError
from google.protobuf.message import Message as Proto

from turnwire_services.errors import StoreError
from turnwire_services.store.generated_codec import READERS, WRITERS

T = TypeVar("T")
P = TypeVar("P", bound=Proto)


def encode(state: object) -> bytes:
    new, write = WRITERS[type(state)]
    write(state, record := new())
    return record.SerializeToString()


def decode(record_type: type[T], data: bytes) -> T:
    proto, read = READERS[record_type]
    return cast(T, read(parse(proto, data)))


def parse(proto: type[P], data: bytes) -> P:
    try:
        return proto.FromString(data)
    except (DecodeError, TypeError) as error:
        raise StoreError(f"a stored {proto.__name__} is damaged: {error}") from error

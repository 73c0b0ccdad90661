"""Reads entries. Nearly all are pieces of text, which get a path four times as fast as `read`."""

from dataclasses import fields, make_dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from turnwire._enums import EntryKind
from turnwire._history_records import Entry
from turnwire._reading import read
from turnwire._times import from_timestamp
from turnwire_api import v1 as pb

_TEXTS = {pb.ENTRY_KIND_TEXT: EntryKind.TEXT, pb.ENTRY_KIND_THOUGHT: EntryKind.THOUGHT}

_Unfrozen = make_dataclass("_Unfrozen", [(f.name, Any, None) for f in fields(Entry)], slots=True)
"""A frozen class sets each field through a call. This has the same slots, so it can become one."""


def read_entry(proto: pb.Entry) -> Entry:
    if (kind := _TEXTS.get(proto.kind)) is None:
        return read(Entry, proto)
    at = proto.at
    entry: Entry = _Unfrozen(
        proto.position,
        _instant(at.seconds, at.nanos),
        proto.session,
        proto.turn_id or None,
        proto.message_id or None,
        kind,
        proto.text,
        proto.cut,
        step=proto.step or None,
    )
    entry.__class__ = Entry
    return entry


@lru_cache(maxsize=256)
def _instant(seconds: int, nanos: int) -> datetime:
    """The pieces of one commit share their time."""
    return from_timestamp(Timestamp(seconds=seconds, nanos=nanos))

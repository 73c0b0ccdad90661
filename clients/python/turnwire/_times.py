"""Durations and instants, between Python and the wire."""

import math
from datetime import UTC, datetime, timedelta

from google.protobuf.duration_pb2 import Duration
from google.protobuf.timestamp_pb2 import Timestamp

from turnwire._errors import invalid

Seconds = float | timedelta
Instant = datetime | float

_EPOCH = datetime.fromtimestamp(0, UTC)


def to_seconds(field: str, span: Seconds) -> float:
    if isinstance(span, timedelta):
        return span.total_seconds()
    try:
        if not math.isnan(span):
            return span
    except OverflowError:
        raise invalid(field, f"{field} is out of range") from None
    raise invalid(field, f"{field} must be a number of seconds, not {span!r}")


def to_duration(field: str, span: Seconds | None) -> Duration | None:
    if span is None:
        return None
    duration = Duration()
    try:
        duration.FromTimedelta(timedelta(seconds=to_seconds(field, span)))
    except (ValueError, OverflowError) as error:
        raise invalid(field, f"{field} must be a finite duration, not {span!r}") from error
    return duration


def to_timestamp(field: str, at: Instant | None) -> Timestamp | None:
    """A naive datetime is local time, as everywhere in Python."""
    if at is None:
        return None
    stamp = Timestamp()
    try:
        when = at.astimezone(UTC) if isinstance(at, datetime) else datetime.fromtimestamp(at, UTC)
        stamp.FromDatetime(when)
    except (ValueError, OverflowError, OSError) as error:
        raise invalid(field, f"{field} must be a datetime or Unix seconds, not {at!r}") from error
    return stamp


def from_duration(duration: Duration) -> float:
    return duration.seconds + duration.nanos / 1e9


def from_timestamp(stamp: Timestamp) -> datetime:
    return _EPOCH + timedelta(0, stamp.seconds, stamp.nanos // 1000)

"""Checks of a request's plain values."""

from collections.abc import Sized

from google.protobuf.duration_pb2 import Duration
from google.protobuf.timestamp_pb2 import Timestamp

from turnwire_actors.kernel.address import check_name
from turnwire_actors.kernel.limits import Limits
from turnwire_actors.kernel.refusal import invalid, quoted
from turnwire_actors.kernel.times import seconds_of
from turnwire_api import v1 as pb

PAGE_SIZE, MAX_PAGE_SIZE = 100, 1000
MAX_IDS = 10_000
_MAX_YEARS = 100
_TRACE_STATE_CHARS = 512
_YEAR = 365 * 24 * 3600
_EMPTY_BODY_BYTES = 2  # A field's tag, and a length of 0.


def body_of(
    limits: Limits, body: pb.Body, *, limit: str = "body_bytes", optional: bool = False
) -> bytes:
    encoded = body.SerializeToString()
    if len(encoded) > getattr(limits, limit):
        # The limit is on the content, without the few bytes that frame it.
        content = pb.Body(data=b"-" * getattr(limits, limit))
        if len(encoded) > content.ByteSize():
            raise limits.exceeded(limit, f"it has about {len(encoded)} bytes")
    elif len(encoded) <= _EMPTY_BODY_BYTES and not optional:
        raise invalid("body", "is empty")
    return encoded


def label(limits: Limits, value: str, field: str) -> str:
    """A short key or id that the caller chose."""
    if len(value) > limits.name_chars:
        raise limits.exceeded("name_chars", f"{field} has {len(value)} characters")
    if not value.isprintable():
        raise invalid(field, f"{quoted(value)} has a character that is not printable")
    return value


def trace_state(value: str) -> str:
    """As many whole entries as fit. A trace must never be the reason that a send is refused."""
    fits = len(value) <= _TRACE_STATE_CHARS
    return value if fits else value[: _TRACE_STATE_CHARS + 1].rpartition(",")[0]


def name(limits: Limits, value: str, field: str) -> str:
    return check_name(label(limits, value, field), field)


def text(limits: Limits, value: str, field: str) -> str:
    if len(value) > limits.text_chars:
        raise limits.exceeded("text_chars", f"{field} has {len(value)} characters")
    return value


def required(value: str, field: str) -> str:
    if not value:
        raise invalid(field, "is required")
    return value


def error_text(limits: Limits, value: str) -> str:
    """An error is shortened rather than refused: the failure that it reports must get through."""
    return value if len(value) <= limits.text_chars else value[: limits.text_chars - 3] + "..."


def check_items(limits: Limits, values: Sized, field: str) -> None:
    limits.check("list_items", len(values), f"the items of {field}")


def check_ids(values: Sized, field: str) -> None:
    if len(values) > MAX_IDS:
        raise invalid(field, f"has {len(values)} ids, and one call takes {MAX_IDS}")


def seconds(value: Duration, field: str) -> float:
    found = seconds_of(value)
    if not 0 < found <= _MAX_YEARS * _YEAR:
        raise invalid(field, f"must be more than 0 and at most {_MAX_YEARS} years, not {found:g} s")
    return found


def delay(value: Duration, field: str) -> float:
    """As `seconds`, but it may be none."""
    found = seconds_of(value)
    if not 0 <= found <= _MAX_YEARS * _YEAR:
        raise invalid(field, f"must be from 0 to {_MAX_YEARS} years, not {found:g} s")
    return found


def moment(value: Timestamp, now: float, field: str) -> float:
    """A time in the past is now."""
    found = seconds_of(value)
    if found > now + _MAX_YEARS * _YEAR:
        raise invalid(field, f"is more than {_MAX_YEARS} years away")
    return max(found, now)


def page_size(size: int) -> int:
    return min(size or PAGE_SIZE, MAX_PAGE_SIZE)


def page_number(token: str) -> int:
    if token and not (token.isascii() and token.isdigit() and len(token) <= 13):
        raise invalid("page_token", f"{quoted(token)} did not come from this listing")
    return int(token or 0)

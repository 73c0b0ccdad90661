"""Unix seconds, as the protos carry them."""

from google.protobuf.duration_pb2 import Duration
from google.protobuf.timestamp_pb2 import Timestamp


def timestamp(seconds: float) -> Timestamp | None:
    """None for 0, which the actors use for "never"."""
    return Timestamp(seconds=int(seconds), nanos=int(seconds % 1 * 1e9)) if seconds else None


def duration(seconds: float) -> Duration:
    seconds = max(seconds, 0.0)
    return Duration(seconds=int(seconds), nanos=int(seconds % 1 * 1e9))


def set_time(field: Timestamp, seconds: float) -> None:
    if seconds:
        field.seconds = int(seconds)
        field.nanos = int(seconds % 1 * 1e9)


def seconds_of(value: Timestamp | Duration) -> float:
    return value.seconds + value.nanos / 1e9

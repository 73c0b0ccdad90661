"""The words that people, JSON and metrics use for enum values."""

import re
from functools import cache

from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper


@cache
def word(enum: EnumTypeWrapper, value: int) -> str:
    """`word(pb.Outcome, pb.OUTCOME_TIMED_OUT)` is "timed_out"."""
    prefix = re.sub(r"(?<!^)(?=[A-Z])", "_", enum.DESCRIPTOR.name)
    return enum.Name(value)[len(prefix) + 1 :].lower()

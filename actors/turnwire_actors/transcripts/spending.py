"""What each session has spent. It is kept as a sum, so that it outlasts retention."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass

from turnwire_actors.context import Context
from turnwire_api import v1 as pb

_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_MOST_TOKENS = 2**64 - 1


@dataclass(slots=True)
class Spent:
    key: str
    """The session's."""
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost: float = 0.0


def spent(context: Context, key: str) -> Spent | None:
    context.effort += 1
    return context.records.get(Spent, key)


def forget_spent(context: Context, key: str) -> None:
    context.records.delete(Spent, key)


def add_spent(context: Context, key: str, usages: Iterable[pb.Usage]) -> None:
    total = spent(context, key) or Spent(key)
    for usage in usages:
        for name in _COUNTS:
            setattr(total, name, min(getattr(total, name) + getattr(usage, name), _MOST_TOKENS))
        total.cost = min(total.cost + usage.cost, sys.float_info.max)
    context.records.put(total)

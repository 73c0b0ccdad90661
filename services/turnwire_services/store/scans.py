"""Reads all of a project's unfinished or timed mail a page at a time, so that a load can pause."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from turnwire_actors import Tally
from turnwire_services.fibers import spend

COUNTED_ROWS, TIMED_ROWS = 2048, 512
_COUNTED_PER_EFFORT = 6

COUNT = (
    "SELECT recipient, queue, kind, state, sum(messages), min(enqueued_at), max(key), count(*) "
    "FROM ({}) page GROUP BY 1, 2, 3, 4 ORDER BY 1, 2"
)
"""It surrounds a query for a page of these columns, in order of recipient, queue and key."""
COUNTED = "recipient, queue, kind, state, enqueued_at, key, 1 AS messages"


def tallies(count_after: Callable[[str, int, int], Sequence[Any]], to: str) -> Iterator[Tally]:
    """`count_after` runs COUNT on what follows a recipient, queue and key. It begins at `to`."""

    def parts() -> Iterator[Any]:
        edge, counted = (to, 0, 0), COUNTED_ROWS
        while counted == COUNTED_ROWS:
            yield from (rows := count_after(*edge))
            edge = max(map(itemgetter(0, 1, 6), rows), default=edge)
            counted = sum(row[7] for row in rows)
            spend(counted // _COUNTED_PER_EFFORT)

    for _, of_queue in groupby(parts(), itemgetter(0, 1)):
        yield from _summed(of_queue)


def due_times(read_after: Callable[[float, int], Sequence[Any]]) -> Iterator[tuple[int, float]]:
    """`read_after` gives a page of numbers and times, in order of time and then number."""
    number, due, has_more = 0, -math.inf, True
    while has_more:
        rows = read_after(due, number)
        for number, due in rows:
            yield number, due
        has_more = len(rows) == TIMED_ROWS


def _summed(parts: Iterable[Any]) -> list[Tally]:
    """A long queue has parts in many pages."""
    sums: dict[tuple[int, int], Tally] = {}
    for to, queue, kind, state, messages, oldest, *_ in parts:
        if earlier := sums.get((kind, state)):
            messages, oldest = messages + earlier.messages, min(oldest, earlier.oldest)
        sums[kind, state] = Tally(to, queue, kind, state, messages, oldest)
    return sorted(sums.values())

"""Segments: runs that began in one mailbox's queue, and whose numbers need not be consecutive.

A segment's row of `runs` also has its `recipient`, its `last` number, when it was enqueued, how
many of its messages are still `waiting`, and its `members`: their positions, each between commas.
Those columns are empty for any other run.
"""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any

from turnwire_actors import AMBIENT, BUNDLE_SPAN, Message, delivery
from turnwire_api import v1 as pb
from turnwire_services.store.bundles import StoredBundle

COUNTED = (
    f"recipient, {AMBIENT} AS queue, {pb.KIND_INFORMATIONAL} AS kind, {delivery.QUEUED} AS state, "
    "enqueued_at, last AS key, waiting AS messages"
)
"""As `scans.COUNTED`."""
_LISTED = 32


def members_of(positions: Iterable[int]) -> str:
    return f",{','.join(map(str, positions))},"


def run_holding(key: str, find: str, segments: str) -> str:
    """SQL for the key of the run that a message's key is in, or NULL.

    `find` names the function that searches text, and `segments` the table with its index of them.
    """
    return (
        f"coalesce((SELECT CASE WHEN members = '' AND key + size > {key} THEN key END FROM runs "
        f"WHERE key <= {key} ORDER BY key DESC LIMIT 1), (SELECT key FROM {segments} "
        f"WHERE members != '' AND key BETWEEN {key} - {BUNDLE_SPAN} AND {key} "
        f"AND {find}(members, ',' || ({key} - key) || ',') > 0 LIMIT 1))"
    )


def with_waiting(
    alone: list[Message],
    after: int,
    limit: int,
    list_after: Callable[[int, int], Sequence[Any]],
    read: Callable[[list[int]], Iterable[StoredBundle]],
) -> list[Message]:
    """A page of a mailbox's queue, given that page of its messages that have rows of their own.

    `list_after` gives the key, last number and waiting count of so many of its waiting segments.
    """
    found: list[Message] = []
    cursor, has_more = after, True
    while has_more and len(found) < limit:
        listed, keys, wanted = list_after(cursor, _LISTED), [], limit - len(found)
        has_more = len(listed) == _LISTED
        for key, last, waiting in listed:
            if wanted <= 0:
                has_more = True
                break
            cursor, wanted = last, wanted - waiting
            if waiting:
                keys.append(key)
        for segment in read(keys) if keys else ():
            found += segment.waiting(after)
    if alone and found:
        found = sorted(alone + found, key=attrgetter("number"))
    return found[:limit] or alone

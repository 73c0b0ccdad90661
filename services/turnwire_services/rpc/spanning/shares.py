"""Makes one call in each of many projects. Each project's answer is its *share*."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import nullcontext
from itertools import islice
from typing import Any

from turnwire_actors import Caller
from turnwire_services.node import Node

_CALLS_AT_ONCE = 16
"""These share a batch, and so one commit. More would make that batch long."""


async def shares(
    node: Node, caller: Caller, name: str, requests: Iterable[tuple[str, Any]]
) -> AsyncIterator[Any]:
    """Takes each project with its request, and gives the answers in order. Raises any refusal."""
    unasked = iter(requests)
    group = list(islice(unasked, _CALLS_AT_ONCE))
    # Or a burst of such calls would put thousands of shares ahead of every response.
    async with node.one_at_a_time[name] if len(group) == _CALLS_AT_ONCE else nullcontext():
        while group:
            calls = (node.router.call(name, caller, request, project) for project, request in group)
            for share in await asyncio.gather(*calls, return_exceptions=True):
                if isinstance(share, BaseException):
                    try:
                        raise share
                    finally:
                        del share  # Its traceback holds this frame, which would make a cycle.
                yield share
            group = list(islice(unasked, _CALLS_AT_ONCE))

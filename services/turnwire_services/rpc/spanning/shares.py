"""Makes one call in each of many projects. Each project's answer is its *share*."""

import asyncio
from collections.abc import AsyncIterator, Iterable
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
    while group := list(islice(unasked, _CALLS_AT_ONCE)):
        calls = (node.router.call(name, caller, request, project) for project, request in group)
        for share in await asyncio.gather(*calls, return_exceptions=True):
            if isinstance(share, BaseException):
                raise share
            yield share

"""How calls and answers travel between nodes."""

import asyncio
from collections import deque
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, Generic, TypeVar

from google.protobuf.descriptor_pool import Default
from google.protobuf.message import Message as Proto
from google.protobuf.message_factory import GetMessageClass

from turnwire_actors import MIB, Caller, Refusal
from turnwire_api import internal
from turnwire_api import v1 as pb

F = TypeVar("F", bound=Proto)

SERVICE = "turnwire.internal.NodeService"
FRAME_BYTES = MIB
_ITEM_BYTES = 256


@lru_cache(maxsize=4096)
def encode_caller(caller: Caller) -> bytes:
    fields = internal.RelayedCaller.DESCRIPTOR.fields_by_name
    return internal.RelayedCaller(**{n: getattr(caller, n) for n in fields}).SerializeToString()


@lru_cache(maxsize=4096)
def decode_caller(data: bytes) -> Caller:
    c = internal.RelayedCaller.FromString(data)
    roles, projects = frozenset(c.roles), frozenset(c.projects) or None
    return Caller(
        c.name, c.origin, roles, projects, c.home, c.token, c.link, c.turn, c.worker, c.owner,
        c.generation or 1,
    )  # fmt: skip


@cache
def parser_of(type: str) -> Callable[[bytes], Any]:
    return GetMessageClass(Default().FindMessageTypeByName(type)).FromString


def decode_refusal(refusal: pb.Refusal) -> Refusal:
    return Refusal(getattr(pb, f"REASON_{refusal.reason}"), refusal.message, **refusal.metadata)


class Frames(Generic[F]):
    """Gathers items into frames while the last frame is being written."""

    def __init__(self, new: type[F]) -> None:
        self._new = new
        self._frames: deque[F] = deque()
        self._bytes = 0
        self._ready = asyncio.Event()

    def with_room(self, size: int = 0) -> F:
        size += _ITEM_BYTES
        if not self._frames or self._bytes + size > FRAME_BYTES:
            self._frames.append(self._new())
            self._bytes = 0
            self._ready.set()
        self._bytes += size
        return self._frames[-1]

    async def next(self) -> bytes:
        while not self._frames:
            self._ready.clear()
            await self._ready.wait()
        return self._frames.popleft().SerializeToString()

"""An exchange's results, gathered into frames until its client reads them."""

from collections import deque
from collections.abc import Callable
from functools import lru_cache, partial

from google.protobuf.message import Message as Proto

from turnwire_actors import MIB
from turnwire_api import v1 as pb

FRAME_BYTES = 3 * MIB
_LARGE_BYTES = 64 * 1024
_SHARED = ("wait", "ask")
"""Any number of calls may have the same answer in these fields."""
_LOW_BITS = [bytes((128 | bits,)) for bits in range(128)]


def _varint(number: int) -> bytes:
    if number < 128:
        return bytes((number,))
    return _LOW_BITS[number & 127] + _cached_varint(number >> 7)


_cached_varint = lru_cache(maxsize=4096)(_varint)


def _tag(message: type[Proto], field: str, *, is_number: bool = False) -> bytes:
    return _varint(message.DESCRIPTOR.fields_by_name[field].number << 3 | (0 if is_number else 2))


_RESULTS, _ID = _tag(pb.ExchangeResponse, "results"), _tag(pb.Result, "id", is_number=True)
_TAGS = {field: _tag(pb.Result, field) for field in pb.Result.DESCRIPTOR.fields_by_name}


def _encode(id: int, field: str, answer: Proto) -> bytes:
    """A frame of one result. Protobuf would copy the answer three times to put it in one."""
    content = answer.SerializeToString()
    head = _ID + _varint(id) + _TAGS[field] + _cached_varint(len(content))
    return b"".join((_RESULTS, _cached_varint(len(head) + len(content)), head, content))


class Frames:
    """Protobuf merges concatenated messages, so frames of one result join to make one of many."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[bytes | Callable[[], bytes], int]] = deque()

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def add(self, id: int, field: str, answer: Proto) -> int:
        """Returns the result's size."""
        encoded = _encode(id, field, answer)
        is_shared = len(encoded) > _LARGE_BYTES and field in _SHARED
        result = partial(_encode, id, field, answer) if is_shared else encoded
        self._waiting.append((result, len(encoded)))
        return len(encoded)

    def take(self) -> bytes:
        parts: list[bytes] = []
        room = FRAME_BYTES
        while self._waiting and (self._waiting[0][1] <= room or not parts):
            result, size = self._waiting.popleft()
            parts.append(result if isinstance(result, bytes) else result())
            room -= size
        return b"".join(parts)

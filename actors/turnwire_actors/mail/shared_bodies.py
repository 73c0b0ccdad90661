"""A large body that is sent to a room is stored once, for all of its copies."""

from dataclasses import dataclass
from typing import Any

from turnwire_actors.kernel.base import Kernel
from turnwire_actors.mail import keys


@dataclass(slots=True)
class SharedBody:
    key: str
    """The number of the room's message."""
    body: bytes


@dataclass(slots=True)
class SharedBodyUsers:
    """Counts the copies that have not ended. It stands apart, so the body is written only once."""

    key: str
    count: int


class SharedBodies:
    def __init__(self, kernel: Kernel[Any]) -> None:
        self._kernel, self._records = kernel, kernel.records
        self._latest: SharedBody | None = None

    def share(self, number: int, body: bytes) -> None:
        """The caller counts as its first user."""
        self._records.put(SharedBody(keys.of_number(number), body))
        self._records.put(SharedBodyUsers(keys.of_number(number), 1))

    def get(self, number: int) -> bytes:
        key = keys.of_number(number)
        if not (self._latest and self._latest.key == key):
            self._latest = self._records.get(SharedBody, key) or SharedBody(key, b"")
        return self._latest.body

    def use(self, number: int, users: int = 1) -> None:
        key, kernel = keys.of_number(number), self._kernel
        counted = self._records.get(SharedBodyUsers, key)
        assert counted
        counted.count += users
        if counted.count:
            self._records.put(counted)
        else:
            self._records.delete(SharedBodyUsers, key)
            # It must outlast the last copy, which the same sweep might otherwise leave behind.
            self._records.retire(SharedBody, key, kernel.now + kernel.limits.retention_seconds / 2)

    def release(self, number: int) -> None:
        self.use(number, -1)

    def committed(self) -> None:
        self._latest = None

"""Records of the whole server, such as tokens, which belong to no project."""

from collections.abc import Iterator

from turnwire_actors import Changes, R, Record, Records
from turnwire_services.fibers import in_slices, run_aside
from turnwire_services.store.base import SERVER_RECORDS, Store


class ServerRecords:
    """Once the engine runs, use it only under the engine's lock."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, record_type: type[R], key: str = "") -> R | None:
        return self._records().get(record_type, key)

    def all(self, record_type: type[R]) -> Iterator[R]:
        return self._records().stored(record_type)

    async def read(self, record_type: type[R], key: str = "") -> R | None:
        """As `get`, but a slow store does not block the event loop."""
        return await run_aside(lambda: self.get(record_type, key))

    async def read_all(self, record_type: type[R]) -> list[R]:
        def read() -> list[R]:
            with in_slices():
                return list(self.all(record_type))

        return await run_aside(read)

    async def put(self, record: Record) -> None:
        records = self._records()
        records.put(record)
        await self._store.commit({SERVER_RECORDS: records.changes})

    async def delete(self, record_type: type[Record], key: str) -> None:
        records = self._records()
        records.delete(record_type, key)
        await self._store.commit({SERVER_RECORDS: records.changes})

    def _records(self) -> Records:
        return Records(self._store.reader(SERVER_RECORDS), Changes())

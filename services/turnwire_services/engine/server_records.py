"""Records of the whole server, such as tokens, which belong to no project."""

from collections.abc import Iterator

from turnwire_actors.kernel.batch import Batch
from turnwire_actors.kernel.records import Records
from turnwire_actors.kernel.shelf import R, Record
from turnwire_services.store.base import SERVER_RECORDS, Store


class ServerRecords:
    """Once the engine runs, use it only under the engine's lock."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, sort: type[R], key: str = "") -> R | None:
        return self._records().get(sort, key)

    def all(self, sort: type[R]) -> Iterator[R]:
        return self._records().stored(sort)

    async def put(self, record: Record) -> None:
        records = self._records()
        records.put(record)
        await self._store.commit({SERVER_RECORDS: records.batch})

    async def delete(self, sort: type[Record], key: str) -> None:
        records = self._records()
        records.delete(sort, key)
        await self._store.commit({SERVER_RECORDS: records.batch})

    def _records(self) -> Records:
        return Records(self._store.shelf(SERVER_RECORDS), Batch())

"""PostgreSQL as it was at one moment: a REPEATABLE READ transaction on a borrowed connection."""

from functools import partial

from turnwire_services.store.postgres_database import Database
from turnwire_services.store.postgres_reader import PostgresReader


class PostgresSnapshot:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.opened = database.borrow()

    async def take(self) -> None:
        await self._database.begin_snapshot(self.opened.result())

    def reader(self, project: str) -> PostgresReader:
        read = partial(self._database.read, on=self.opened.result())
        found = read("SELECT id FROM projects WHERE name = $1 AND founded", project)
        return PostgresReader(read, found[0][0] if found else None)

    def close(self) -> None:
        self._database.give_back(self.opened)

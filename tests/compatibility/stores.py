"""An empty database of each kind, which can be dumped as SQL and filled from it."""

import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

from tests.postgres import Postgres

STORED = Path(__file__).with_name("stored")


class Sqlite:
    url = None

    def __init__(self, folder):
        (folder / "data").mkdir()
        self._path = folder / "data" / "turnwire.db"

    def dump(self):
        with closing(sqlite3.connect(self._path)) as db:
            stamps = [
                f"PRAGMA {name} = {db.execute(f'PRAGMA {name}').fetchone()[0]};"
                for name in ("application_id", "user_version")
            ]
            return "\n".join([*stamps, *db.iterdump(), ""])

    def fill(self, script):
        with closing(sqlite3.connect(self._path)) as db:
            db.executescript(script)


@contextmanager
def sqlite(folder):
    yield Sqlite(folder)


class Postgresql:
    def __init__(self, server):
        self._server = server
        self.url = server.new_database()

    def dump(self):
        # As the other nodes would in time. Otherwise a reader waits out the killed node's lease.
        self._server.sql("UPDATE turnwire.nodes SET alive = false", self.url)
        lines = self._server.run("pg_dump", "--no-owner", "--inserts", self.url).splitlines()
        return "".join(f"{line}\n" for line in lines if line and not line.startswith(("--", "\\")))

    def fill(self, script):
        self._server.sql(script, self.url)


@contextmanager
def postgresql(folder):
    with Postgres() as server:
        yield Postgresql(server)


STORES = {"sqlite": sqlite, "postgresql": postgresql}

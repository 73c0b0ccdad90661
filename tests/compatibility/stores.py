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

    def change(self, statement):
        """Returns how many rows it changed."""
        with closing(sqlite3.connect(self._path)) as db, db:
            return db.execute(statement).rowcount

    def blobs(self, label, column, table):
        """The label and the column, in hexadecimal, of each row."""
        with closing(sqlite3.connect(self._path)) as db:
            return db.execute(f"SELECT {label}, hex({column}) FROM {table}").fetchall()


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
        file = self._server.folder / "fill.sql"  # A script may be too long for an argument.
        file.write_text(script)
        file.chmod(0o644)
        self._server.run("psql", "-Xq1", "-v", "ON_ERROR_STOP=1", "-d", self.url, "-f", file)

    def change(self, statement):
        """Returns how many rows it changed."""
        counted = f"WITH changed AS ({statement} RETURNING 1) SELECT count(*) FROM changed"
        return int(self._sql(counted))

    def blobs(self, label, column, table):
        """The label and the column, in hexadecimal, of each row."""
        rows = self._sql(f"SELECT {label}, encode({column}, 'hex') FROM {table}")
        return [row.split("|") for row in rows.splitlines()]

    def set_clock_back(self, seconds):
        """Nodes take their time from the database. This changes it in this one database only."""
        self._server.sql(
            "ALTER FUNCTION pg_catalog.clock_timestamp RENAME TO true_clock;"
            "CREATE FUNCTION pg_catalog.clock_timestamp() RETURNS timestamptz "
            f"RETURN true_clock() - make_interval(secs => {seconds})",
            self._server.url(self.url.rpartition("/")[2]),
        )

    def _sql(self, statement):
        return self._server.sql(f"SET search_path = turnwire; {statement}", self.url)


@contextmanager
def postgresql(folder):
    with Postgres() as server:
        yield Postgresql(server)


STORES = {"sqlite": sqlite, "postgresql": postgresql}

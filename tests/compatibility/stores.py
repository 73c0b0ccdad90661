"""An empty database of each kind, which can be dumped as SQL and filled from it."""

import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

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


STORES = {"sqlite": sqlite}

"""Notices at start-up that the database is a restored copy, and records when.

The SQLite store recognises a backup file by itself. Any other copy, such as one of a stopped
server's folder, is recognised by the folder's stamp: an empty file whose time of change is kept in
the database. No copy can keep that time, and it is renewed at each start and stop, so an older
database that is put back beside the stamp does not match it either.
"""

import contextlib
import os
import time
from dataclasses import replace

from turnwire_actors import Lineage
from turnwire_services.data_folder import DataFolder
from turnwire_services.engine.server_records import ServerRecords
from turnwire_services.errors import StoreError
from turnwire_services.store.base import Store
from turnwire_services.store.lineage import after_restore

RESTORE_SIGNAL = "restore.signal"
"""A file by which an operator declares a restore that cannot be noticed."""
_STAMP = "stamp"


def read_lineage(store: Store) -> Lineage:
    return ServerRecords(store).get(Lineage) or Lineage()


async def note_restore(store: Store, now: float) -> None:
    """An engine that is made after this takes nothing that was meant for the lost past."""
    await ServerRecords(store).put(after_restore(read_lineage(store), now))


async def notice_restore(store: Store, folder: DataFolder, *, restored: bool) -> None:
    """With `restored`, the operator has said that it is one."""
    stamp = folder.path / _STAMP
    identity = str(stamp.stat().st_ctime_ns) if stamp.exists() else None
    if restored or read_lineage(store).identity not in ("", identity):
        await note_restore(store, time.time())
    await renew_stamp(store, folder)


async def renew_stamp(store: Store, folder: DataFolder) -> None:
    # A server on a full disk must still start and stop. Its next start renews the stamp.
    with contextlib.suppress(StoreError, OSError):
        records, lineage = ServerRecords(store), read_lineage(store)
        # The identity is unknown meanwhile, so that a kill here does not look like a restore.
        await records.put(replace(lineage, identity=""))
        stamp = folder.path / _STAMP
        stamp.touch(mode=0o600)
        with stamp.open() as file:
            os.fsync(file.fileno())
        await records.put(replace(lineage, identity=str(stamp.stat().st_ctime_ns)))

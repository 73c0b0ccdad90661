"""The ways to back a server up. Each returns a function that restores it, and starts it again."""

import shutil
import uuid


def backup_file(server):
    file = server.folder / f"{uuid.uuid4().hex}.db"
    with server.sync_client() as client:
        client.backup(file)

    def restore(successor=server):
        server.kill()
        for old in server.data.glob("turnwire.db*"):
            old.unlink()
        shutil.copy(file, server.data / "turnwire.db")
        successor.start()

    return restore


def copy_of_the_folder(server):
    copy = server.folder / uuid.uuid4().hex
    server.stop()
    shutil.copytree(server.data, copy)
    server.start()

    def restore():
        server.kill()
        shutil.rmtree(server.data)
        shutil.copytree(copy, server.data)
        server.start()

    return restore


def copy_of_the_database(server):
    server.stop()
    content = (server.data / "turnwire.db").read_bytes()
    server.start()

    def restore():
        server.stop()
        (server.data / "turnwire.db").write_bytes(content)
        server.start()

    return restore


def dump(server, postgres):
    file = postgres.folder / f"{uuid.uuid4().hex}.dump"
    postgres.run("pg_dump", "-Fc", "-f", file, server.store)

    def restore(successor=server):
        server.stop()
        postgres.run("psql", "-c", "DROP SCHEMA turnwire CASCADE", server.store)
        postgres.run("pg_restore", "--single-transaction", "-d", server.store, file)
        successor.address = server.address
        successor.start()

    return restore

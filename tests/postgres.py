"""A throwaway PostgreSQL, from Debian's package. Import both fixtures into a conftest."""

import contextlib
import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.proxies import free_port, listening, proxy

ADMIN, USER, PASSWORD = "admin", "turnwire", "only-for-tests"
_ACCOUNT = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
# Popen's own `user` makes it fork, which is unsafe while gRPC has threads.
_AS_ACCOUNT = (
    ["/usr/bin/setpriv", "--reuid", _ACCOUNT, "--regid", _ACCOUNT, "--init-groups"]
    if _ACCOUNT
    else []
)


def _program(name):
    found = Path("/usr/lib/postgresql").glob(f"*/bin/{name}")
    newest = max(found, key=lambda path: int(path.parts[-3]), default=None)
    assert newest, "PostgreSQL is not installed: run .ci/programs/postgres.sh"
    return newest


class Postgres:
    """Listens on loopback alone, and syncs to disk as it would in production."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="turnwire-postgres-"))
        self.data = self.folder / "data"
        if _ACCOUNT:
            shutil.chown(self.folder, _ACCOUNT)
        self.port = free_port()
        self._numbers = itertools.count()

    def __enter__(self):
        if is_new := not self.data.exists():
            password = self.folder / "password"
            password.write_text(PASSWORD)
            password.chmod(0o644)
            access = ["-U", ADMIN, "-A", "scram-sha-256", "--pwfile", password]
            self.run("initdb", "-D", self.data, "--no-sync", "-E", "UTF8", "--no-locale", *access)
        self.start()
        if is_new:
            self.sql(f"CREATE USER {USER} PASSWORD '{PASSWORD}'")
        return self

    def __exit__(self, *exception):
        if (self.data / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories="
        self._control("start", "-o", options, "-l", self.folder / "log")

    def crash(self):
        """Stops it with no checkpoint, so that the next start must recover."""
        self._control("stop", "-m", "immediate")

    def use_tls(self, pem):
        """`pem` holds the key and the certificate."""
        path = self.data / "tls.pem"
        path.write_bytes(pem)
        path.chmod(0o600)
        if _ACCOUNT:
            shutil.chown(path, _ACCOUNT)
        for setting in ("ssl_cert_file = 'tls.pem'", "ssl_key_file = 'tls.pem'", "ssl = on"):
            self.sql(f"ALTER SYSTEM SET {setting}")
        self._control("stop")
        self.start()

    def promote(self):
        self.sql("ALTER SYSTEM RESET synchronous_standby_names")
        self._control("reload")
        self._control("promote")

    def synchronous_standby(self):
        """Returns a copy, not yet started. From now on, each commit here waits for it."""
        standby = Postgres()
        self.run("pg_basebackup", "-d", self.url(), "-D", standby.data, "-R", "-N", "-c", "fast")
        self.sql("ALTER SYSTEM SET synchronous_standby_names = '*'")
        self._control("reload")
        return standby

    def url(self, database="postgres", user=ADMIN):
        return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """Its owner is an ordinary user, as in production."""
        name = f"test_{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name} OWNER {USER}")
        return self.url(name, USER)

    def sql(self, statement, url=None):
        return self.run("psql", "-XAtq", "-d", url or self.url(), "-c", statement).strip()

    def _control(self, *arguments):
        self.run("pg_ctl", "-D", self.data, "-w", *arguments)

    def run(self, name, *arguments):
        command = [*_AS_ACCOUNT, _program(name), *arguments]
        done = subprocess.run(command, cwd=self.folder, env={}, capture_output=True, text=True)
        assert done.returncode == 0, f"{name} failed: {done.stdout}{done.stderr}"
        return done.stdout


@contextlib.contextmanager
def pgbouncer(postgres, url, **settings):
    """Yields the URL that leads through it. Keywords replace its defaults."""
    port = free_port()
    users, config = (postgres.folder / f"pgbouncer-{port}.{kind}" for kind in ("txt", "ini"))
    users.write_text(f'"{USER}" "{PASSWORD}"\n')
    settings |= {"listen_addr": "127.0.0.1", "listen_port": port, "unix_socket_dir": ""}
    settings |= {"auth_type": "scram-sha-256", "auth_file": users}
    lines = ["[databases]", f"* = host=127.0.0.1 port={postgres.port}", "[pgbouncer]"]
    config.write_text("\n".join([*lines, *(f"{key} = {settings[key]}" for key in settings), ""]))
    # The database's account may have no way into the clone.
    program = shutil.copy(proxy("pgbouncer"), postgres.folder / f"pgbouncer-{port}")
    with listening([*_AS_ACCOUNT, program, config], port):
        yield url.replace(f":{postgres.port}/", f":{port}/")


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture
def postgres_url(postgres):
    """An empty database."""
    url = postgres.new_database()
    yield url
    postgres.sql(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

"""Opens a connection to whichever of a URL's hosts is writable, and gives it a node's settings."""

import asyncio
import configparser
import contextlib
import os
from typing import TYPE_CHECKING, TypeAlias

from turnwire_services.errors import StartupError, StoreError
from turnwire_services.store.postgres_url import MALFORMED, TLS_FILES, Host, parse_url

try:
    import asyncpg
    from asyncpg.connect_utils import SessionAttribute
except ImportError:
    raise StartupError(
        "PostgreSQL needs the `postgres` extra: "
        'in your clone of Turnwire, run: pip install ".[postgres]"'
    ) from None

if TYPE_CHECKING:
    from asyncpg import Record

Connection: TypeAlias = "asyncpg.Connection[Record]"

FAILURES = (asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError, OSError)

_SETTINGS = {
    "search_path": "turnwire",
    "synchronous_commit": "on",
    "default_transaction_isolation": "read committed",
    # A plan made while a table was small must not scan it once it is large.
    "plan_cache_mode": "force_generic_plan",
    **dict.fromkeys(
        ("enable_seqscan", "enable_bitmapscan", "enable_hashjoin", "enable_mergejoin", "jit"), "off"
    ),
    # A node times its own statements against its lease. If a timeout that was meant for the
    # database's other users ended one sooner, the node would lose all its projects.
    "idle_session_timeout": "0",
    "idle_in_transaction_session_timeout": "0",
    "lock_timeout": "0",
    "transaction_timeout": "0",
}
# Poolers refuse or drop settings that come with the login, so a statement makes them. It skips
# any that this version of PostgreSQL does not have.
_CONFIGURE = """
    SET statement_timeout = 0;
    SELECT set_config(name, value, false) FROM (VALUES {}) settings (name, value)
    WHERE current_setting(name, true) IS NOT NULL
"""
# The driver would judge by what it was told at the login, which a pooler repeats from its cache.
_IF_WRITABLE = "SELECT WHERE current_setting('transaction_read_only') = 'off'"
# The driver asks about each type of array at its first use, which no response should wait for.
_LEARN_TYPES = "SELECT $1::bytea[], $2::int2[], $3::int4[], $4::int8[], $5::float8[]"


def describe(error: BaseException) -> str:
    return "it did not answer in time" if isinstance(error, TimeoutError) else str(error)


class Connector:
    """Tries the hosts in order, beginning with the one that worked last."""

    def __init__(self, url: str, name: str, seconds: float) -> None:
        """Each host gets `seconds` to answer, unless the URL has a `connect_timeout`."""
        self._url, self._name = parse_url(url), name
        self._hosts = list(self._url.hosts)
        self.seconds = self._url.connect_seconds or seconds

    async def connect(self) -> Connection:
        causes: dict[str, list[str]] = {}
        for host in list(self._hosts):
            try:
                async with asyncio.timeout(self.seconds):
                    return await self._open(host)
            except (StoreError, ValueError, configparser.Error, *FAILURES) as error:
                causes.setdefault(self._explain(error), []).append(str(host))
                self.prefer_next_host()
        if self._url.is_ambiguous:  # A host's name or an error could hold part of the password.
            raise StoreError(f"cannot connect to PostgreSQL: it may be that {MALFORMED}")
        listed = "; ".join(f"{', '.join(hosts)}: {cause}" for cause, hosts in causes.items())
        raise StoreError(f"cannot connect to PostgreSQL: {listed}")

    async def connect_again(self) -> Connection:
        """To the host that worked last, and no other: all of a node's connections go to one."""
        try:
            async with asyncio.timeout(self.seconds):
                return await self._open(self._hosts[0])
        except (ValueError, configparser.Error, *FAILURES):
            raise StoreError("cannot open another connection to PostgreSQL") from None

    def prefer_next_host(self) -> None:
        self._hosts.append(self._hosts.pop(0))

    async def _open(self, host: Host) -> Connection:
        connection: Connection = await asyncpg.connect(
            self._url.without_hosts,
            host=host.name,
            port=host.port,
            timeout=self.seconds,
            target_session_attrs=SessionAttribute.any,
            server_settings={"application_name": self._name},
        )
        with contextlib.ExitStack() as undo:
            undo.callback(connection.terminate)
            # A pooler may have added to the name, and nodes find their connections by it.
            settings = {**_SETTINGS, "application_name": self._name}
            rows = ", ".join(f"('{name}', '{value}')" for name, value in settings.items())
            await connection.execute(_CONFIGURE.format(rows))
            if await connection.execute(_IF_WRITABLE) != "SELECT 1":
                raise StoreError("it is read-only")
            await connection.fetch(_LEARN_TYPES, *[()] * _LEARN_TYPES.count("$"))
            undo.pop_all()
        return connection

    def _explain(self, error: BaseException) -> str:
        if isinstance(error, asyncpg.ClientConfigurationError):
            cause = str(error).partition("\n")[0]
            if cause.startswith("root certificate"):
                return f"{cause}: add sslrootcert=FILE to the URL, or sslrootcert=system"
            return cause
        if isinstance(error, FileNotFoundError | PermissionError | IsADirectoryError):
            for name in TLS_FILES:  # The error does not say which file it was.
                path = self._url.parameters.get(name) or os.environ.get(f"PG{name.upper()}")
                if path and not (os.path.isfile(path) and os.access(path, os.R_OK)):
                    return f"cannot read {name} {path}: {error.strerror}"
        if isinstance(error, configparser.Error):  # Its text quotes lines of the file.
            return "the connection service file is not valid"
        if isinstance(error, (StoreError, *FAILURES)):
            return describe(error)
        return MALFORMED  # The error's own text could hold part of the password.

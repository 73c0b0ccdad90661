"""Reads a PostgreSQL URL by the rules of libpq, the library behind psql.

The driver, asyncpg, reads URLs too, but it has one timeout for all the hosts together, and it
sends each of libpq's parameters that it does not know to the server, which refuses it. So the URL
is taken apart here, and the driver is given one host at a time.

No error quotes the URL, because a badly escaped password can end up in any part of it.
"""

import os
import re
import ssl
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus, urlencode

from turnwire_services.errors import StoreError

MALFORMED = (
    "the URL is not postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with special characters escaped"
)
TLS_FILES = ("sslrootcert", "sslcert", "sslkey", "sslcrl")

_MAX_CONNECT_SECONDS = 3600
_URL = re.compile(
    r"""postgres(?:ql)?://
    (?: (?P<login> (?: (?!\?[a-z_]+=) [^/] )* ) @ )?  # A password may hold ? or @, but no query.
    (?P<hosts> [^/?]* )
    (?: / (?P<dbname> [^?]* ) )?
    (?: \? (?P<query> .* ) )?""",
    re.VERBOSE,
)
_HOST = re.compile(r"(?:\[(?P<ipv6>[^\]]+)\]|(?P<name>[^:\[\]]*))(?::(?P<port>.*))?")

# A node names its own connections, speaks UTF-8, tests its connections itself, and always wants
# the one writable host. So these have nothing to change.
_IGNORED = {
    *("application_name", "fallback_application_name", "client_encoding"),
    *("keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"),
    *("tcp_user_timeout", "load_balance_hosts", "target_session_attrs", "sslcompression"),
}
# The driver lacks these features. Each maps to the values that do not demand the feature: to ignore
# any other would make the connection less safe than it was asked to be.
_UNSUPPORTED: dict[str, tuple[str, ...]] = {
    "channel_binding": ("prefer", "disable"),
    "gssencmode": ("prefer", "disable"),
    "gssdelegation": ("0",),
    "sslcertmode": ("allow",),
    "sslsni": ("1",),
    "requiressl": ("0",),
    **dict.fromkeys(("hostaddr", "require_auth", "requirepeer", "sslcrldir"), ()),
}
_KNOWN = {
    *("host", "port", "dbname", "user", "password", "passfile", "service", "options"),
    *("connect_timeout", "sslmode", "sslpassword", *TLS_FILES, *_IGNORED, *_UNSUPPORTED),
}


class Host(NamedTuple):
    """A part that is None is left to the driver's defaults."""

    name: str | None
    port: int | None

    def __str__(self) -> str:
        name = self.name or "the default host"
        name = f"[{name}]" if ":" in name else name
        return f"{name}:{self.port}" if self.port else name


@dataclass(frozen=True)
class Url:
    hosts: list[Host]
    connect_seconds: int | None
    parameters: dict[str, str] = field(repr=False)
    """The rest, for the driver."""
    is_ambiguous: bool
    """Part of an unescaped password may have been read as a host, a database or a parameter."""

    @property
    def without_hosts(self) -> str:
        return f"postgresql://?{urlencode(self.parameters)}"


def parse_url(text: str) -> Url:
    parts = _URL.fullmatch(text.strip())
    if not parts:
        raise StoreError(MALFORMED)
    user, _, password = (parts["login"] or "").partition(":")
    written = {"user": user, "password": password, "dbname": parts["dbname"] or ""}
    query = _read_query(parts["query"] or "")
    merged = {name: unquote(value) for name, value in written.items()} | query
    parameters = {name: value for name, value in merged.items() if value and name not in _IGNORED}

    hosts = _take_hosts(parts["hosts"], parameters)
    seconds = _take_timeout(parameters)
    _take_unsupported(parameters)
    _translate_tls(parameters)
    is_ambiguous = "@" in written["dbname"] or any(
        "password" in query or "@" in name + query[name] for name in query.keys() - _KNOWN
    )
    return Url(hosts, seconds, parameters, is_ambiguous)


def _read_query(text: str) -> dict[str, str]:
    query = {}
    for pair in filter(None, text.split("&")):
        name, equals, value = pair.partition("=")
        if not equals:
            raise StoreError(MALFORMED)
        # To libpq a + is itself, as in a password. Between options it can only mean a space.
        query[unquote(name)] = unquote_plus(value) if name == "options" else unquote(value)
    return query


def _take_hosts(authority: str, parameters: dict[str, str]) -> list[Host]:
    """The query overrides what comes before it, and the environment fills the gaps."""
    environment = {} if "service" in parameters else os.environ  # A service file comes first.
    listed = parameters.pop("host", "")
    before = [_split_host(entry) for entry in authority.split(",")]
    names, ports = [unquote(name) for name, _ in before], [port for _, port in before]
    if listed := listed or ("" if any(names) else environment.get("PGHOST", "")):
        # Here an IPv6 address needs no brackets, and a socket's folder may hold any character.
        entries = [
            _split_host(entry) if _HOST.fullmatch(entry) and not _is_bare(entry) else (entry, "")
            for entry in listed.split(",")
        ]
        names = [name for name, _ in entries]
        if any(port for _, port in entries) or not any(ports):
            ports = [port for _, port in entries]
    if "port" in parameters:
        ports = parameters.pop("port").split(",")
    if not any(ports):
        ports = environment.get("PGPORT", "").split(",")
    if len(ports) == 1:
        ports *= len(names)
    if len(ports) != len(names):
        raise StoreError(f"the URL has {len(ports)} ports for {len(names)} hosts")
    return [Host(name or None, _port(port)) for name, port in zip(names, ports, strict=True)]


def _is_bare(entry: str) -> bool:
    return entry.startswith("/") or (entry.count(":") > 1 and not entry.startswith("["))


def _split_host(entry: str) -> tuple[str, str]:
    match = _HOST.fullmatch(entry)
    if not match:
        raise StoreError(MALFORMED)
    return match["ipv6"] or match["name"], match["port"] or ""


def _port(text: str) -> int | None:
    if not text:
        return None
    if not re.fullmatch(r"[0-9]{1,5}", text) or not 0 < int(text) < 65536:
        raise StoreError(f"a port is not a number from 1 to 65535, or {MALFORMED}")
    return int(text)


def _take_timeout(parameters: dict[str, str]) -> int | None:
    """To libpq, 0 or less means for ever. A node never waits that long, and uses its default."""
    text = parameters.pop("connect_timeout", "") or os.environ.get("PGCONNECT_TIMEOUT") or "0"
    if not re.fullmatch(r"-?[0-9]{1,10}", text.strip()):
        raise StoreError("connect_timeout must be a whole number of seconds")
    return min(int(text), _MAX_CONNECT_SECONDS) if int(text) > 0 else None


def _take_unsupported(parameters: dict[str, str]) -> None:
    for name, harmless in _UNSUPPORTED.items():
        if name in parameters and parameters.pop(name) not in harmless:
            remedy = f", or set it to {' or '.join(harmless)}" if harmless else ""
            raise StoreError(f"the URL's {name} is not supported: leave it out{remedy}")


def _translate_tls(parameters: dict[str, str]) -> None:
    if parameters.get("ssl") == "true":  # JDBC's spelling, which libpq takes too.
        del parameters["ssl"]
        parameters.setdefault("sslmode", "require")
    if parameters.get("sslrootcert", os.environ.get("PGSSLROOTCERT")) == "system":
        # Anyone can get a certificate from a public authority, so only the name proves anything.
        if parameters.setdefault("sslmode", "verify-full") != "verify-full":
            raise StoreError("sslrootcert=system needs sslmode=verify-full")
        paths = ssl.get_default_verify_paths()
        parameters["sslrootcert"] = paths.cafile or paths.openssl_cafile

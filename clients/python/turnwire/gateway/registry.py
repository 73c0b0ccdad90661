"""How `turnwire console` finds the gateway of its server: by a file in the data folder.

A gateway holds a lock on the file while it runs. So a file that a killed gateway left is ignored,
and no token is sent to whichever program has taken its port since.
"""

import fcntl
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from turnwire._wire.endpoint import Endpoint
from turnwire.gateway.config import GatewayTable, join_authority

_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True, slots=True)
class Location:
    address: str
    """Where a program on the gateway's own machine reaches it."""
    url: str
    """Where its users reach it, with no slash at the end."""
    tls_cert: str | None

    @classmethod
    def of(cls, table: GatewayTable, port: int) -> Self:
        address = join_authority(_LOOPBACK_FOR.get(table.host, table.host), port)
        url = table.url or f"{'https' if table.tls_cert else 'http'}://{address}"
        return cls(address, url, str(table.tls_cert) if table.tls_cert else None)


@contextmanager
def registered(endpoint: Endpoint, location: Location) -> Iterator[None]:
    """Does nothing if another gateway is registered, or the folder cannot be written."""
    path = _path(endpoint)
    with ExitStack() as stack:
        with suppress(OSError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            file = stack.enter_context(open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "w"))
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            stack.callback(path.unlink, missing_ok=True)
            file.truncate()
            json.dump(asdict(location), file)
            file.flush()
        yield


def find_gateway(endpoint: Endpoint) -> Location | None:
    with suppress(OSError, ValueError, TypeError), _path(endpoint).open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return Location(**json.load(file))
    return None


def _path(endpoint: Endpoint) -> Path:
    server = hashlib.sha256(",".join(sorted(endpoint.addresses)).encode()).hexdigest()[:12]
    return endpoint.data / f"gateway-{server}.json"

"""The keywords that `Client`, `SyncClient` and `Worker` share."""

from collections.abc import Sequence
from os import PathLike
from typing import TypedDict

Addresses = str | Sequence[str]


class Options(TypedDict, total=False):
    """Each but `retry_seconds` defaults to the variable `TURNWIRE_` + its name in capitals."""

    project: str | None
    """Qualifies names that have no `project/`."""
    data: str | PathLike[str] | None
    """The server's data folder, where the operator's token is."""
    retry_seconds: float
    """How long a call outlasts an outage: 30 for a client, no limit for a worker."""
    tls: bool
    """Uses TLS with the system's roots. Any of the files below implies TLS."""
    tls_ca: str | PathLike[str] | None
    tls_cert: str | PathLike[str] | None
    tls_key: str | PathLike[str] | None

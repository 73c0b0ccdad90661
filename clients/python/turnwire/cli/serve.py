"""The commands that run the server's own code, which is imported only when they need it."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from turnwire import TurnwireError
from turnwire.cli.arguments import AsJson, name_option, path_option
from turnwire.cli.output import Result, counted, show
from turnwire.cli.text import visible

Data = Annotated[Path | None, path_option("DIR", "The data folder.", envvar="TURNWIRE_DATA")]


class LogLevel(StrEnum):
    DEBUG = "debug"
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


def serve(
    data: Data = None,
    listen: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Default 127.0.0.1:7411. Port 0 picks a free one."),
    ] = None,
    metrics: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Default 127.0.0.1:7412. '' turns metrics off."),
    ] = None,
    store: Annotated[
        str | None, name_option("URL", "A postgresql:// URL, in place of SQLite.")
    ] = None,
    config: Annotated[Path | None, path_option("FILE", "A TOML file. Flags override it.")] = None,
    lease_seconds: Annotated[
        float | None, typer.Option(metavar="N", help="How long a silent worker keeps its turn.")
    ] = None,
    no_auth: Annotated[
        bool, typer.Option("--no-auth", help="Make every caller an operator. Loopback only.")
    ] = False,
    insecure: Annotated[
        bool, typer.Option("--insecure", help="Allow other addresses than loopback without TLS.")
    ] = False,
    tls_cert: Annotated[
        Path | None, path_option("FILE", "The server's certificate chain, in PEM.")
    ] = None,
    tls_key: Annotated[Path | None, path_option("FILE", "Its private key.")] = None,
    tls_client_ca: Annotated[
        Path | None, path_option("FILE", "Demand client certificates signed by this authority.")
    ] = None,
    advertise: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Where other nodes reach this one.")
    ] = None,
    log_level: Annotated[
        LogLevel | None, typer.Option(case_sensitive=False, help="Logs go to standard error.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run the server until Ctrl-C or SIGTERM.

    It prints one line, with its real addresses, once it takes calls.
    """
    from turnwire_services.server import Server, run
    from turnwire_services.settings import load_settings

    def announce(server: Server) -> None:
        ready = {
            "address": server.address,
            "metrics_address": server.metrics_address or None,
            "data": str(settings.data),
        }
        line = (
            f"turnwire is ready on {server.address} "
            f"(metrics: {server.metrics_address or 'off'}, data: {settings.data})"
        )
        show(Result(ready, [visible(line)]), as_json=as_json)

    with _startup_failures():
        settings = load_settings(
            config,
            data=data,
            listen=listen,
            metrics=metrics,
            store=store,
            lease_seconds=lease_seconds,
            auth=False if no_auth else None,
            insecure=insecure or None,
            tls_cert=tls_cert,
            tls_key=tls_key,
            tls_client_ca=tls_client_ca,
            advertise=advertise,
            log_level=log_level.value if log_level else None,
        )
        run(settings, announce)


def copy_store(
    to: Annotated[str, name_option("URL", "An empty database's postgresql:// URL.")],
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Copy a stopped server's SQLite data folder into PostgreSQL."""
    from turnwire_services.settings import load_settings
    from turnwire_services.store import copying

    with _startup_failures():
        folder = load_settings(data=data).data
        count = copying.copy_store(folder, to)
    line = visible(f"copied {counted(count, 'record')} from {folder}")
    show(Result({"data": str(folder), "copied": count}, [line]), as_json=as_json)


@contextmanager
def _startup_failures() -> Iterator[None]:
    from turnwire_services.errors import StartupError

    try:
        yield
    except StartupError as error:
        raise TurnwireError("STARTUP_FAILED", str(error)) from error

"""`turnwire gateway` and `turnwire console`. They import the `web` extra only when they run."""

import asyncio
import logging
import signal
import socket
import threading
import webbrowser
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from turnwire import Client, Role, TurnwireError
from turnwire._wire.endpoint import Endpoint
from turnwire.cli.arguments import AsJson, duration_option, name_option, path_option
from turnwire.cli.connected import Address, Data, Token
from turnwire.cli.output import Result, remark, show
from turnwire.cli.project_server import find_server
from turnwire.cli.text import visible
from turnwire.gateway import require_extra

if TYPE_CHECKING:
    from turnwire.gateway.config import GatewayTable
    from turnwire.gateway.registry import Location

ConfigFile = Annotated[Path | None, path_option("FILE", "A TOML file. Flags override it.")]


def gateway(
    listen: Annotated[
        str | None, name_option("HOST:PORT", "Default 127.0.0.1:7413. Port 0 picks a free one.")
    ] = None,
    config: ConfigFile = None,
    url: Annotated[
        str | None, name_option("URL", "Where browsers reach it, by a name or a proxy.", "--url")
    ] = None,
    tls_cert: Annotated[
        Path | None, path_option("FILE", "The gateway's certificate chain, in PEM.")
    ] = None,
    tls_key: Annotated[Path | None, path_option("FILE", "Its private key.")] = None,
    any_port: Annotated[
        bool, typer.Option("--any-port", help="Pick a free port if the default one is taken.")
    ] = False,
    as_json: AsJson = False,
    address: Address = None,
    token: Token = None,
    data: Data = None,
) -> None:
    """Serve the console, the API over HTTP, and webhooks, until Ctrl-C or SIGTERM.

    It prints one line, with its real address, once it takes requests.
    """
    require_extra()
    from turnwire.gateway.config import load_config
    from turnwire.gateway.server import serving

    settings = load_config(config, listen=listen, url=url, tls_cert=tls_cert, tls_key=tls_key)

    address, data = find_server(address, data)

    async def serve() -> None:
        endpoint = Endpoint(address, token, {"data": data})
        async with serving(settings, endpoint, any_port=any_port) as running:
            line = (
                f"the gateway is ready on {running.location.url}: sign in with `turnwire console`"
            )
            ready = {"address": running.address, "url": running.location.url}
            show(Result(ready, [visible(line)]), as_json=as_json)
            await asyncio.Event().wait()

    run_until_signal(serve())


def console(
    open_: Annotated[
        bool, typer.Option("--open/--no-open", help="Open the link in a browser, or only print it.")
    ] = True,
    name: Annotated[
        str | None, name_option("NAME", "The token's name. Default: a new one.", "--name")
    ] = None,
    role: Annotated[
        list[Role] | None, typer.Option(help="Repeatable. Default: read, send, approve, operate.")
    ] = None,
    project: Annotated[
        list[str] | None, name_option("NAME", "Repeatable. Default: all that your token covers.")
    ] = None,
    expires: Annotated[
        float | None, duration_option("How long the browser stays signed in. Default: 12h.")
    ] = None,
    listen: Annotated[
        str | None, name_option("HOST:PORT", "The gateway. Default: the one that runs here.")
    ] = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
    address: Address = None,
    token: Token = None,
    data: Data = None,
) -> None:
    """Open the web console, by a link that signs one browser in and lasts 5 minutes.

    If no gateway runs, it is one itself, until Ctrl-C.
    """
    require_extra()
    from turnwire.gateway.config import load_config
    from turnwire.gateway.links import console_token, request_link
    from turnwire.gateway.server import serving

    settings = load_config(config, listen=listen)

    address, data = find_server(address, data)

    async def sign_in() -> None:
        async with AsyncExitStack() as stack:
            client = await stack.enter_async_context(Client(address, token=token, data=data))
            await client.server_info()
            endpoint = Endpoint(address, token, {"data": data})
            found = location = _running_gateway(endpoint, settings.gateway)
            if location is None:
                own = await stack.enter_async_context(serving(settings, endpoint, any_port=True))
                location = own.location
            if await _needs_no_token(client):
                link = {"url": f"{location.url}/", "name": None}
            else:
                async with console_token(
                    client, name=name, roles=role or (), projects=project or (), expires=expires
                ) as issued:
                    url = await request_link(location, issued.secret)
                link = {"url": url, "name": issued.token.name}
            show(Result(link, [visible(str(link["url"]))]), as_json=as_json)
            if open_:
                open_in_browser(str(link["url"]), wait=found is not None)
            if found is None:
                remark("No gateway was running, so this command is one until Ctrl-C.")
                await asyncio.Event().wait()

    run_until_signal(sign_in())


def _running_gateway(endpoint: Endpoint, table: "GatewayTable") -> "Location | None":
    """The default port is never tried: whichever program listens there would be sent a token."""
    from turnwire.gateway.config import split_authority
    from turnwire.gateway.registry import Location, find_gateway

    found = find_gateway(endpoint)
    _, port = split_authority(table.listen)
    if not (table.has_chosen_port and port):
        return found
    chosen = Location.of(table, port)
    if found and found.address == chosen.address:
        return found
    with suppress(OSError), socket.create_connection((split_authority(chosen.address)[0], port), 3):
        return chosen
    return None


async def _needs_no_token(client: Client) -> bool:
    async with Client(client.address, token="") as nobody:
        try:
            await nobody.server_info()
        except TurnwireError as error:
            if error.reason == "UNAUTHENTICATED":
                return False
            raise
    return True


def open_in_browser(url: str, *, wait: bool) -> None:
    """In a thread, since a terminal's browser does not return until it is closed."""

    def run() -> None:
        if not webbrowser.open(url):
            remark("No browser could be started here: open the link yourself.")

    threading.Thread(target=run, daemon=not wait).start()


def run_until_signal(work: Coroutine[Any, Any, None]) -> None:
    async def run() -> None:
        task = asyncio.create_task(work)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
                asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    logging.basicConfig(format="%(levelname)s %(message)s")
    asyncio.run(run())

"""Gives every command that talks to a server the same options, client and output."""

import asyncio
import functools
import inspect
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from turnwire import Client
from turnwire.cli.arguments import AsJson, name_option, path_option
from turnwire.cli.output import Result, show
from turnwire.cli.project_server import find_server

Address = Annotated[
    str | None,
    name_option(
        "HOST:PORT", "Default: TURNWIRE_ADDRESS, that of turnwire.toml, or 127.0.0.1:7411."
    ),
]
Token = Annotated[
    str | None,
    typer.Option(metavar="SECRET", help="Default: TURNWIRE_TOKEN, or the operator's token."),
]
Data = Annotated[
    Path | None, path_option("DIR", "Where the operator's token is. Default: TURNWIRE_DATA.")
]


def connected(command: Callable[..., Awaitable[Result | None]]) -> Callable[..., None]:
    """Make a typer command of `async def command(client, ...)`, which may also take `as_json`."""
    _, *own = inspect.signature(command).parameters.values()
    wants_format = any(parameter.name == "as_json" for parameter in own)

    async def call(
        *,
        as_json: AsJson = False,
        address: Address = None,
        token: Token = None,
        data: Data = None,
        **arguments: Any,
    ) -> None:
        if wants_format:
            arguments["as_json"] = as_json
        address, data = find_server(address, data)
        async with Client(address, token=token, data=data) as client:
            result = await command(client, **arguments)
        if result is not None:
            show(result, as_json=as_json)

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        asyncio.run(call(**arguments))

    *shared, _ = inspect.signature(call).parameters.values()
    parameters = [parameter for parameter in own if parameter.name != "as_json"] + shared
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run

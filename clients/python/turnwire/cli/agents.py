"""The commands that run agents. Every `turnwire` command loads this module, so it imports late."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from turnwire.cli.arguments import AsJson, name_option, path_option
from turnwire.cli.connected import Address, Data
from turnwire.cli.output import write
from turnwire.cli.text import prose

ConfigFile = Annotated[Path, path_option("FILE", "The config file.")]
DEFAULT_FILE = Path("turnwire.toml")


def init(
    config: ConfigFile = DEFAULT_FILE,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing file.")] = False,
) -> None:
    """Write a commented turnwire.toml for the agents on this machine."""
    from turnwire.bridges.starter import write_starter

    write(prose(write_starter(config, replace=force)))


def doctor(config: ConfigFile = DEFAULT_FILE, as_json: AsJson = False) -> None:
    """Start each configured agent, without calling a model, and name the fix for what fails."""
    _require_extra()
    from turnwire.bridges.doctor import run_doctor

    if not run_doctor(config, as_json=as_json):
        raise typer.Exit(1)


def up(
    config: ConfigFile = DEFAULT_FILE,
    serve: Annotated[
        bool,
        typer.Option(
            "--server/--no-server",
            help="Start a server, or use the one that TURNWIRE_ADDRESS and TURNWIRE_TOKEN name.",
        ),
    ] = True,
    accept_changes: Annotated[
        bool,
        typer.Option("--accept-changes", help="Apply the file's wider changes without asking."),
    ] = False,
) -> None:
    """Run the server and the configured agents until interrupted."""
    _require_extra()
    from turnwire.bridges.up import run_up

    run_up(config, serve=serve, accept_changes=accept_changes)


def mcp(
    name: Annotated[
        str | None,
        name_option("NAME", "For an agent that you run yourself: act as this mailbox.", "--as"),
    ] = None,
    address: Address = None,
    data: Data = None,
) -> None:
    """Serve an agent its mail tools over MCP on standard input. `up` attaches it to each agent."""
    _require_extra()
    from turnwire.bridges.mailbox_tools import serve_mailbox
    from turnwire.bridges.tools import serve_tools

    if name:
        serve_mailbox(name, address, data)
    elif address or data:
        raise typer.BadParameter("--address and --data go with --as")
    else:
        serve_tools()


def _require_extra() -> None:
    if not (find_spec("acp") and find_spec("mcp")):
        raise ValueError(
            "this command needs the `agents` extra: "
            'in your clone of Turnwire, run: pip install ".[agents]"'
        )

"""Looking after a server: settings, backups, links and nodes."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from turnwire import Client, ContinuationSettings
from turnwire.cli.arguments import name_option
from turnwire.cli.connected import connected
from turnwire.cli.output import Result, cell, details, oldest, record, table
from turnwire.cli.text import visible


class Switch(StrEnum):
    ON = "on"
    OFF = "off"
    UNSET = "unset"


@connected
async def settings(client: Client) -> Result:
    """Show the server's version, limits and continuation settings."""
    server, continuation = await client.server_info(), await client.continuation()
    limits = {
        name: int(value) if value.is_integer() else value
        for name, value in sorted(server.settings.items())
    }
    lines = [
        *details({**record(server), "settings": None, "token": server.token and server.token.name}),
        "",
        *_describe_continuation(continuation),
        "",
        *table(["limit", "value"], limits.items(), empty="no limits"),
    ]
    return Result({**record(server), "settings": limits, "continuation": continuation}, lines)


@connected
async def continuation(
    client: Client,
    switch: Annotated[Switch, typer.Argument(metavar="on|off|unset")],
    project: Annotated[str | None, name_option("NAME", "For this project.")] = None,
    agent: Annotated[str | None, name_option("NAME", "For this kind of agent.")] = None,
) -> Result:
    """Set whether interrupted work resumes after a restart.

    With neither --project nor --agent it is the global setting. The most specific one applies.
    """
    enabled = None if switch is Switch.UNSET else switch is Switch.ON
    await client.set_continuation(enabled, project=project, agent=agent)
    line = visible(f"continuation is {switch} {_where(project, agent)}")
    return Result({"project": project, "agent": agent, "enabled": enabled}, [line])


@connected
async def backup(
    client: Client,
    file: Annotated[Path, typer.Argument(metavar="FILE", dir_okay=False, help="Where to write.")],
    force: Annotated[bool, typer.Option("--force", help="Replace an existing file.")] = False,
) -> Result:
    """Copy the database to a file while the server runs.

    To restore it, put the file in an empty data folder as turnwire.db, and serve that folder.
    """
    if not file.parent.is_dir():
        raise typer.BadParameter(f"there is no folder {file.parent}", param_hint="FILE")
    if os.path.lexists(file) and not (force and file.is_file()):
        remedy = "it is not an ordinary file" if force else "--force replaces it"
        raise typer.BadParameter(f"{file} exists; {remedy}", param_hint="FILE")
    size = await client.backup(file)
    return Result({"path": str(file), "size": size}, [visible(f"wrote {size} bytes to {file}")])


@connected
async def links(client: Client) -> Result:
    """List linked servers, and what waits for each."""
    found = await client.links()
    lines = table(
        ["link", "address", "up", "outbox", "oldest", "error"],
        (
            [k.name, k.address, k.up, k.outbox_depth, oldest(k.outbox_depth, k.oldest_age), k.error]
            for k in found
        ),
        empty="no links",
    )
    return Result({"links": found}, lines)


@connected
async def cluster(client: Client) -> Result:
    """List the nodes, and the projects that each owns."""
    found = await client.cluster()
    lines = table(
        ["node", "address", "alive", "seen", "projects"],
        ([n.id, n.address, n.alive, n.seen_at, n.projects] for n in found.nodes),
        empty="no nodes",
    )
    if found.unowned:
        lines.append(f"projects with no live owner: {cell(found.unowned)}")
    return Result(found, lines)


def _describe_continuation(continuation: ContinuationSettings) -> list[str]:
    rules = [(continuation.default_enabled, "by default")] + [
        (setting.enabled, _where(setting.project, setting.agent))
        for setting in continuation.settings
    ]
    return [visible(f"continuation is {'on' if on else 'off'} {where}") for on, where in rules]


def _where(project: str | None, agent: str | None) -> str:
    parts = [agent and f"for agent {agent}", project and f"in project {project}"]
    return " ".join(filter(None, parts)) or "globally"

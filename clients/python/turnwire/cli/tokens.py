"""`turnwire token`."""

from enum import StrEnum
from typing import Annotated

import typer

from turnwire import Client, Origin, Role
from turnwire.cli.arguments import duration_option, name_option
from turnwire.cli.connected import connected
from turnwire.cli.output import Result, remark, table
from turnwire.cli.text import visible

Name = Annotated[str, typer.Argument(metavar="NAME", help="Its mail comes from @NAME.")]


class Bearer(StrEnum):
    HUMAN = Origin.HUMAN.value
    SERVICE = Origin.SERVICE.value


@connected
async def create(
    client: Client,
    name: Name,
    role: Annotated[
        list[Role] | None, typer.Option(help="Repeatable. No role implies another.")
    ] = None,
    project: Annotated[
        list[str] | None, name_option("NAME", "Repeatable. Default: every project.")
    ] = None,
    origin: Annotated[Bearer, typer.Option(help="Who will use it.")] = Bearer.SERVICE,
    link: Annotated[
        str | None, name_option("NAME", "Make it this linked server's token, with no roles.")
    ] = None,
    own: Annotated[
        bool,
        typer.Option(
            "--own",
            help="It reaches only its own requests and sessions. Default roles: read, send.",
        ),
    ] = False,
    expires: Annotated[float | None, duration_option("It stops working after this long.")] = None,
    as_json: bool = False,
) -> Result:
    """Create a token, and print its secret this once."""
    if not (role or link or own):
        raise typer.BadParameter(
            f"give --role ({', '.join(Role)}) at least once, or --own or --link"
        )
    issued = await client.create_token(
        name,
        roles=role or (),
        projects=project or (),
        origin=Origin(origin),
        link=link,
        own=own,
        expires=expires,
    )
    if not as_json:
        remark(visible(f"created {issued.token.name}; its secret is not shown again"))
    return Result(issued, [visible(issued.secret)])


@connected
async def list_(client: Client) -> Result:
    """List the tokens, without their secrets."""
    tokens = await client.tokens()
    lines = table(
        ["name", "origin", "roles", "projects", "link", "created", "own", "expires"],
        (
            [
                t.name,
                t.origin,
                t.roles,
                t.projects or "(all)",
                t.link,
                t.created_at,
                t.own,
                t.expires_at,
            ]
            for t in tokens
        ),
        empty="no tokens",
    )
    return Result({"tokens": tokens}, lines)


@connected
async def revoke(client: Client, name: Name) -> Result:
    """Revoke a token, and end its open streams."""
    await client.revoke_token(name)
    return Result({"name": name}, [visible(f"revoked {name}")])

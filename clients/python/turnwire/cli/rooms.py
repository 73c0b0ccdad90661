"""`turnwire room`."""

from typing import Annotated

import typer

from turnwire import Client, Room
from turnwire.cli.connected import connected
from turnwire.cli.output import Result, cell

Name = Annotated[str, typer.Argument(metavar="ROOM", help="As NAME or PROJECT/NAME.")]
Members = Annotated[
    list[str], typer.Argument(metavar="SESSION", help="Sessions of the room's project.")
]


@connected
async def add(client: Client, name: Name, members: Members) -> Result:
    """Add members, and create the room if need be."""
    return _describe(await client.update_room(name, add=members))


@connected
async def remove(client: Client, name: Name, members: Members) -> Result:
    """Remove members."""
    await client.room(name)  # An update would create a misspelt room.
    return _describe(await client.update_room(name, remove=members))


@connected
async def show(client: Client, name: Name) -> Result:
    """List a room's members."""
    return _describe(await client.room(name))


def _describe(room: Room) -> Result:
    return Result(room, [f"{cell(room.name)}: {cell(room.members or 'no members')}"])

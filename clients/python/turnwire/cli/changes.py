"""Changing and erasing a session, and cancelling one request."""

from enum import StrEnum, auto
from typing import Annotated

import typer

from turnwire import Client, Outcome
from turnwire.cli.arguments import MessageId, Reason, SessionName, name_option, parse_labels
from turnwire.cli.connected import connected
from turnwire.cli.output import Result, counted, gaps
from turnwire.cli.progress import showing_progress
from turnwire.cli.text import visible


class Field(StrEnum):
    LABELS = auto()
    MODEL = auto()
    PERMISSIONS = auto()
    CEILING = auto()


@connected
async def update(
    client: Client,
    name: SessionName,
    label: Annotated[
        list[str] | None, name_option("KEY=VALUE", "Repeatable. They replace all its labels.")
    ] = None,
    model: Annotated[str | None, name_option("NAME", "Turns must use this model.")] = None,
    permission: Annotated[
        list[str] | None, name_option("NAME", "Turns must have exactly these. Repeatable.")
    ] = None,
    ceiling: Annotated[
        list[str] | None, name_option("NAME", "The most that children may have. Repeatable.")
    ] = None,
    clear: Annotated[list[Field] | None, typer.Option(help="Make this empty. Repeatable.")] = None,
) -> Result:
    """Change a session's labels or profile, from its next turn on."""
    cleared = set(clear or ())
    given = dict(zip(Field, [label, model, permission, ceiling], strict=True))
    if not (cleared or any(given.values())):
        raise typer.BadParameter("give --label, --model, --permission, --ceiling or --clear")
    if both := [field for field in cleared if given[field]]:
        raise typer.BadParameter(f"{both[0]} cannot be both given and cleared")
    session = await client.update_session(
        name,
        labels={} if Field.LABELS in cleared else parse_labels(label) or None,
        model="" if Field.MODEL in cleared else model,
        permissions=[] if Field.PERMISSIONS in cleared else permission or None,
        ceiling=[] if Field.CEILING in cleared else ceiling or None,
    )
    return Result(session, [visible(f"{session.name} is updated, from its next turn on")])


@connected
async def delete(
    client: Client,
    name: SessionName,
    tree: Annotated[bool, typer.Option("--tree", help="Its descendants too.")] = False,
) -> Result:
    """Erase a session: its mail, state, transcript, labels and name. This cannot be undone."""
    async with showing_progress(client, "deleting", name):
        deletion = await client.delete_session(name, tree=tree)
    lines = [f"deleted {counted(deletion.deleted, 'session')}", *gaps(deletion.errors)]
    problem = "some descendants could not be reached, and remain" if deletion.errors else None
    return Result(deletion, lines, problem)


@connected
async def cancel_request(
    client: Client,
    id: MessageId,
    tree: Annotated[bool, typer.Option("--tree", help="What was delegated for it too.")] = False,
    reason: Reason = None,
) -> Result:
    """End one request, waiting or started. Its session's other work goes on."""
    request = await client.cancel_request(id, tree=tree, reason=reason)
    is_cancelled = request.outcome is Outcome.CANCELLED
    ending = "is cancelled" if is_cancelled else f"had already ended {request.outcome}"
    return Result(request, [visible(f"{request.id} {ending}")])

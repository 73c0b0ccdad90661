"""`turnwire hold`."""

from collections.abc import Awaitable, Callable, Iterator
from typing import Annotated, TypedDict

import typer

from turnwire import Client, HoldAction, HoldRecord, HoldStatus, Item
from turnwire.cli.arguments import Reason, name_option
from turnwire.cli.connected import connected
from turnwire.cli.output import Result, cell, counted, gaps, section, table
from turnwire.cli.progress import showing_progress
from turnwire.cli.text import visible

InSession = Annotated[str | None, name_option("SESSION", "One session.")]
InProject = Annotated[str | None, name_option("NAME", "One project.")]
InAll = Annotated[bool, typer.Option("--all", help="Every project, new ones too.")]
Items = Annotated[list[str] | None, name_option("ID", "Only this item. Repeatable.", "--item")]

_HISTORY_SHOWN = 10


class Scope(TypedDict):
    session: str | None
    project: str | None
    all: bool


class Selection(Scope):
    items: list[str] | None
    reason: str | None


def scope(
    session: str | None, project: str | None, all: bool, session_name: str = "--session"
) -> Scope:
    if bool(session) + bool(project) + all != 1:
        raise typer.BadParameter(f"give exactly one of {session_name}, --project and --all")
    return Scope(session=session, project=project, all=all)


def _selecting(act: Callable[[Client, Selection], Awaitable[Result]]) -> Callable[..., None]:
    """Make a command that acts on all that a scope holds, or on some of its items."""

    async def command(
        client: Client,
        session: InSession = None,
        project: InProject = None,
        all: InAll = False,
        items: Items = None,
        reason: Reason = None,
    ) -> Result:
        within = scope(session, project, all)
        return await act(client, {**within, "items": items or None, "reason": reason})

    command.__doc__ = act.__doc__
    return connected(command)


@connected
async def hold(
    client: Client,
    session: InSession = None,
    project: InProject = None,
    all: InAll = False,
    reason: Reason = None,
) -> Result:
    """Place a hold. Running turns go on, and your new requests still run."""
    placed = await client.hold(**scope(session, project, all), reason=reason)
    return Result(placed, [describe_hold(placed)])


@connected
async def status(
    client: Client, session: InSession = None, project: InProject = None, all: InAll = False
) -> Result:
    """List holds, held items and deferred work. Changes nothing."""
    found = await client.hold_status(**scope(session, project, all or not (session or project)))
    return Result(found, _describe_status(found))


@_selecting
async def release(client: Client, selection: Selection) -> Result:
    """Lift a hold, or make an exception to a wider one, and let deferred work run."""
    async with showing_progress(client, "releasing", selection["session"], selection["project"]):
        released = await client.release(**selection)
    remaining = list_holds("still in force", released.remaining)
    return Result(released, [describe_hold(released.record), *remaining])


@_selecting
async def discard(client: Client, selection: Selection) -> Result:
    """Drop what `hold status` lists, and tell each requester. Holds stay."""
    async with showing_progress(client, "discarding", selection["session"], selection["project"]):
        discarded = await client.discard(**selection)
    return Result(discarded, [describe_hold(discarded)])


def describe_hold(record: HoldRecord) -> str:
    what = f"{record.action} of"
    if record.action is HoldAction.DISCARD:
        what += f" {counted(record.count, 'item')} in"
    within = record.scope
    where = "all projects" if within.all else within.session or f"project {within.project}"
    tree = " and its descendants" if record.tree else ""
    reason = f": {record.reason}" if record.reason else ""
    return visible(f"{what} {where}{tree} by {record.by} at {cell(record.at)}{reason}")


def list_holds(title: str, records: list[HoldRecord]) -> list[str]:
    return section(title, map(describe_hold, records))


def list_items(title: str, items: list[Item]) -> list[str]:
    headings = ["id", "kind", "session", "from", "at", "held", "deferred", "detail"]
    rows = ([i.id, i.kind, i.session, i.sender, i.at, i.held, i.deferred, i.detail] for i in items)
    return section(title, table(headings, rows))


def _describe_status(found: HoldStatus) -> Iterator[str]:
    holds, items = counted(len(found.holds), "hold"), counted(len(found.items), "item")
    yield f"{holds} in force, {items} waiting"
    yield from gaps(found.errors)
    yield from list_holds("holds", found.holds)
    yield from list_holds("exceptions", found.exceptions)
    yield from list_items("items", found.items)
    yield from list_holds("latest actions", found.history[-_HISTORY_SHOWN:])

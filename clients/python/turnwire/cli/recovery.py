"""`turnwire recovery` and `turnwire hold`."""

from collections.abc import Iterator, Sequence
from typing import Annotated, TypedDict

import typer

from turnwire import Client, HoldRecord, HoldStatus, Item, Recovery
from turnwire.cli.arguments import Reason, name_option
from turnwire.cli.connected import connected
from turnwire.cli.output import Result, cell, counted, gaps, table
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


@connected
async def preview(
    client: Client,
    session: Annotated[str | None, typer.Argument(metavar="SESSION", help="One session.")] = None,
    project: InProject = None,
    all: InAll = False,
) -> Result:
    """Say what a restart would start. Changes nothing."""
    recovery = await client.recovery(**_scope(session, project, all, "SESSION"))
    return Result(recovery, describe_recovery(recovery))


@connected
async def hold(
    client: Client,
    session: InSession = None,
    project: InProject = None,
    all: InAll = False,
    reason: Reason = None,
) -> Result:
    """Place a hold. Running turns go on, and your new requests still run."""
    placed = await client.hold(**_scope(session, project, all), reason=reason)
    return Result(placed, [describe_hold(placed)])


@connected
async def status(
    client: Client, session: InSession = None, project: InProject = None, all: InAll = False
) -> Result:
    """List holds, held items and deferred work. Changes nothing."""
    found = await client.hold_status(**_scope(session, project, all or not (session or project)))
    return Result(found, _describe_status(found))


@connected
async def release(
    client: Client,
    session: InSession = None,
    project: InProject = None,
    all: InAll = False,
    items: Items = None,
    reason: Reason = None,
) -> Result:
    """Lift a hold, or make an exception to a wider one, and let deferred work run."""
    scope = _scope(session, project, all)
    released = await client.release(**scope, items=items or None, reason=reason)
    remaining = _holds("still in force", released.remaining)
    return Result(released, [describe_hold(released.record), *remaining])


@connected
async def discard(
    client: Client,
    session: InSession = None,
    project: InProject = None,
    all: InAll = False,
    items: Items = None,
    reason: Reason = None,
) -> Result:
    """Drop what `hold status` lists, and tell each requester. Holds stay."""
    scope = _scope(session, project, all)
    discarded = await client.discard(**scope, items=items or None, reason=reason)
    return Result(discarded, [describe_hold(discarded)])


def describe_recovery(recovery: Recovery) -> Iterator[str]:
    if recovery.would_start_turn_on_restart:
        yield f"A restart would start {counted(len(recovery.turns), 'turn')}."
    else:
        yield "A restart would start no turn" + ("." if recovery.complete else " that is known.")
    yield from gaps(recovery.errors)
    continuation = recovery.continuation
    switch = "on" if continuation.enabled else "off"
    yield visible(f"Continuation is {switch} (source: {continuation.source}).")
    yield from _section(
        "turns that would start",
        ["session", "trigger", "request"],
        [[turn.session, turn.trigger, turn.message_id] for turn in recovery.turns],
    )
    yield from _holds("holds", recovery.holds)
    yield from _items("offers", recovery.offers)
    yield from _section(
        "children",
        ["request", "parent", "child", "link", "state", "outcome", "result"],
        [
            [c.message_id, c.parent, c.child, c.link, c.state, c.outcome, c.result_state]
            for c in recovery.children
        ],
    )
    yield from _items("continuation candidates", continuation.candidates)
    yield from _items("prepared continuations", continuation.prepared)
    yield from _items("queued", recovery.queued)
    yield from _items("deferred", recovery.deferred)
    yield from _items("timers", recovery.timers)
    yield from _items("held", recovery.held)
    yield ""
    yield visible(
        f"as of {cell(recovery.evaluated_at)}, event {recovery.event_sequence}, "
        f"server {recovery.server_version}"
    )


def describe_hold(record: HoldRecord) -> str:
    scope = record.scope
    where = "all projects" if scope.all else scope.session or f"project {scope.project}"
    tree = " and its descendants" if record.tree else ""
    what = f"discard of {counted(record.count, 'item')} in" if record.action == "discard" else ""
    reason = f": {record.reason}" if record.reason else ""
    return visible(
        f"{what or f'{record.action} of'} {where}{tree} by {record.by} at {cell(record.at)}{reason}"
    )


def _scope(
    session: str | None, project: str | None, all: bool, session_name: str = "--session"
) -> Scope:
    if bool(session) + bool(project) + all != 1:
        raise typer.BadParameter(f"give exactly one of {session_name}, --project and --all")
    return Scope(session=session, project=project, all=all)


def _describe_status(found: HoldStatus) -> Iterator[str]:
    holds, items = counted(len(found.holds), "hold"), counted(len(found.items), "item")
    yield f"{holds} in force, {items} waiting"
    yield from gaps(found.errors)
    yield from _holds("holds", found.holds)
    yield from _holds("exceptions", found.exceptions)
    yield from _items("items", found.items)
    yield from _holds("latest actions", found.history[-_HISTORY_SHOWN:])


def _holds(title: str, records: list[HoldRecord]) -> list[str]:
    return ["", f"{title}:", *(f"  {describe_hold(each)}" for each in records)] if records else []


def _items(title: str, items: list[Item]) -> list[str]:
    return _section(
        title,
        ["id", "kind", "session", "from", "at", "held", "deferred", "detail"],
        [[i.id, i.kind, i.session, i.sender, i.at, i.held, i.deferred, i.detail] for i in items],
    )


def _section(title: str, headings: list[str], rows: Sequence[Sequence[object]]) -> list[str]:
    if not rows:
        return []
    return ["", f"{title}:", *(f"  {line}" for line in table(headings, rows, empty=""))]

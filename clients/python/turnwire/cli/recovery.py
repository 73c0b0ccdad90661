"""`turnwire recovery`."""

from collections.abc import Iterator
from typing import Annotated

from turnwire import Client, Recovery
from turnwire.cli.arguments import name_argument
from turnwire.cli.connected import connected
from turnwire.cli.holds import InAll, InProject, list_holds, list_items, scope
from turnwire.cli.output import Result, cell, counted, gaps, section, table
from turnwire.cli.text import visible


@connected
async def preview(
    client: Client,
    session: Annotated[str | None, name_argument("SESSION", "One session.")] = None,
    project: InProject = None,
    all: InAll = False,
) -> Result:
    """Say what a restart would start. Changes nothing."""
    recovery = await client.recovery(**scope(session, project, all, "SESSION"))
    return Result(recovery, describe_recovery(recovery))


def describe_recovery(recovery: Recovery) -> Iterator[str]:
    if recovery.would_start_turn_on_restart:
        yield f"A restart would start {counted(len(recovery.turns), 'turn')}."
    else:
        yield "A restart would start no turn" + ("." if recovery.complete else " that is known.")
    yield from gaps(recovery.errors)
    continuation = recovery.continuation
    switch = "on" if continuation.enabled else "off"
    yield visible(f"Continuation is {switch} (source: {continuation.source}).")
    turns = ([turn.session, turn.trigger, turn.message_id] for turn in recovery.turns)
    yield from section("turns that would start", table(["session", "trigger", "request"], turns))
    yield from list_holds("holds", recovery.holds)
    yield from list_items("offers", recovery.offers)
    children = table(
        ["request", "parent", "child", "link", "state", "outcome", "result"],
        (
            [c.message_id, c.parent, c.child, c.link, c.state, c.outcome, c.result_state]
            for c in recovery.children
        ),
    )
    yield from section("children", children)
    yield from list_items("continuation candidates", continuation.candidates)
    yield from list_items("prepared continuations", continuation.prepared)
    yield from list_items("queued", recovery.queued)
    yield from list_items("deferred", recovery.deferred)
    yield from list_items("timers", recovery.timers)
    yield from list_items("held", recovery.held)
    yield ""
    yield visible(
        f"as of {cell(recovery.evaluated_at)}, event {recovery.event_sequence}, "
        f"server {recovery.server_version}"
    )

"""What a session is doing: explaining it, waiting for it and stopping it."""

import asyncio
from collections.abc import Iterator
from typing import Annotated

import typer

from turnwire import Client, Explanation, Session, SessionStatus
from turnwire.cli.arguments import Reason, SessionName, Timeout, name_option
from turnwire.cli.connected import connected
from turnwire.cli.output import Result, cell, counted, details, record, since
from turnwire.cli.progress import showing_progress
from turnwire.cli.text import visible

_POLL_SECONDS = 0.2


@connected
async def why(client: Client, session: SessionName) -> Result:
    """Say what a session waits for, and what would unblock it."""
    explanation = await client.explain(session)
    return Result(explanation, map(visible, _explain(explanation)))


@connected
async def wait(
    client: Client,
    session: SessionName,
    until_settled: Annotated[
        bool,
        typer.Option("--until-settled", help="Wait until its delegations and jobs have ended."),
    ] = False,
    timeout: Timeout = None,
) -> Result:
    """Wait until a session has no turn and nothing queued. Changes nothing."""
    try:
        async with asyncio.timeout(timeout):
            found = await (
                client.wait_until_settled(session) if until_settled else _rest(client, session)
            )
    except TimeoutError:
        raise TimeoutError(f"the wait timed out: `turnwire why {session}` says why") from None
    settled = "; its delegations and jobs have ended" if until_settled else ""
    return Result(found, [visible(f"{found.name} is {found.status}{settled}")])


@connected
async def cancel(
    client: Client,
    session: SessionName,
    turn: Annotated[str | None, name_option("ID", "Only this turn's request.")] = None,
    tree: Annotated[
        bool, typer.Option("--tree", help="Every open delegation beneath it too.")
    ] = False,
    reason: Reason = None,
) -> Result:
    """Stop a session's work.

    Without --turn, a human's cancel also holds the session until the next human request.
    """
    async with showing_progress(client, "cancelling", session):
        ids = await client.cancel(session, turn=turn, tree=tree, reason=reason)
    line = f"cancelled {counted(len(ids), 'request')}" + (f": {cell(ids)}" if ids else "")
    return Result({"message_ids": ids}, [line])


@connected
async def turn(
    client: Client, id: Annotated[str, typer.Argument(metavar="ID", help="A turn's id.")]
) -> Result:
    """Show a turn's record, which names the turn before it."""
    found = await client.turn(id)
    return Result(found, details(record(found)))


async def _rest(client: Client, name: str) -> Session:
    while True:
        session = await client.session(name)
        busy = session.turn_id or session.queued or session.status is SessionStatus.WAITING
        if not busy:
            return session
        await asyncio.sleep(_POLL_SECONDS)


def _explain(explanation: Explanation) -> Iterator[str]:
    session = explanation.session
    yield f"{session.name} is {session.status}"
    if session.first_error:
        yield f"  first error: {session.first_error}"
    for error in session.secondary_errors:
        yield f"  secondary error: {error}"
    for finding in explanation.findings:
        indent = "  " * (finding.depth + 1)
        age = f" (for {cell(since(finding.since))})" if finding.since else ""
        yield f"{indent}{finding.session} {finding.text}{age}"
        if finding.remedy:
            yield f"{indent}  to unblock: {finding.remedy}"

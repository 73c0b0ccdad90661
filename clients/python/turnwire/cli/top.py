"""`turnwire top`: samples the server, and redraws."""

import asyncio
import sys
from typing import Annotated

import typer

from turnwire import Client, TurnwireError
from turnwire.cli.arguments import Project, duration_option
from turnwire.cli.assignments import Assignments
from turnwire.cli.confirmations import open_calls
from turnwire.cli.connected import connected
from turnwire.cli.output import Result

_MOST_SESSIONS = 1000
_SHORTEST_INTERVAL_SECONDS = 0.1


@connected
async def top(
    client: Client,
    project: Project = None,
    interval: Annotated[float | None, duration_option("Between samples. Default 1s.")] = None,
    once: Annotated[
        bool, typer.Option("--once", help="Print one sample, as it does into a pipe.")
    ] = False,
    as_json: bool = False,
) -> Result | None:
    """Watch the session tree, what each session works on, and what awaits you. Ctrl-C quits."""
    # Drawing takes a tenth of a second to import, which no other command should pay.
    from rich.console import Console
    from rich.live import Live

    from turnwire.cli.overview import Overview

    assignments = Assignments(client)

    async def take_sample() -> Overview:
        sessions = await client.sessions(project, limit=_MOST_SESSIONS)
        confirmations, questions = await open_calls(client, None, project)
        working_on = await assignments.of(sessions)
        return Overview(client.address, sessions, confirmations, questions, working_on)

    overview = await take_sample()
    if once or as_json or not sys.stdout.isatty():
        sample = {
            "sessions": overview.sessions,
            "confirmations": overview.confirmations,
            "questions": overview.questions,
            "working_on": overview.working_on,
            "complete": not overview.gaps,
            "errors": overview.gaps,
        }
        return Result(sample, (line.plain for line in overview.lines()))
    with Live(overview, console=Console(), screen=True, auto_refresh=False) as live:
        while True:
            live.refresh()
            await asyncio.sleep(
                max(1.0 if interval is None else interval, _SHORTEST_INTERVAL_SECONDS)
            )
            sampling = asyncio.create_task(take_sample())
            while not (await asyncio.wait([sampling], timeout=2))[0]:
                overview.stale = True
                live.refresh()
            try:
                overview = sampling.result()
            except TurnwireError as error:
                if error.reason != "UNAVAILABLE":
                    raise
            live.update(overview)

"""What wakes a session without mail: reports on its children, and its timers."""

from typing import Annotated

import typer

from turnwire import Client
from turnwire.cli.arguments import SessionName, duration_option, name_option
from turnwire.cli.connected import connected
from turnwire.cli.output import Result, cell
from turnwire.cli.text import visible

TimerName = Annotated[str, typer.Argument(metavar="NAME", help="The timer's name.")]


@connected
async def supervise(
    client: Client,
    name: SessionName,
    supervisor: Annotated[
        str | None, name_option("SESSION", "Who is woken. Default: the session itself.")
    ] = None,
    cancel_on_failure: Annotated[
        bool, typer.Option("--cancel-on-failure", help="When one child fails, cancel the rest.")
    ] = False,
    heartbeat: Annotated[
        float | None, duration_option("Wake this often while children are at work.")
    ] = None,
) -> Result:
    """Have a supervisor woken with reports on a session's children."""
    session = await client.supervise(
        name, supervisor=supervisor, cancel_on_failure=cancel_on_failure, heartbeat=heartbeat
    )
    line = f"{session.supervisor} supervises the children of {session.name}"
    return Result(session, [visible(line)])


@connected
async def set_timer(
    client: Client,
    session: SessionName,
    name: TimerName,
    delay: Annotated[float | None, duration_option("First wake after this long.")] = None,
    interval: Annotated[float | None, duration_option("Wake this often.")] = None,
    cron: Annotated[
        str | None, name_option("EXPRESSION", "Wake by the calendar, as in '30 9 * * mon-fri'.")
    ] = None,
    timezone: Annotated[
        str | None, name_option("ZONE", "For --cron, as in Europe/Paris. Default: UTC.")
    ] = None,
    text: Annotated[str | None, typer.Option(help="What the turn is told.")] = None,
) -> Result:
    """Set a timer, or replace the one of this name."""
    if delay is None and interval is None and cron is None:
        raise typer.BadParameter("give --delay, --interval or both, or else --cron")
    due_at = await client.set_timer(
        session, name, delay=delay, interval=interval, cron=cron, timezone=timezone, text=text
    )
    timer = {"session": session, "name": name, "delay": delay, "interval": interval}
    first = f", and first ticks at {cell(due_at)}" if cron else ""
    calendar = {"cron": cron, "timezone": timezone, "due_at": due_at}
    return Result(timer | calendar, [visible(f"timer {name} of {session} is set{first}")])


@connected
async def remove_timer(client: Client, session: SessionName, name: TimerName) -> Result:
    """Remove a timer, if it is there."""
    await client.set_timer(session, name)
    line = f"{session} now has no timer {name}"
    return Result({"session": session, "name": name}, [visible(line)])

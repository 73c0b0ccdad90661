"""`turnwire ask`: send a request, and attend to it until its reply."""

import asyncio
import sys
from contextlib import suppress
from typing import Annotated

import typer

from turnwire import Client, Message, Mode, TurnwireError
from turnwire.cli.approver import Approver
from turnwire.cli.arguments import (
    Body,
    Create,
    DeliverAt,
    Recipient,
    RequestId,
    Sender,
    Task,
    Timeout,
    Ttl,
    at_most_one,
    duration_option,
)
from turnwire.cli.connected import connected
from turnwire.cli.mail import interrupted, outcome, receipt
from turnwire.cli.output import Result, remark
from turnwire.cli.screen import Screen
from turnwire.cli.streaming import Streamer
from turnwire.cli.text import visible

_LAST_OUTPUT_SECONDS = 5.0
_EXPLAIN_AFTER_SECONDS = 3.0


@connected
async def ask(
    client: Client,
    to: Recipient,
    body: Body = "-",
    sender: Sender = None,
    task: Task = None,
    mode: Annotated[Mode, typer.Option(help="What it does to a busy session.")] = Mode.QUEUE,
    deadline: Annotated[
        float | None, duration_option("The request ends timed_out after this long.")
    ] = None,
    timeout: Timeout = None,
    wake: Annotated[
        bool, typer.Option("--wake", help="The reply starts a turn of the --from session.")
    ] = False,
    no_wait: Annotated[
        bool, typer.Option("--no-wait", help="Print the receipt, and return at once.")
    ] = False,
    deliver_at: DeliverAt = None,
    ttl: Ttl = None,
    request_id: RequestId = None,
    create: Create = None,
    as_json: bool = False,
) -> Result:
    """Send a request, and print its reply.

    Meanwhile its output, its children's and any confirmations or questions go to standard error,
    and on a terminal you can answer them. It fails unless the outcome is ok.
    """
    at_most_one({"--no-wait": no_wait, "--timeout": timeout})
    if wake and not sender:
        raise typer.BadParameter("--wake needs --from, the session to wake")
    request = await client.request(
        to,
        body,
        sender=sender,
        task=task,
        mode=mode,
        deadline=deadline,
        wake=wake,
        deliver_at=deliver_at,
        ttl=ttl,
        request_id=request_id,
        create=create,
    )
    if no_wait:
        return receipt(request)
    for line in interrupted(request):
        remark(line)
    screen = Screen()
    still_open = f"the request is still open: `turnwire message {request.id} --wait` gets its reply"
    try:
        reply = await _attend(client, request, screen, timeout, is_quiet=as_json)
    except TimeoutError:
        raise TurnwireError("TIMED_OUT", still_open, {"message_id": request.id}) from None
    except asyncio.CancelledError:
        remark(f"\n{visible(still_open)}, and `turnwire cancel {visible(request.to)}` stops it")
        raise
    finally:
        screen.end_line()
    if not request.interruption:  # It had not yet arrived, as when it is scheduled.
        for line in interrupted(reply):
            remark(line)
    on_screen = sys.stdout.isatty() and sys.stderr.isatty() and screen.ends_with(reply.text)
    return outcome(reply, repeat_text=not on_screen)


async def _attend(
    client: Client,
    request: Message,
    screen: Screen,
    timeout: float | None,
    *,
    is_quiet: bool,
) -> Message:
    approver = Approver(client, request.to, screen)
    answering = asyncio.create_task(approver.attend())
    explaining = asyncio.create_task(_explain_delay(client, request, screen))
    streaming = (
        [] if is_quiet else [asyncio.create_task(_stream(client, request, screen, approver))]
    )
    try:
        reply = await client.wait(request.id, timeout=timeout)
        answering.cancel()
        if streaming:
            # The reply travels on another stream, and can overtake the last output.
            await asyncio.wait(streaming, timeout=_LAST_OUTPUT_SECONDS)
        return reply
    finally:
        for task in (tasks := [answering, explaining, *streaming]):
            task.cancel()
        await asyncio.wait(tasks)


async def _stream(client: Client, request: Message, screen: Screen, approver: Approver) -> None:
    streamer = Streamer(request.to, screen)
    with suppress(TurnwireError):  # The wait for the reply reports whatever is wrong.
        async for entry in client.stream(request, tree=True):
            if entry.confirmation or entry.question or entry.answer:
                approver.look_again()
            await streamer.show(entry)
    await streamer.finish()


async def _explain_delay(client: Client, request: Message, screen: Screen) -> None:
    await asyncio.sleep(_EXPLAIN_AFTER_SECONDS)
    with suppress(TurnwireError):
        now = await client.message(request.id)
        if now.delivered_at is None and now.outcome is None:
            async with screen.taken():
                remark(visible(f"{now.id} is {now.state}: `turnwire why {now.to}` says why"))

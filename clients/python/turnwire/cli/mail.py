"""Sending, reading and taking back mail."""

import asyncio
from collections.abc import Iterator
from datetime import timedelta
from typing import Annotated

import typer

from turnwire import Client, Message, Outcome
from turnwire.cli.arguments import (
    Body,
    Create,
    DeliverAt,
    Limit,
    MessageId,
    Recipient,
    RequestId,
    Sender,
    SessionName,
    Task,
    Timeout,
    Ttl,
    at_most_one,
    name_option,
)
from turnwire.cli.connected import connected
from turnwire.cli.output import Result, counted, details, duration, record, table
from turnwire.cli.text import prose, quoted, visible


@connected
async def tell(
    client: Client,
    to: Recipient,
    body: Body = "-",
    sender: Sender = None,
    task: Task = None,
    supersede: Annotated[
        str | None, name_option("KEY", "Replace your undelivered message with this key.")
    ] = None,
    deliver_at: DeliverAt = None,
    ttl: Ttl = None,
    request_id: RequestId = None,
    create: Create = None,
) -> Result:
    """Send informational mail to a session or room. It starts no turn."""
    return receipt(
        await client.tell(
            to,
            body,
            sender=sender,
            task=task,
            supersede=supersede,
            deliver_at=deliver_at,
            ttl=ttl,
            request_id=request_id,
            create=create,
        )
    )


@connected
async def finish(
    client: Client,
    to: Recipient,
    task: Annotated[str, name_option("KEY", "The task to close.")],
    body: Body = "-",
    sender: Sender = None,
    deliver_at: DeliverAt = None,
    ttl: Ttl = None,
    request_id: RequestId = None,
) -> Result:
    """Close a task with a terminal message. It starts no turn."""
    return receipt(
        await client.finish(
            to,
            body,
            task=task,
            sender=sender,
            deliver_at=deliver_at,
            ttl=ttl,
            request_id=request_id,
        )
    )


@connected
async def inbox(
    client: Client,
    session: SessionName,
    consume: Annotated[
        bool, typer.Option("--consume", help="Consume what is shown. Requests are left.")
    ] = False,
    limit: Limit = None,
) -> Result:
    """Show a session's unread mail. Changes nothing, unless given --consume."""
    messages = await (client.consume_inbox if consume else client.peek)(session, limit=limit)
    lines = [line for each in messages for line in _letter(each)]
    problem = None if messages.complete else f"more may have been consumed: {messages.errors[0]}"
    return Result({"messages": messages}, lines or ["no unread mail"], problem)


@connected
async def receive(
    client: Client,
    mailbox: Annotated[str, typer.Argument(metavar="MAILBOX", help="A session with no agent.")],
    reply: Annotated[
        str, typer.Option(metavar="TEXT", help="The reply, if the message is a request.")
    ] = "",
    timeout: Timeout = None,
) -> Result:
    """Take one message from a plain mailbox.

    It waits for one, and then acknowledges it or, if it is a request, replies.
    """
    async with asyncio.timeout(timeout):
        delivery = await anext(client.receive(mailbox, window=1))
    await (delivery.reply(reply) if delivery.reply_expected else delivery.ack())
    return Result(delivery, _letter(delivery))


@connected
async def message(
    client: Client,
    id: MessageId,
    wait: Annotated[
        bool, typer.Option("--wait", help="Wait for this request's reply, and print that.")
    ] = False,
    timeout: Timeout = None,
    trail: Annotated[
        bool, typer.Option("--trail", help="Show the delivery states that it has been in.")
    ] = False,
) -> Result:
    """Show a message and its delivery record. Changes nothing."""
    at_most_one({"--wait": wait, "--trail": trail})
    if wait:
        return outcome(await client.wait(id, timeout=timeout))
    if timeout is not None:
        raise typer.BadParameter("--timeout needs --wait")
    if trail:
        stages = await client.trail(id)
        rows = ([stage.state, stage.at] for stage in stages)
        return Result({"trail": stages}, table(["state", "since"], rows, empty=""))
    found = await client.message(id)
    fields = {**record(found), "age": timedelta(seconds=found.age), "body": None, "text": None}
    fields["interruption"] = found.interruption and found.interruption.text
    return Result(found, [*details(fields), *quoted(found.text)])


@connected
async def withdraw(client: Client, id: MessageId) -> Result:
    """Take back mail that is still waiting."""
    return receipt(await client.withdraw(id))


def receipt(sent: Message) -> Result:
    if sent.copies:
        return Result(
            sent, [visible(f"{sent.id} went to {counted(len(sent.copies), 'member')} of {sent.to}")]
        )
    remark = " (stale: its task is closed)" if sent.stale else ""
    line = visible(f"{sent.id} to {sent.to} is {sent.state}{remark}")
    return Result(sent, [line, *interrupted(sent)])


def interrupted(message: Message) -> list[str]:
    """What a request with the mode `interrupt` did, from its receipt or its reply."""
    return [visible(message.interruption.text)] if message.interruption else []


def outcome(reply: Message, *, repeat_text: bool = True) -> Result:
    lines = [prose(reply.text.removesuffix("\n"))] if reply.text and repeat_text else []
    if reply.outcome in (Outcome.OK, Outcome.APPROVED):
        return Result(reply, lines)
    cause = f": {reply.error}" if reply.error else ""
    return Result(reply, lines, problem=f"{reply.in_reply_to} ended {reply.outcome}{cause}")


def _letter(letter: Message) -> Iterator[str]:
    facts = [f"{letter.id}  {letter.kind} from {letter.sender}", f"waited {duration(letter.age)}"]
    if letter.outcome:
        facts.append(f"{letter.outcome}: {letter.error}" if letter.error else letter.outcome)
    if letter.task and letter.task != letter.id:
        facts.append(f"task {letter.task}")
    if letter.stale:
        facts.append("stale")
    if letter.reply_expected:
        facts.append("reply expected")
    yield visible(", ".join(facts))
    yield from quoted(letter.text)

"""`turnwire subscription`: mailboxes that are told of events."""

from typing import Annotated

import typer

from turnwire import Client, Subscription, Topic
from turnwire.cli.arguments import name_argument, name_option
from turnwire.cli.connected import connected
from turnwire.cli.output import Result, table
from turnwire.cli.text import visible

Mailbox = Annotated[str, name_argument("MAILBOX", "A plain mailbox, as NAME or PROJECT/NAME.")]


@connected
async def set_(
    client: Client,
    mailbox: Mailbox,
    event: Annotated[list[Topic], typer.Option(help="Repeatable.")],
    project: Annotated[
        list[str] | None, name_option("NAME", "Repeatable. Default: every project.")
    ] = None,
) -> Result:
    """Have a mailbox told of these events. It replaces the mailbox's earlier subscription."""
    subscription = Subscription(mailbox, event, project or [])
    await client.set_subscription(mailbox, events=event, projects=subscription.projects)
    return Result(subscription, _table([subscription]))


@connected
async def remove(client: Client, mailbox: Mailbox) -> Result:
    """Remove a mailbox's subscription, if it has one. Its mail stays."""
    await client.set_subscription(mailbox, events=())
    return Result({"mailbox": mailbox}, [visible(f"{mailbox} now has no subscription")])


@connected
async def list_(client: Client) -> Result:
    """List the subscriptions, those of webhooks too."""
    subscriptions = await client.subscriptions()
    return Result({"subscriptions": subscriptions}, _table(subscriptions))


def _table(subscriptions: list[Subscription]) -> list[str]:
    rows = ([one.mailbox, one.events, one.projects or "(all)"] for one in subscriptions)
    return list(table(["mailbox", "events", "projects"], rows, empty="no subscriptions"))

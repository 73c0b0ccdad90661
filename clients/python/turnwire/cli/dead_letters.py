"""`turnwire dead-letters`."""

from turnwire import Client
from turnwire.cli.arguments import Limit, MessageId, Project
from turnwire.cli.connected import connected
from turnwire.cli.mail import receipt
from turnwire.cli.output import Result, table
from turnwire.cli.text import excerpt


@connected
async def list_(client: Client, project: Project = None, limit: Limit = None) -> Result:
    """List a project's dead letters. Changes nothing."""
    letters = await client.dead_letters(project, limit=limit)
    lines = table(
        ["id", "from", "to", "attempts", "text", "error"],
        ([m.id, m.sender, m.to, m.attempts, excerpt(m.text), m.error] for m in letters),
        empty="no dead letters",
    )
    return Result({"messages": letters}, lines)


@connected
async def resend(client: Client, id: MessageId) -> Result:
    """Send a copy of a dead letter, once."""
    return receipt(await client.resend(id))

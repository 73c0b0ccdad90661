"""Finds this project's copy of a message that another project forwarded."""

from turnwire_actors.context import Context
from turnwire_actors.mail import keys
from turnwire_actors.mail.message import Message


def forwarded_copy(context: Context, link: str, sender: str, id: str) -> Message | None:
    """This project's copy of a message that another forwarded."""
    return context.messages.sent(sender + (f"@{link}" if link else ""), keys.forwarded(id))

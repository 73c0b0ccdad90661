"""Finds this project's copy of a message that another project forwarded."""

from turnwire_actors.mail import keys
from turnwire_actors.mail.message import Message
from turnwire_actors.project import Project


def forwarded_copy(project: Project, link: str, sender: str, id: str) -> Message | None:
    """This project's copy of a message that another forwarded."""
    return project.messages.sent(sender + (f"@{link}" if link else ""), keys.forwarded(id))

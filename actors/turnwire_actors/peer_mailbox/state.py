"""What a PeerMailbox stores beside its messages."""

from dataclasses import dataclass


@dataclass(slots=True)
class PeerMailbox:
    key: str
    generation: int = 0
    """Rises whenever mail that a notice counts is parked."""
    noticed: int = 0
    """The latest generation that was shown or retired."""
    human_streak: int = 0
    """In a plain mailbox: how many human requests have been delivered in a row."""


@dataclass(slots=True)
class ClosedTask:
    key: str


@dataclass(slots=True)
class Room:
    key: str
    members: tuple[str, ...] = ()

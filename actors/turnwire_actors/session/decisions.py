"""What history keeps of a confirmation: that it opened, and that it ended."""

from dataclasses import dataclass

from turnwire_actors.context import Context
from turnwire_actors.mail import keys
from turnwire_actors.mail.message import Message
from turnwire_actors.transcripts import note
from turnwire_api import v1 as pb


@dataclass(slots=True)
class Settled:
    """One for each confirmation that has ended, so that they can be listed in that order."""

    key: str
    """Its number, padded."""
    at: float


def note_asked(context: Context, confirmation: Message) -> None:
    _note(context, pb.ENTRY_KIND_CONFIRMATION, confirmation)


def note_settled(context: Context, confirmation: Message) -> None:
    _note(context, pb.ENTRY_KIND_ANSWER, confirmation)
    context.records.put(Settled(keys.in_order(confirmation.number), context.now), context.now)


def _note(context: Context, kind: pb.EntryKind, confirmation: Message) -> None:
    actors, details = context.actors(confirmation.to), confirmation.details
    # A scope is either a request or some work without one, and no two share a number.
    served = details.scope if context.messages.find(details.scope) else 0
    note(context, actors, kind, turn=details.turn, request=served, subject=confirmation.number)

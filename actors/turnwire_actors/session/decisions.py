"""What history and watchers get of a confirmation or a question: its opening, and its end."""

from dataclasses import dataclass

from turnwire_actors.context import Context
from turnwire_actors.mail import keys
from turnwire_actors.mail.message import Message
from turnwire_actors.supervisor.queries import subscriptions
from turnwire_actors.transcripts import note
from turnwire_actors.views.sessions import confirmation_view, question_view
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


@dataclass(slots=True)
class Settled:
    """One for each that has ended, so that they can be listed in that order."""

    key: str
    """Its number, padded."""
    at: float


def note_asked(context: Context, asked: Message) -> None:
    kind = pb.ENTRY_KIND_QUESTION if asked.is_question else pb.ENTRY_KIND_CONFIRMATION
    _note(context, kind, asked)
    if subscriptions(context):
        topic = pb.TOPIC_QUESTION if asked.is_question else pb.TOPIC_CONFIRMATION
        context.send(signals.Notify(topic=topic, message=asked.number))


def note_settled(context: Context, asked: Message) -> None:
    _note(context, pb.ENTRY_KIND_ANSWER, asked)
    context.records.put(Settled(keys.in_order(asked.number), context.now), context.now)


def _note(context: Context, kind: pb.EntryKind, asked: Message) -> None:
    actors, details = context.actors(asked.to), asked.details
    assert details.question
    # A scope is either a request or some work without one, and no two share a number.
    served = details.scope if context.messages.find(details.scope) else 0
    step = pb.Piece(step=details.question.step).SerializeToString()
    note(context, actors, kind, turn=details.turn, request=served, subject=asked.number, data=step)
    if asked.is_question:
        context.announce(actors.name, question=question_view(context, asked))
    else:
        context.announce(actors.name, confirmation=confirmation_view(context, asked))

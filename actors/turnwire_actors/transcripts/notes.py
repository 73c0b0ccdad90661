"""Appends entries. The server's own point at a message or a turn, and copy nothing of it."""

from functools import partial

from turnwire_actors.context import Context
from turnwire_actors.kernel.entries import ROW_BYTES, ROW_ENTRIES, Entry, Passage
from turnwire_actors.mail.message import Message
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.turn_owner.state import Turn
from turnwire_api import v1 as pb

_CUT = pb.Piece(cut=True).SerializeToString()
_PIECES_PER_EFFORT = 8
_entry = partial(tuple.__new__, Entry)
"""Makes an entry from a tuple of its fields, in half of the constructor's time."""


def note(
    context: Context,
    actors: SessionActors,
    kind: pb.EntryKind,
    *,
    turn: int = 0,
    request: int = 0,
    subject: int = 0,
    data: bytes = b"",
) -> None:
    """Appends an entry to a session's transcript, if the session has an agent."""
    session = actors.session
    if not session.agent:
        return
    root = _root(context, actors) if session.ancestors else ""
    counters, changes = context.counters, context.changes
    counters.position += 1
    changes.count += 1
    name = actors.name
    entry = _entry((counters.position, name, root, kind, context.now, turn, request, subject, data))
    changes.entries.append(entry)
    if name in context.followers.sessions:
        context.followers.unshown.append(entry)


def note_pieces(
    context: Context, actors: SessionActors, turn: Turn, kind: pb.EntryKind, pieces: list[bytes]
) -> None:
    """As `note` for the data of each. There must be some."""
    counters, changes = context.counters, context.changes
    heading = actors.name, _root(context, actors), kind, context.now, turn.number, turn.work.request
    most = max(min(ROW_BYTES // max(map(len, pieces)), ROW_ENTRIES), 1)
    for start in range(0, len(pieces), most):
        some = pieces[start : start + most]
        counters.position += len(some)
        changes.entries.append(Passage(counters.position, *heading, 0, some))
        changes.more_entries += len(some) - 1
        changes.count += 1 + len(some) // _PIECES_PER_EFFORT


def _root(context: Context, actors: SessionActors) -> str:
    return next(filter(context.is_local, actors.session.ancestors), "")


def note_end(context: Context, actors: SessionActors, turn: Turn) -> None:
    note(
        context, actors, pb.ENTRY_KIND_TURN, turn=turn.number, request=turn.work.request,
        subject=turn.state, data=_CUT if turn.output_cut else b"",
    )  # fmt: skip


def note_mail(context: Context, recipient: SessionActors, message: Message) -> None:
    """For the recipient of new mail that is not a reply."""
    number = message.number
    if message.kind == pb.KIND_REPLY_REQUIRED:
        note(context, recipient, pb.ENTRY_KIND_REQUEST, request=number, subject=number)
    else:
        note(context, recipient, pb.ENTRY_KIND_MAIL, subject=number)


def note_sent(context: Context, message: Message, *, by_turn: bool) -> None:
    """For the sender of new mail. Others can speak as a session while it is having a turn."""
    sender = context.find(message.sender)
    if sender and sender.session.agent:
        turn = sender.owner.turn if by_turn else None
        number, served = (turn.number, turn.work.request) if turn else (0, 0)
        note(
            context, sender, pb.ENTRY_KIND_MAIL, turn=number, request=served, subject=message.number
        )


def note_posted(context: Context, recipient: SessionActors | None, message: Message) -> None:
    """For both ends of a reply, or of mail from the system."""
    asked = context.messages.find(message.details.in_reply_to)
    if asked and asked.kind == pb.KIND_CONFIRMATION:
        return  # The Session has noted its answer.
    is_to_itself = message.sender == message.to
    is_for_job = bool(asked and asked.is_job_or_alarm)
    sender = None if is_for_job else context.find(message.sender)
    if sender and sender.session.agent:
        _note_reply(context, sender, message, asked)
    if recipient and recipient.session.agent and (is_for_job or not is_to_itself):
        # A scope is either a request or some work without one, and no two share a number.
        scope = message.details.scope
        served = scope if context.messages.find(scope) else 0
        note(context, recipient, pb.ENTRY_KIND_MAIL, request=served, subject=message.number)


def _note_reply(
    context: Context, sender: SessionActors, reply: Message, asked: Message | None
) -> None:
    """A reply that is late, or is sent again, did not end its request and is only mail."""
    request, number = reply.details.in_reply_to, reply.number
    if asked and asked.details.reply == number:
        # An agent's own reply is posted by the command that ends its turn.
        turn = sender.owner.last_turn if reply.origin == pb.ORIGIN_PEER else 0
        note(context, sender, pb.ENTRY_KIND_REPLY, turn=turn, request=request, subject=number)
    else:
        note(context, sender, pb.ENTRY_KIND_MAIL, request=request, subject=number)

"""A transcript's entries. A pointer is shown with only what never changes of its subject."""

from functools import lru_cache

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import MESSAGE, TURN
from turnwire_actors.kernel.entries import Entry
from turnwire_actors.kernel.times import set_time
from turnwire_actors.mail import keys
from turnwire_actors.mail.message import Message
from turnwire_actors.turn_owner.state import RUNNING, Turn
from turnwire_actors.views.messages import fill_message
from turnwire_actors.views.positions import message_position, position_text
from turnwire_actors.views.sessions import confirmation_view, question_view
from turnwire_actors.views.turns import fill_turn
from turnwire_api import v1 as pb

COPIED_CHARS = 16_384
_MESSAGE_FIELDS = {
    pb.ENTRY_KIND_REQUEST: "request",
    pb.ENTRY_KIND_REPLY: "reply",
    pb.ENTRY_KIND_MAIL: "mail",
}
_CHANGING = (
    "state", "delivered_at", "attempts", "age", "reply_expected", "reply_id", "superseded_by",
    "steer_missed", "steered_into", "interruption", "stale", "wake", "copies",
    "deliver_at", "expires_at", "deadline",  # These move when the clock steps back.
)  # fmt: skip
_OF_AN_ENDING = ("ended_at", "error", "handed_back", "retried", "unfinished_steps")
_OF_AN_ANSWER = ("outcome", "answered_by", "answered_at", "text", "option", "on_behalf_of")


def is_piece(entry: Entry) -> bool:
    return not entry.subject


def fill_piece(project: str, out: pb.Entry, entry: Entry) -> None:
    """It needs nothing but the entry, so it can be done without the project or its store."""
    _fill_heading(project, out, entry)
    piece = pb.Piece.FromString(entry.data)
    if piece.cut:
        out.cut = True
    if step := piece.step:
        out.step = step
    if entry.kind == pb.ENTRY_KIND_TEXT:
        out.text = piece.text
    elif entry.kind == pb.ENTRY_KIND_THOUGHT:
        out.text = piece.thought
    elif content := piece.WhichOneof("content"):
        getattr(out, content).CopyFrom(getattr(piece, content))
        call = piece.tool_call
        text = call.title or call.name or piece.tool_result.output or piece.artifact.name
        out.text = text[:COPIED_CHARS]


def entry_view(context: Context, entry: Entry) -> pb.Entry | None:
    """None if retention has removed what it points to."""
    out = pb.Entry()
    if is_piece(entry):
        fill_piece(context.name, out, entry)
        return out
    _fill_heading(context.name, out, entry)
    if entry.kind == pb.ENTRY_KIND_TURN:
        return out if _fill_turn(context, out, entry) else None
    message = context.messages.find(entry.subject)
    if message is None:
        return None
    if entry.kind in _MESSAGE_FIELDS:
        _fill_message(context, out, message)
        return out
    out.step = pb.Piece.FromString(entry.data).step
    if entry.kind == pb.ENTRY_KIND_ANSWER:
        _fill_answer(context, out, message)
    else:
        _fill_asked(context, out, message)
    return out


def stand_in(context: Context, request: Message, message: Message) -> pb.Entry:
    """The entry of a request, or of its reply, that is in no transcript."""
    out = pb.Entry(
        position=message_position(context.name, message.number),
        session=request.to,
        message_id=context.id(request.number),
        kind=pb.ENTRY_KIND_REPLY if message.details.in_reply_to else pb.ENTRY_KIND_REQUEST,
    )
    set_time(out.at, message.enqueued_at)
    _fill_message(context, out, message)
    return out


def _fill_heading(project: str, out: pb.Entry, entry: Entry) -> None:
    position, session, _, kind, at, turn, request, _, _ = entry
    out.MergeFromString(shared_fields(project, session, kind, at, turn, request))
    out.position = position_text(project, position)


def shared_fields(
    project: str, session: str, kind: pb.EntryKind, at: float, turn: int, request: int
) -> bytes:
    """What the pieces of one call mostly have in common. One merge is cheaper than six fields."""
    return _time_field(at) + _turns_fields(project, session, kind, turn, request)


@lru_cache(maxsize=64)
def _time_field(at: float) -> bytes:
    set_time((entry := pb.Entry()).at, at)
    return entry.SerializeToString()


@lru_cache(maxsize=1024)
def _turns_fields(project: str, session: str, kind: pb.EntryKind, turn: int, request: int) -> bytes:
    shared = pb.Entry(session=session, kind=kind)
    if turn:
        shared.turn_id = f"{project}:{TURN}{turn}"
    if request:
        shared.message_id = f"{project}:{MESSAGE}{request}"
    return shared.SerializeToString()


def _fill_message(context: Context, out: pb.Entry, message: Message) -> None:
    shown, details = getattr(out, _MESSAGE_FIELDS[out.kind]), message.details
    fill_message(context, shown, message)
    for field in _CHANGING if details.in_reply_to else (*_CHANGING, "outcome", "error"):
        shown.ClearField(field)
    if details.steer_missed:
        shown.mode = pb.MODE_STEER  # It has since been queued instead.
    if details.deliver_at:
        shown.enqueued_at.CopyFrom(out.at)  # It is enqueued again when its time comes.
    out.text = (shown.body.text or shown.body.json)[:COPIED_CHARS]


def _fill_turn(context: Context, out: pb.Entry, entry: Entry) -> bool:
    turn = context.leases.turns.get(entry.turn)
    turn = turn or context.records.get(Turn, keys.of_number(entry.turn))
    context.effort += 4
    if turn is None:
        return False
    shown = out.turn
    fill_turn(context, shown, turn)
    if entry.subject == RUNNING:
        shown.state = RUNNING
        for field in _OF_AN_ENDING:
            shown.ClearField(field)
    else:
        out.text, out.cut = turn.error[:COPIED_CHARS], pb.Piece.FromString(entry.data).cut
        if turn.result:
            shown.result.MergeFromString(turn.result)
    return True


def _fill_asked(context: Context, out: pb.Entry, asked: Message) -> None:
    shown = out.question if asked.is_question else out.confirmation
    view = question_view if asked.is_question else confirmation_view
    shown.MergeFromString(view(context, asked).SerializeToString())
    for field in (*_OF_AN_ANSWER, "deadline"):
        shown.ClearField(field)
    shown.turn_id = out.turn_id  # A retry that asks again takes it over.
    out.text = shown.prompt[:COPIED_CHARS]


def _fill_answer(context: Context, out: pb.Entry, confirmation: Message) -> None:
    ended, shown = confirmation_view(context, confirmation), out.answer
    shown.id, shown.outcome = ended.id, ended.outcome
    shown.text, shown.option = ended.text, ended.option
    shown.answered_by, shown.on_behalf_of = ended.answered_by, ended.on_behalf_of
    out.text = shown.text[:COPIED_CHARS]

"""The checks that all new mail passes, and its way to a mailbox, a room or the outbox."""

from dataclasses import dataclass, field, replace

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import Address
from turnwire_actors.kernel.intents import Progress
from turnwire_actors.kernel.refusal import Refusal, invalid, quoted
from turnwire_actors.kernel.steps import Steps
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import DONE, NO_DETAILS, RESIDENT_BODY_BYTES, Details, Message
from turnwire_actors.peer_mailbox.filing import accept, close_task
from turnwire_actors.peer_mailbox.queries import has_space, is_closed, space_in
from turnwire_actors.peer_mailbox.state import Room
from turnwire_actors.session.queries import is_tracked, no_such_session
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.queries import check_cause
from turnwire_actors.transcripts import note_sent
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

SEND = "send"


@dataclass(slots=True)
class Draft:
    kind: pb.Kind
    sender: str
    origin: pb.Origin
    body: bytes
    request_id: str = ""
    task: str = ""
    supersede: str = ""
    details: Details = field(default_factory=lambda: NO_DETAILS)
    by_turn: bool = False
    """Its sender's live turn is sending it. Plain mail has no details that could say so."""


def post(
    context: Context, draft: Draft, to: Address, child: pb.ParcelChild | None = None
) -> Message:
    is_request = draft.kind == pb.KIND_REPLY_REQUIRED
    lane = pb.LANE_WORK if is_request else pb.LANE_AMBIENT
    actors = None
    if to.place != context.name:
        if (child is None or to.link) and (reader := context.surroundings.check_reachable(to)):
            raise no_such_session(context, reader, to.full)
        context.outbox.check_space(to.place, lane)
    elif (actors := context.find(to.full)) is None:
        return _post_to_room(context, draft, to)
    elif refusal := _refusal_by(context, actors, draft, lane):
        raise refusal
    if draft.task:
        _check_task(context, draft, to.full)
    if is_request:
        check_requester(context, draft, to.full, actors)

    message = _stamp(context, draft, to.full)
    if draft.origin == pb.ORIGIN_PEER and draft.sender != to.full:
        note_sent(context, message, by_turn=draft.by_turn or bool(draft.details.turn))
    if actors:
        accept(context, actors, message)
    else:
        context.outbox.add_mail(message, to.place, pb.Parcel(child=child))
        if draft.kind == pb.KIND_TERMINAL:
            close_task(context, message)
    if is_request and is_tracked(context, message):
        context.send(signals.RequestSent(request=message.number))
    return message


def check_first(context: Context, draft: Draft, to: str) -> None:
    """What `post` would refuse once `to`, which does not exist yet, had been created."""
    if draft.task:
        _check_task(context, draft, to)
    if draft.kind == pb.KIND_REPLY_REQUIRED:
        check_requester(context, draft, to, None)


def check_requester(
    context: Context, draft: Draft, to: str, recipient: SessionActors | None
) -> None:
    """The limits on whoever sends a request. It also notes whether that is a delegation."""
    details, limits = draft.details, context.limits
    if recipient and recipient.session.parent == draft.sender:
        details.delegation = True
    sender = context.find(draft.sender)
    if draft.origin == pb.ORIGIN_PEER:
        details.cause_turns = check_cause(context, details, sender)
    if sender is None:
        return
    session = sender.session
    details.delegation = details.delegation or to in session.far_children
    if details.delegation and to not in session.children:
        limits.check("live_children", len(session.children) + 1, f"children of {sender.name}")
    if details.turn or details.wake or details.delegation:
        limits.check(
            "open_requests", len(session.sent_requests) + 1, f"open requests of {sender.name}"
        )
    if space_in(context, sender.name, pb.LANE_RESPONSE) <= len(session.sent_requests):
        raise limits.exceeded("lane_messages", f"{sender.name} has no room for another reply")


def _refusal_by(
    context: Context, actors: SessionActors, draft: Draft, lane: pb.Lane
) -> Refusal | None:
    if actors.session.archived:
        return Refusal(pb.REASON_SESSION_ARCHIVED, f"{actors.name} is archived, and takes no mail")
    if has_space(context, [actors.name], lane):
        return None
    if draft.supersede and context.messages.progress(actors.name, draft.sender, draft.supersede):
        return None  # It takes the place of another.
    full = "work" if lane == pb.LANE_WORK else "ambient"
    return context.limits.exceeded("lane_messages", f"the {full} lane of {actors.name} is full")


def _check_task(context: Context, draft: Draft, to: str) -> None:
    if not is_closed(context, draft.sender, to, draft.task):
        return
    if draft.kind == pb.KIND_REPLY_REQUIRED:
        text = f"the task {quoted(draft.task)} of {draft.sender} and {to} is closed: use a new one"
        raise Refusal(pb.REASON_TASK_CLOSED, text)
    draft.details = replace(draft.details, stale=True)


def _stamp(context: Context, draft: Draft, to: str) -> Message:
    if draft.kind == pb.KIND_REPLY_REQUIRED and draft.origin == pb.ORIGIN_HUMAN:
        draft.details.human_request = context.counters.number + 1  # Its own number.
        draft.details.human_request_at = context.now
    return context.messages.stamp(
        draft.kind, draft.sender, to, draft.origin, draft.body,
        draft.details, draft.request_id, draft.task, draft.supersede,
    )  # fmt: skip


def _post_to_room(context: Context, draft: Draft, to: Address) -> Message:
    room = context.records.get(Room, to.full)
    if room is None:
        raise no_such_session(context, context.reader, to.full)
    if draft.kind != pb.KIND_INFORMATIONAL:
        raise invalid("to", f"{room.key} is a room, and a room takes informational mail only")
    message = _stamp(context, draft, room.key)
    note_sent(context, message, by_turn=draft.by_turn)
    if message.size > RESIDENT_BODY_BYTES:
        context.messages.shared_bodies.share(message.number, draft.body)
    context.intents.begin(Progress(SEND, room.key, draft.sender, context.now))
    members = [name for name in room.members if name != draft.sender]
    on_copy_to_members(context, signals.CopyToMembers(message=message.number, members=members))
    context.messages.file(message, delivery.CONSUMED, DONE)
    return message


def copied(context: Context, message: Message) -> Steps[Message]:
    """Waits until a room's message has reached every member. Other mail is done already."""
    if command := context.intents.commands.get((SEND, message.to)):
        yield from command.finish()
        return context.messages.find(message.number) or message
    return message


def on_copy_to_members(context: Context, signal: signals.CopyToMembers) -> None:
    messages = context.messages
    if (original := messages.find(signal.message)) is None:
        return  # The server was down for longer than the retention time.
    is_shared = original.size > RESIDENT_BODY_BYTES
    body = messages.shared_bodies.get(original.number) if is_shared else messages.body(original)
    details = replace(
        original.details, room=original.to, room_message=original.number,
        shares_body=is_shared, copies=(), scope=0,
    )  # fmt: skip
    names, more = context.take(signal.members)
    members, copies = list(filter(None, map(context.find, names))), []
    if is_shared:
        messages.shared_bodies.use(original.number, len(members) - (not more))
    for member in members:
        draft = Draft(
            original.kind, original.sender, original.origin, body, "",
            original.task, original.supersede, replace(details),
        )  # fmt: skip
        refusal = _refusal_by(context, member, draft, pb.LANE_AMBIENT)
        _check_task(context, draft, member.name)
        draft.details.error = refusal.message if refusal else ""
        copy = _stamp(context, draft, member.name)
        copies.append(copy.number)
        if refusal:
            messages.file(copy, delivery.DISCARDED, DONE)
        else:
            accept(context, member, copy)
    original.own_details().copies += tuple(copies)
    if more:
        original.ended_at = context.now  # Retention must not remove it before the last copy.
        del signal.members[: len(names)]
        context.later(signal)
    messages.touch(original)


def set_members(context: Context, room: str, members: tuple[str, ...]) -> None:
    context.records.put(Room(room, members))

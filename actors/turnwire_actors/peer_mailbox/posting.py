"""The checks that all new mail passes, and its way to a mailbox, a room or the outbox."""

from dataclasses import dataclass, field, replace

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import Address
from turnwire_actors.kernel.refusal import Refusal, invalid, quoted
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import DONE, NO_DETAILS, Details, Message
from turnwire_actors.peer_mailbox.filing import accept, close_task
from turnwire_actors.peer_mailbox.queries import has_space, is_closed, space_in
from turnwire_actors.peer_mailbox.state import Room
from turnwire_actors.session.queries import is_tracked, no_such_session
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.queries import check_cause
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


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


def post(
    context: Context, draft: Draft, to: Address, child: pb.ParcelChild | None = None
) -> Message:
    is_request = draft.kind == pb.KIND_REPLY_REQUIRED
    lane = pb.LANE_WORK if is_request else pb.LANE_AMBIENT
    actors = None
    if to.place != context.name:
        if child is None or to.link:
            context.surroundings.check_reachable(to)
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
    if actors:
        accept(context, actors, message)
    else:
        context.outbox.add_mail(message, to.place, pb.Parcel(child=child))
        if draft.kind == pb.KIND_TERMINAL:
            close_task(context, message)
    if is_request and is_tracked(context, message):
        context.send(signals.RequestSent(request=message.number))
    return message


def check_requester(
    context: Context, draft: Draft, to: str, recipient: SessionActors | None
) -> None:
    """The limits on whoever sends a request. It also notes whether that is a delegation."""
    details, limits = draft.details, context.limits
    if recipient and recipient.session.parent == draft.sender:
        details.delegation = True
    if draft.origin == pb.ORIGIN_PEER:
        check_cause(context, details.cause)
    sender = context.find(draft.sender)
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
    if has_space(context, actors.name, lane):
        return None
    if draft.supersede and context.messages.waiting(
        actors.name, draft.sender, supersede=draft.supersede
    ):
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
        raise no_such_session(context.reader, to.full)
    if draft.kind != pb.KIND_INFORMATIONAL:
        raise invalid("to", f"{room.key} is a room, and a room takes informational mail only")
    message = _stamp(context, draft, room.key)
    copies = []
    for member in filter(None, (context.find(n) for n in room.members if n != draft.sender)):
        own = replace(draft, request_id="", details=replace(draft.details, room=room.key))
        refusal = _refusal_by(context, member, own, pb.LANE_AMBIENT)
        _check_task(context, own, member.name)
        own.details.error = refusal.message if refusal else ""
        copy = _stamp(context, own, member.name)
        copies.append(copy.number)
        if refusal:
            context.messages.file(copy, delivery.DISCARDED, DONE)
        else:
            accept(context, member, copy)
    message.own_details().copies = tuple(copies)
    context.messages.file(message, delivery.CONSUMED, DONE)
    return message


def set_members(context: Context, room: str, members: tuple[str, ...]) -> None:
    context.records.put(Room(room, members))

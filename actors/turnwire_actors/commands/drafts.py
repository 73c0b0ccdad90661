"""Checks a request to send, and makes the draft of its message."""

from dataclasses import replace

from turnwire_actors.commands import arguments
from turnwire_actors.context import Context
from turnwire_actors.kernel.address import Address, resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.refusal import Refusal, denied, invalid, quoted
from turnwire_actors.mail import keys
from turnwire_actors.mail.message import NO_DETAILS, Details, Message
from turnwire_actors.peer_mailbox.posting import Draft
from turnwire_actors.turn_owner.state import Turn
from turnwire_api import v1 as pb

_SENDABLE = (pb.KIND_INFORMATIONAL, pb.KIND_TERMINAL, pb.KIND_REPLY_REQUIRED)


def repeated(context: Context, draft: Draft, to: str | None) -> Message | None:
    """The message that this one repeats. Its id or key binds the recipient, if given, and body."""
    earlier = context.messages.sent(draft.sender, draft.request_id)
    if earlier is None:
        return None
    if earlier.details.sender_deleted and context.find(draft.sender):
        return None  # A new session has the name, and its ids are its own.
    has = (
        earlier.to,
        earlier.kind,
        earlier.task,
        earlier.supersede,
        draft.body if earlier.erased else context.messages.body(earlier),
    )
    if has != (to or earlier.to, draft.kind, draft.task, draft.supersede, draft.body):
        chosen = quoted(draft.request_id.rpartition("\t")[2])
        text = f"{chosen} already names {context.id(earlier.number)}, which has other content"
        raise Refusal(pb.REASON_REQUEST_ID_REUSED, text)
    return earlier


def request_id_of(
    context: Context, turn: Turn | None, key: str, request_id: str, what: str = keys.MAIL
) -> str:
    if not key:
        return arguments.label(context.limits, request_id, "request_id")
    if turn is None:
        raise invalid("key", "is for turns: use request_id")
    return keys.keyed(what, turn.work.scope, arguments.label(context.limits, key, "key"))


def details_of_turn(turn: Turn) -> Details:
    work = turn.work
    return Details(
        cause=work.cause,
        human_request=work.human_request,
        human_request_at=work.human_request_at,
        scope=work.scope,
        turn=turn.number,
    )


def check_covered(context: Context, caller: Caller, to: Address) -> None:
    if to.place != context.name and not caller.covers(to.place):
        raise denied(f"this token does not cover {to.place}")


def speaker(
    context: Context, caller: Caller, turn: Turn | None, sender: str
) -> tuple[str, pb.Origin]:
    if not sender:
        return caller.name, caller.origin
    name = resolve(sender, context.name, "sender").full
    if turn and name != turn.session:
        raise denied(f"a turn of {turn.session} cannot speak as {name}")
    return name, pb.ORIGIN_PEER


def default_task(context: Context, turn: Turn | None, to: Address) -> str:
    """What a turn tells its requester is on that request's task."""
    served = context.messages.find(turn.work.request) if turn else None
    return (served.task or context.id(served.number)) if served and served.sender == to.full else ""


def draft_of(
    context: Context, caller: Caller, turn: Turn | None, request: pb.SendRequest, kind: pb.Kind
) -> tuple[Draft, Address]:
    limits = context.limits
    if kind not in _SENDABLE:
        raise invalid("kind", f"must be informational, terminal or reply-required, not {kind}")
    to = resolve(request.to, context.name, "to")
    check_covered(context, caller, to)
    sender, origin = speaker(context, caller, turn, request.sender)
    task, supersede = request.task, request.supersede
    if task or supersede:
        arguments.label(limits, task, "task")
        arguments.label(limits, supersede, "supersede")
        if supersede and kind != pb.KIND_INFORMATIONAL:
            raise invalid("supersede", "is for informational mail")
    if kind == pb.KIND_TERMINAL:
        arguments.required(task, "task")
    elif kind == pb.KIND_INFORMATIONAL:
        task = task or default_task(context, turn, to)
    if kind == pb.KIND_REPLY_REQUIRED:
        details = _request_details(context, turn, request, sender, origin)
    elif request.mode > pb.MODE_QUEUE or request.wake or request.HasField("deadline"):
        raise invalid("mode", "wake and deadline are for requests")
    elif turn and request.key:
        details = Details(
            scope=turn.work.scope
        )  # Retention keeps it, and its key, with the request.
    else:
        details = NO_DETAILS
    if request.trace_parent or request.HasField("deliver_at") or request.HasField("ttl"):
        details = Details() if details is NO_DETAILS else details
        _add_timing(context, request, details)
    request_id = request_id_of(context, turn, request.key, request.request_id)
    if caller.owner:
        details, request_id = replace(details, owner=caller.owner), caller.scoped(request_id)
    body = arguments.body_of(limits, request.body)
    by_turn = turn is not None
    return Draft(kind, sender, origin, body, request_id, task, supersede, details, by_turn), to


def _request_details(
    context: Context, turn: Turn | None, request: pb.SendRequest, sender: str, origin: pb.Origin
) -> Details:
    if not 0 <= request.mode <= pb.MODE_INTERRUPT:
        raise invalid("mode", f"must be queue, steer or interrupt, not {request.mode}")
    if origin != pb.ORIGIN_PEER and request.wake:
        raise invalid("wake", "needs a session to wake: give a sender")
    if origin == pb.ORIGIN_PEER and request.mode == pb.MODE_INTERRUPT:
        raise denied("a peer may not interrupt: use steer or queue")
    details = details_of_turn(turn) if turn else Details()
    if origin == pb.ORIGIN_PEER and turn is None and (actors := context.find(sender)):
        details.cause = actors.owner.cause
    details.mode, details.wake = request.mode, request.wake
    if request.HasField("deadline"):
        details.deadline = context.now + arguments.seconds(request.deadline, "deadline")
    return details


def _add_timing(context: Context, request: pb.SendRequest, details: Details) -> None:
    details.trace_parent = arguments.label(context.limits, request.trace_parent, "trace_parent")
    details.trace_state = arguments.trace_state(request.trace_state)
    if request.HasField("deliver_at"):
        details.deliver_at = arguments.moment(request.deliver_at, context.now, "deliver_at")
    if request.HasField("ttl"):
        start = details.deliver_at or context.now
        details.expires_at = start + arguments.seconds(request.ttl, "ttl")

"""Send and Ask."""

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.commands.posting import Draft, post
from turnwire_actors.kernel import keys
from turnwire_actors.kernel.address import TURN, Address, resolve
from turnwire_actors.kernel.batch import Ticket
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.message import NO_TERMS, Message, Terms
from turnwire_actors.kernel.refusal import Refusal, denied, invalid, quoted
from turnwire_actors.project import Project
from turnwire_actors.supervisor import waits
from turnwire_actors.supervisor.wait_graph import check_wait
from turnwire_actors.turn_owner.interruptions import note_no_turns
from turnwire_actors.turn_owner.state import Turn
from turnwire_actors.views.messages import fill_receipt
from turnwire_api import v1 as pb

_SENDABLE = (pb.KIND_INFORMATIONAL, pb.KIND_TERMINAL, pb.KIND_REPLY_REQUIRED)


def send(project: Project, caller: Caller, request: pb.SendRequest) -> pb.SendResponse:
    turn = lookups.acting(project, caller)[1] if caller.is_turn else None
    draft, to = _draft(project, caller, turn, request, request.kind)
    message = repeated(project, draft, to.full) or _post_as(project, request.sender, draft, to)
    response = pb.SendResponse()
    fill_receipt(project, response.message, message)
    return response


def ask(project: Project, caller: Caller, asked: pb.AskRequest, ticket: Ticket) -> None:
    request = asked.request
    if request.kind not in (pb.KIND_UNSPECIFIED, pb.KIND_REPLY_REQUIRED):
        raise invalid("kind", "must be reply-required, or left out")
    turn = lookups.acting(project, caller)[1] if caller.is_turn else None
    draft, to = _draft(project, caller, turn, request, pb.KIND_REPLY_REQUIRED)
    waits.check_room(project)
    message = repeated(project, draft, to.full)
    if message is None:
        if turn and (recipient := project.find(to.full)) and recipient.owner.turn:
            check_wait(project, turn, [project.id(recipient.owner.turn.number, TURN)], 1)
        message = _post_as(project, request.sender, draft, to)
    elif turn and message.is_open:
        check_wait(project, turn, [project.id(message.number)], 1)
    waits.begin(
        project, waits.Wait(ticket, (message.number,), 1, project.now, True), [message], turn
    )


def _post_as(project: Project, sender: str, draft: Draft, to: Address) -> Message:
    if sender:
        lookups.session(project, draft.sender, "sender")
    message = post(project, draft, to)
    if draft.terms.mode == pb.MODE_INTERRUPT:
        note_no_turns(project, message)
        project.drain()  # The receipt says what was interrupted.
    return message


def repeated(project: Project, draft: Draft, to: str | None) -> Message | None:
    """The message that this one repeats. Its id or key binds the recipient, if given, and body."""
    earlier = project.ledger.sent(draft.sender, draft.request_id)
    if earlier is None:
        return None
    has = (earlier.to, earlier.kind, earlier.task, earlier.supersede, project.ledger.body(earlier))
    if has != (to or earlier.to, draft.kind, draft.task, draft.supersede, draft.body):
        chosen = quoted(draft.request_id.rpartition("\t")[2])
        text = f"{chosen} already names {project.id(earlier.number)}, which has other content"
        raise Refusal(pb.REASON_REQUEST_ID_REUSED, text)
    return earlier


def request_id_of(
    project: Project, turn: Turn | None, key: str, request_id: str, what: str = keys.MAIL
) -> str:
    if not key:
        return arguments.label(project.limits, request_id, "request_id")
    if turn is None:
        raise invalid("key", "is for turns: use request_id")
    return keys.keyed(what, turn.work.scope, arguments.label(project.limits, key, "key"))


def terms_of_turn(turn: Turn) -> Terms:
    work = turn.work
    return Terms(
        cause=work.cause,
        mandate=work.mandate,
        mandate_at=work.mandate_at,
        scope=work.scope,
        turn=turn.number,
    )


def check_covered(project: Project, caller: Caller, to: Address) -> None:
    if to.place != project.name and not caller.covers(to.place):
        raise denied(f"this token does not cover {to.place}")


def speaker(
    project: Project, caller: Caller, turn: Turn | None, sender: str
) -> tuple[str, pb.Origin]:
    if not sender:
        return caller.name, caller.origin
    name = resolve(sender, project.name, "sender").full
    if turn and name != turn.session:
        raise denied(f"a turn of {turn.session} cannot speak as {name}")
    return name, pb.ORIGIN_PEER


def default_task(project: Project, turn: Turn | None, to: Address) -> str:
    """What a turn tells its requester is on that request's task."""
    served = project.ledger.find(turn.work.request) if turn else None
    return (served.task or project.id(served.number)) if served and served.sender == to.full else ""


def _draft(
    project: Project, caller: Caller, turn: Turn | None, request: pb.SendRequest, kind: pb.Kind
) -> tuple[Draft, Address]:
    limits = project.limits
    if kind not in _SENDABLE:
        raise invalid("kind", f"must be informational, terminal or reply-required, not {kind}")
    to = resolve(request.to, project.name, "to")
    check_covered(project, caller, to)
    sender, origin = speaker(project, caller, turn, request.sender)
    task, supersede = request.task, request.supersede
    if task or supersede:
        arguments.label(limits, task, "task")
        arguments.label(limits, supersede, "supersede")
        if supersede and kind != pb.KIND_INFORMATIONAL:
            raise invalid("supersede", "is for informational mail")
    if kind == pb.KIND_TERMINAL:
        arguments.required(task, "task")
    elif kind == pb.KIND_INFORMATIONAL:
        task = task or default_task(project, turn, to)
    if kind == pb.KIND_REPLY_REQUIRED:
        terms = _request_terms(project, turn, request, sender, origin)
    elif request.mode > pb.MODE_QUEUE or request.wake or request.HasField("deadline"):
        raise invalid("mode", "wake and deadline are for requests")
    elif turn and request.key:
        terms = Terms(scope=turn.work.scope)  # Retention keeps it, and its key, with the request.
    else:
        terms = NO_TERMS
    if request.trace_parent or request.HasField("deliver_at") or request.HasField("ttl"):
        terms = Terms() if terms is NO_TERMS else terms
        _add_timing(project, request, terms)
    request_id = request_id_of(project, turn, request.key, request.request_id)
    body = arguments.body_of(limits, request.body)
    return Draft(kind, sender, origin, body, request_id, task, supersede, terms), to


def _request_terms(
    project: Project, turn: Turn | None, request: pb.SendRequest, sender: str, origin: pb.Origin
) -> Terms:
    if not 0 <= request.mode <= pb.MODE_INTERRUPT:
        raise invalid("mode", f"must be queue, steer or interrupt, not {request.mode}")
    if origin != pb.ORIGIN_PEER and request.wake:
        raise invalid("wake", "needs a session to wake: give a sender")
    if origin == pb.ORIGIN_PEER and request.mode == pb.MODE_INTERRUPT:
        raise denied("a peer may not interrupt: use steer or queue")
    terms = terms_of_turn(turn) if turn else Terms()
    if origin == pb.ORIGIN_PEER and turn is None and (seat := project.find(sender)):
        terms.cause = seat.owner.cause
    terms.mode, terms.wake = request.mode, request.wake
    if request.HasField("deadline"):
        terms.deadline = project.now + arguments.seconds(request.deadline, "deadline")
    return terms


def _add_timing(project: Project, request: pb.SendRequest, terms: Terms) -> None:
    terms.trace_parent = arguments.label(project.limits, request.trace_parent, "trace_parent")
    terms.trace_state = arguments.trace_state(request.trace_state)
    if request.HasField("deliver_at"):
        terms.deliver_at = arguments.moment(request.deliver_at, project.now, "deliver_at")
    if request.HasField("ttl"):
        start = terms.deliver_at or project.now
        terms.expires_at = start + arguments.seconds(request.ttl, "ttl")

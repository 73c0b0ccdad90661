"""The guard that confines own tokens. They may make only the calls that have a rule here.

`check_call` runs where a call comes in, and needs only the request. `guarded` runs in the call's
project, in the same step as its command. What belongs to another gets exactly the refusal of what
does not exist. A listing leaves out what belongs to others by itself, through `ownership`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from turnwire_actors.commands import lookups
from turnwire_actors.commands.ownership import owns_message, owns_number, owns_session
from turnwire_actors.context import Context
from turnwire_actors.kernel.address import resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.refusal import Refusal, denied, quoted
from turnwire_actors.peer_mailbox.queries import no_such_message
from turnwire_actors.session_actors import SessionActors
from turnwire_api import v1 as pb
from turnwire_api.internal import CatchUpRequest

Check = Callable[[Context, Caller, Any], object]


class Rule(NamedTuple):
    check: Check | None = None
    """Refuses a request that names what the caller does not own."""
    barred: tuple[str, ...] = ()
    """The request's fields that must be left out."""


def check_call(name: str, caller: Caller, request: Any) -> None:
    rule = RULES.get(name)
    if rule is None:
        raise denied(f"{caller.name} is an own token, and cannot call {name}")
    for field in rule.barred:
        if getattr(request, field):
            raise _barred(caller, field)


def guarded(name: str, command: Callable[..., Any]) -> Callable[..., Any]:
    check = RULES.get(name, Rule()).check
    if check is None:
        return command

    def run(context: Context, caller: Caller, request: Any, *call: Any) -> Any:
        if caller.owner:
            check(context, caller, request)
        return command(context, caller, request, *call)

    return run


def check_mail(context: Context, caller: Caller, sender: str, to: str) -> SessionActors:
    """For one message of an own token. Returns its recipient."""
    if sender:
        raise _barred(caller, "sender")
    return own_session(context, caller, to, "to")


def own_session(context: Context, caller: Caller, name: str, field: str) -> SessionActors:
    """The refusal suggests no other names, since they would be those of other callers."""
    address = resolve(name, context.name, field).full
    actors = context.find(address)
    if actors is None or not owns_session(caller, actors):
        text = f"{caller.name} has no session {quoted(address)}: create it first"
        raise Refusal(pb.REASON_SESSION_NOT_FOUND, text, suggestions="")
    return actors


def _barred(caller: Caller, field: str) -> Refusal:
    return denied(f"{caller.name} is an own token, and cannot use {field}")


def _session(field: str, *, optional: bool = False) -> Check:
    def check(context: Context, caller: Caller, request: Any) -> None:
        if (name := getattr(request, field)) or not optional:
            own_session(context, caller, name, field)

    return check


def _message(field: str) -> Check:
    return lambda context, caller, request: _own_message(context, caller, getattr(request, field))


def _own_message(context: Context, caller: Caller, id: str) -> None:
    if not owns_message(context, caller, lookups.message(context, id)):
        raise no_such_message(id)


def _wait(context: Context, caller: Caller, request: pb.WaitRequest) -> None:
    if len(request.message_ids) <= lookups.MAX_AWAITED:  # The command refuses any more, unread.
        for id in request.message_ids:
            _own_message(context, caller, id)


def _send(context: Context, caller: Caller, request: pb.SendRequest) -> None:
    if not request.sender and context.messages.sent(caller.name, caller.scoped(request.request_id)):
        return  # A repeat sends nothing, and must get its receipt even if the session has gone.
    if request.create and not request.sender and _is_free(context, caller, request.to, "to"):
        turn = None
    else:
        turn = check_mail(context, caller, request.sender, request.to).owner.turn
    if request.mode <= pb.MODE_QUEUE:
        return
    if request.HasField("deliver_at"):  # Nobody can tell whose turn it would meet.
        raise _barred(caller, "deliver_at with steer or interrupt")
    served = turn.work.request if turn else 0
    if served and not owns_number(context, caller, served):
        raise denied(f"{caller.name} can steer or interrupt only its own requests: use queue")


def _create(context: Context, caller: Caller, request: pb.CreateSessionRequest) -> None:
    _is_free(context, caller, request.name, "name")


def _is_free(context: Context, caller: Caller, name: str, field: str) -> bool:
    """Refuses a name that another caller's session has.

    An archived session counts too, since a new one of its name would get its history.
    """
    actors = context.find(resolve(name, context.name, field).full)
    if actors and not owns_session(caller, actors):
        raise Refusal(pb.REASON_SESSION_EXISTS, f"the name {actors.name} is taken")
    return actors is None


def _turn(context: Context, caller: Caller, request: pb.GetTurnRequest | pb.CancelRequest) -> None:
    if not owns_number(context, caller, lookups.turn(context, request.turn_id).work.request):
        raise lookups.no_such_turn(request.turn_id)


def _cancel(context: Context, caller: Caller, request: pb.CancelRequest) -> None:
    own_session(context, caller, request.session, "session")
    if not request.turn_id:
        # The session may have other callers' work too.
        raise denied(f"{caller.name} is an own token: cancel one request or turn, not a session")
    _turn(context, caller, request)


def _catch_up(context: Context, caller: Caller, request: CatchUpRequest) -> None:
    if request.HasField("follow"):
        own_session(context, caller, request.follow.session, "session")
    else:
        _own_message(context, caller, request.reply.message_id)


RULES = {
    "Send": Rule(_send, ("sender",)),
    "Ask": Rule(lambda context, caller, asked: _send(context, caller, asked.request)),
    "BatchSend": Rule(),  # It calls `check_mail` for each message, which is refused alone.
    "Wait": Rule(_wait),
    "Withdraw": Rule(_message("message_id")),
    "CancelRequest": Rule(_message("message_id")),
    "GetMessage": Rule(_message("message_id")),
    "Answer": Rule(_message("confirmation_id")),
    "GetConfirmation": Rule(_message("confirmation_id")),
    "ListConfirmations": Rule(None, ("under",)),
    "Respond": Rule(_message("question_id")),
    "GetQuestion": Rule(_message("question_id")),
    "ListQuestions": Rule(None, ("under",)),
    "Cancel": Rule(_cancel),
    "GetTurn": Rule(_turn),
    "CreateSession": Rule(_create, ("parent",)),
    "GetSession": Rule(_session("name"), ("include_recovery",)),
    "ListSessions": Rule(),
    "WaitUntilSettled": Rule(_session("name")),
    "GetTranscript": Rule(_session("session"), ("tree",)),
    "FollowTranscript": Rule(None, ("tree",)),
    "StreamReply": Rule(),
    "CatchUp": Rule(_catch_up),  # The server makes this call for each page of those two streams.
    "GetUsage": Rule(_session("session"), ("tree",)),
    "GetState": Rule(_session("session")),
    "ListRequests": Rule(_session("session", optional=True)),
    "GetServer": Rule(),
}

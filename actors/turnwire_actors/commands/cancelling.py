"""Cancel and CancelRequest, from a client, a turn, or a parent in another project."""

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.context import Context
from turnwire_actors.crossing.departures import cancel_over_link
from turnwire_actors.kernel.address import TURN, parse_id, resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.intents import Progress
from turnwire_actors.kernel.refusal import Refusal, denied, quoted
from turnwire_actors.kernel.steps import SIGNALS, Steps
from turnwire_actors.mail import keys
from turnwire_actors.mail.message import Message
from turnwire_actors.session.cancelling import (
    cancel_child,
    cancel_one_request,
    cancel_requests_to,
    cancel_tree,
    cancel_turn,
)
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor import holds
from turnwire_actors.supervisor.state import Hold
from turnwire_actors.views.messages import fill_receipt
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def cancel(context: Context, caller: Caller, request: pb.CancelRequest) -> Steps[pb.CancelResponse]:
    limits = context.limits
    why = arguments.text(limits, request.reason, "reason")
    reason = f"cancelled by {caller.name}" + (f": {why}" if why else "")
    request_id = arguments.label(limits, request.request_id, "request_id")
    if caller.is_turn:
        parent, _ = lookups.acting(context, caller)
        if request.session in parent.session.far_children:
            _cancel_far_child(context, caller, parent, request, reason)
            return pb.CancelResponse()
    elif resolve(request.session, context.name).link:
        return (yield from cancel_over_link(context, caller, request, reason))
    actors = lookups.session(context, request.session, archived=True)
    if caller.is_turn and caller.name not in actors.session.ancestors:
        raise denied(f"a turn can cancel only its descendants, and {actors.name} is not one")
    turn = lookups.turn(context, request.turn_id, actors) if request.turn_id else None
    result, repeated = lookups.result_of(context, caller, keys.CANCEL, actors.name, request_id)
    command = context.intents.begin(Progress("cancel", actors.name, caller.name, context.now))
    if repeated:
        yield from command.finish()
        return pb.CancelResponse(message_ids=map(context.id, result.numbers))
    begun, earlier = [work.request for work in actors.owner.unfinished_work], len(command.cancelled)
    if turn and (served := context.messages.find(turn.work.request)):
        begun += (served.number, *served.details.steering_requests)
    begun = [number for number in begun if context.messages.is_open(number)]
    if turn:
        yield from cancel_turn(context, actors, turn, reason, tree=request.tree)
    else:
        if caller.is_turn:
            cancel_requests_to(context, caller.name, actors.name, reason)
        _cancel_session(context, caller, actors, why, reason, tree=request.tree)
    yield SIGNALS
    ended = [number for number in begun if not context.messages.is_open(number)]

    def keep_result() -> None:
        result.numbers = tuple(dict.fromkeys((*ended, *command.cancelled[earlier:])))
        lookups.keep_result(context, result)

    keep_result()  # A repeat must find it from the first commit on.
    if command.intents:
        yield from command.finish()
        keep_result()
    return pb.CancelResponse(message_ids=map(context.id, result.numbers))


def _cancel_far_child(
    context: Context, caller: Caller, parent: SessionActors, request: pb.CancelRequest, reason: str
) -> None:
    child, turn_id = request.session, request.turn_id
    if turn_id and parse_id(turn_id)[:2] != (resolve(child, context.name).project, TURN):
        raise Refusal(pb.REASON_NOT_FOUND, f"there is no turn {quoted(turn_id)} of {child}")
    result, repeated = lookups.result_of(context, caller, keys.CANCEL, child, request.request_id)
    if repeated:
        return
    if turn_id:
        # Only the child's project knows the turn. A 0.1.0 server finds no such message, and so
        # does nothing, where `child` would have it stop whatever the child is doing.
        parcel = pb.ParcelCancel(message_id=turn_id, sender=parent.name, reason=reason)
        context.outbox.add_cancel(child, parcel)
    else:
        cancel_requests_to(context, parent.name, child, reason)
        cancel_child(context, parent.name, child, reason)
    lookups.keep_result(context, result)


def cancel_for_far_parent(context: Context, parent: str, turn_id: str, reason: str) -> Steps[None]:
    """The other end of a parent's cancel that names a turn. Any but its child's is ignored."""
    try:
        turn = lookups.turn(context, turn_id)
    except Refusal:
        return  # It ended long ago.
    actors = context.find(turn.session)
    if actors and actors.session.parent == parent:
        yield from cancel_turn(context, actors, turn, reason, tree=True)


def _cancel_session(
    context: Context, caller: Caller, actors: SessionActors, why: str, reason: str, *, tree: bool
) -> None:
    if caller.origin == pb.ORIGIN_HUMAN and actors.session.agent and not actors.session.archived:
        hold = Hold(pb.HOLD_ACTION_CANCEL, actors.name, caller.name, context.now, why, tree)
        holds.place(context, hold)
    if tree:
        cancel_tree(context, actors.name, reason)
    else:
        context.send(signals.CancelSession(session=actors.name, reason=reason))


def cancel_request(
    context: Context, caller: Caller, request: pb.CancelRequestRequest
) -> Steps[pb.CancelRequestResponse]:
    why = arguments.text(context.limits, request.reason, "reason")
    lookups.check_reader(context, caller)
    asked = lookups.message(context, request.message_id)
    if asked.kind == pb.KIND_CONFIRMATION:
        what = "question" if asked.is_question else "confirmation"
        text = f"{request.message_id} is a {what}: answer it, or cancel the request it serves"
        raise Refusal(pb.REASON_REPLY_NOT_EXPECTED, text)
    if not asked.expects_reply:
        raise lookups.reply_not_expected(context, asked)
    if caller.is_turn and not _is_to_descendant(context, caller.name, asked):
        raise denied("a turn can cancel only its session's requests to its descendants")
    if asked.is_open:
        progress = Progress("cancel-request", asked.to, caller.name, context.now)
        command = context.intents.begin(progress)
        reason = f"cancelled by {caller.name}" + (f": {why}" if why else "")
        cancel_one_request(context, asked, reason, tree=request.tree)
        yield from command.finish()
    response = pb.CancelRequestResponse()
    fill_receipt(context, response.message, context.messages.find(asked.number) or asked)
    return response


def _is_to_descendant(context: Context, session: str, asked: Message) -> bool:
    if asked.sender != session or asked.details.sender_deleted:
        return False
    recipient = context.find(asked.to)
    return asked.details.delegation or bool(recipient and session in recipient.session.ancestors)

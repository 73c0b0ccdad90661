"""Open waits. They last as long as their calls, and are not stored."""

from collections.abc import Callable
from functools import partial

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import TURN
from turnwire_actors.kernel.changes import Answer, OpenCall
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.kernel.steps import SIGNALS, Steps
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import DONE, RESIDENT_BODY_BYTES, Message
from turnwire_actors.session.queries import has_delegated_work
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.state import Wait
from turnwire_actors.turn_owner.state import Turn
from turnwire_actors.views.messages import fill_message, fill_within
from turnwire_actors.views.sessions import session_view
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

_Response = Answer | Callable[[], pb.AskResponse | pb.WaitResponse]


def check_space(context: Context) -> None:
    context.limits.check("open_waits", len(context.waits.by_call) + 1, "the open waits")


def begin(
    context: Context, wait: Wait, requests: list[Message], turn: Turn | None
) -> Steps[None] | None:
    """Opens a wait. For one that is met already, it returns the steps that answer it."""
    waits, messages = context.waits, context.messages
    if turn:
        wait.session, wait.turn = turn.session, turn.number
        # A reply that another open request has yielded for stays, to wake that request.
        wait.takes = frozenset(
            request.number
            for request in requests
            if request.sender == turn.session
            and (
                request.details.scope == turn.work.scope
                or not messages.is_open(request.details.scope)
            )
        )
    wait.open.update([request.number for request in requests if request.is_open])
    if wait.missing <= 0:
        return _answer_at_once(context, wait)
    waits.by_call[wait.call] = wait
    for number in wait.open:
        waits.by_request.setdefault(number, {})[wait] = None
    if turn:
        waits.by_turn.setdefault(turn.number, {})[wait] = None
        context.changes.waits.append(context.id(turn.number, TURN))
        context.send(signals.Waiting(turn=turn.number))
    return None


def _answer_at_once(context: Context, wait: Wait) -> Steps[None]:
    _take(context, wait)
    yield SIGNALS
    context.changes.answers.append((wait.call, _response(context, wait)))


def end(context: Context, wait: Wait, answer: _Response) -> None:
    waits = context.waits
    del waits.by_call[wait.call]
    for number in wait.open:
        del waits.by_request[number][wait]
        if not waits.by_request[number]:
            del waits.by_request[number]
    if wait.turn:
        del waits.by_turn[wait.turn][wait]
        if not waits.by_turn[wait.turn]:
            del waits.by_turn[wait.turn]
            context.send(signals.Waiting(turn=wait.turn))
    context.changes.answers.append((wait.call, answer))


def end_settled_waits(context: Context, actors: SessionActors) -> None:
    if actors.name in context.waits.until_settled and not has_delegated_work(context, actors):
        response = pb.WaitUntilSettledResponse(session=session_view(context, actors))
        for call in context.waits.until_settled.pop(actors.name):
            del context.waits.settling[call]
            context.changes.answers.append((call, response))


def _take(context: Context, wait: Wait, last: int = 0) -> None:
    """Gives the turn its replies once the wait is met. Sooner, it might consume them unseen."""
    find, turn = context.messages.find, context.leases.turns.get(wait.turn)
    rearmed = set(turn.rearmed) if turn else ()
    for request in filter(None, map(find, sorted(wait.takes - wait.open))):
        reply = find(request.details.reply)
        in_hand = delivery.DELIVERED if request.number == last else delivery.CLAIMED
        if reply and (
            reply.state == in_hand or reply.state in delivery.WAITING or reply.number in rearmed
        ):
            context.changes.counts["wakes_avoided"] += reply.details.wake
            context.send(signals.Take(session=wait.session, turn=wait.turn, replies=[reply.number]))


def _response(context: Context, wait: Wait) -> _Response:
    find, replies, size = context.messages.find, [], 0
    for number in wait.requests:
        # One that ended in this very command may not have been filed, or taken, yet.
        request = None if number in wait.open else find(number)
        if request and (reply := find(request.details.reply)):
            replies.append(reply)
            size += reply.size
    if len(replies) < wait.count:
        return Refusal(pb.REASON_MESSAGE_NOT_FOUND, "retention has removed the reply")
    if size <= RESIDENT_BODY_BYTES:
        if wait.is_ask and replies[0].queue == DONE and replies[0].body is not None:
            # It has ended, so it can be rendered as it is sent, which is cheaper.
            return partial(_render, context, wait, replies)
        return _render(context, wait, replies)
    rendered, key = context.changes.rendered, (wait.is_ask, *((r.number, r.state) for r in replies))
    if key not in rendered:
        rendered[key] = _render(context, wait, replies)
    return rendered[key]


def _render(
    context: Context, wait: Wait, replies: list[Message]
) -> pb.AskResponse | pb.WaitResponse:
    if wait.is_ask:
        asked = pb.AskResponse()
        fill_message(context, asked.reply, replies[0])
        return asked
    response = pb.WaitResponse()
    response.truncated_ids.extend(fill_within(context, response.replies, replies))
    return response


def on_answered(context: Context, signal: signals.Answered) -> None:
    request = signal.request
    for wait in context.waits.by_request.pop(request, ()):
        wait.open.remove(request)
        if wait.missing <= 0:
            if wait.takes:
                _take(context, wait, request)
            end(context, wait, _response(context, wait))


def on_end_waits(context: Context, signal: signals.EndWaits) -> None:
    message = f"turn {context.id(signal.turn, TURN)} waits no longer: {signal.reason}"
    for wait in list(context.waits.by_turn.get(signal.turn, ())):
        end(context, wait, Refusal(pb.REASON_STALE_TURN, message))


def wait_until_settled(context: Context, actors: SessionActors, call: OpenCall) -> None:
    context.waits.settling[call] = actors.name
    context.waits.until_settled.setdefault(actors.name, {})[call] = None
    end_settled_waits(context, actors)


def abandon(context: Context, call: OpenCall) -> None:
    waits = context.waits
    if wait := waits.by_call.get(call):
        end(context, wait, None)
    elif session := waits.settling.pop(call, ""):
        del waits.until_settled[session][call]
        if not waits.until_settled[session]:
            del waits.until_settled[session]

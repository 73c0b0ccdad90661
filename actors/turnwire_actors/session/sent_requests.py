"""What a session has asked of others, and which answers will wake it."""

from bisect import bisect_left, insort
from collections.abc import Iterable

from turnwire_actors.context import Context
from turnwire_actors.kernel.refusal import invalid
from turnwire_actors.mail.message import Message
from turnwire_actors.session.cancelling import end_sent
from turnwire_actors.session.queries import outstanding
from turnwire_actors.session.state import Sent, WakeGroup
from turnwire_actors.session_actors import SessionActors
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

_ARMED_PER_EFFORT = 16


def wake_when(
    context: Context, actors: SessionActors, scope: int, requests: list[Message], count: int
) -> None:
    for request in requests:
        if request.sender != actors.name or request.details.scope != scope:
            problem = f"has {context.id(request.number)}, which was not sent for this request"
            raise invalid("message_ids", problem)
    session = actors.session
    numbers = tuple(request.number for request in requests)
    others = [group for group in session.groups if set(group.requests).isdisjoint(numbers)]
    missing = count - sum(not request.is_open for request in requests)
    session.groups = [*others, WakeGroup(scope, numbers, missing)] if missing > 0 else others
    context.save(session)
    _arm(context, actors, scope, numbers, numbers)


def index_sent(context: Context, actors: SessionActors) -> None:
    """For a session that has just been loaded after a restart."""
    for number in sorted((*actors.session.sent_requests, *actors.session.confirmations)):
        note_sent(context, actors, context.messages[number])


def note_sent(context: Context, actors: SessionActors, message: Message) -> None:
    details, question = message.details, message.details.question
    actors.sent[message.number] = Sent(
        details.scope, message.to, details.wake, bool(details.job_worker), details.delegation,
        bool(question), bool(question and not question.keyed), details.alarm,
    )  # fmt: skip
    if question:
        index = context.questions if question.for_input else context.confirmations
        for name in ("", *actors.session.ancestors, actors.name):
            insort(index.setdefault(name, []), message.number)


def forget_confirmation(context: Context, actors: SessionActors, asked: Message) -> None:
    number, index = asked.number, context.questions if asked.is_question else context.confirmations
    actors.session.confirmations.remove(number)
    actors.session.question_count -= asked.is_question
    del actors.sent[number]
    for name in ("", *actors.session.ancestors, actors.name):
        numbers = index[name]
        del numbers[bisect_left(numbers, number)]
        if not numbers:
            del index[name]


def _arm(
    context: Context,
    actors: SessionActors,
    scope: int,
    awaited: Iterable[int],
    only: Iterable[int] = (),
) -> None:
    """Has the replies to what is awaited wake the session, and also those that have parked."""
    armed = []
    for number in awaited:
        if (sent := actors.sent.get(number)) and not sent.wakes:
            sent.wakes = True
            armed.append(number)
    context.effort += len(armed) // _ARMED_PER_EFFORT
    context.send(
        signals.ArmReplies(session=actors.name, scope=scope, requests=only, open_requests=armed)
    )


def on_request_sent(context: Context, signal: signals.RequestSent) -> None:
    request = context.messages[signal.request]
    actors = context.actors(request.sender)
    session = actors.session
    session.sent_requests.append(request.number)
    session.alarm_count += request.details.alarm
    note_sent(context, actors, request)
    if request.details.delegation:
        session.children[request.to] = session.children.get(request.to, 0) + 1
    context.save(session)


def on_sent_request_ended(context: Context, signal: signals.SentRequestEnded) -> None:
    request = context.messages[signal.request]
    actors = context.actors(request.sender)
    session = actors.session
    if request.kind == pb.KIND_REPLY_REQUIRED:
        session.sent_requests.remove(request.number)
        session.alarm_count -= request.details.alarm
        del actors.sent[request.number]
    if request.details.delegation:
        session.children[request.to] -= 1
        if not session.children[request.to]:
            del session.children[request.to]
    for group in session.groups:
        group.missing -= request.number in group.requests
    session.groups = [group for group in session.groups if group.missing]
    context.save(session)
    if request.details.delegation or request.details.job_worker:
        context.send(signals.DelegationEnded(request=request.number))


def on_turn_ended(context: Context, signal: signals.TurnEnded) -> None:
    actors = context.actors(signal.session)
    ending = signals.EndSent(session=actors.name, turn=signal.turn, reason="its turn ended")
    end_sent(context, ending)
    _spend(context, signal.spent)
    if signal.state == pb.TURN_STATE_YIELDED:
        _arm(context, actors, signal.scope, outstanding(actors, signal.scope))


def on_spend_approvals(context: Context, signal: signals.SpendApprovals) -> None:
    _spend(context, signal.confirmations)


def _spend(context: Context, confirmations: Iterable[int]) -> None:
    for confirmation in filter(None, map(context.messages.find, confirmations)):
        assert confirmation.details.question
        confirmation.details.question.spent = True
        context.messages.touch(confirmation)

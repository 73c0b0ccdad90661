"""Why a session is not finished, in plain words."""

from collections.abc import Iterator
from itertools import islice

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import TURN, WORK
from turnwire_actors.kernel.times import timestamp
from turnwire_actors.kernel.words import word
from turnwire_actors.mail import delivery, keys
from turnwire_actors.mail.message import DUE_QUEUES, Message
from turnwire_actors.peer_mailbox.queries import unread
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.queries import full_limit, holds_on
from turnwire_actors.turn_owner.queries import due, silent_seconds
from turnwire_actors.turn_owner.state import Turn, Work
from turnwire_actors.views.sessions import waiting_on
from turnwire_api import v1 as pb

MAX_FINDINGS = 200
_MAX_DEPTH = 32
_TEXT_CHARS = 1000
_NAMED_STEPS = 3


def findings(context: Context, actors: SessionActors) -> list[pb.Finding]:
    return list(islice(_explain(context, actors, 0, set()), MAX_FINDINGS))


def _explain(
    context: Context, actors: SessionActors, depth: int, seen: set[str]
) -> Iterator[pb.Finding]:
    seen.add(actors.name)

    def finding(text: str, since: float = 0.0, remedy: str = "") -> pb.Finding:
        at = timestamp(since)
        text = text if len(text) <= _TEXT_CHARS else text[:_TEXT_CHARS] + "..."
        return pb.Finding(session=actors.name, text=text, since=at, remedy=remedy, depth=depth)

    facts = [finding(*fact) for fact in _facts(context, actors)]
    turn = actors.owner.turn
    awaited = waiting_on(context, actors) if turn else actors.session.sent_requests
    numbers = sorted({*awaited, *actors.session.confirmations})
    context.effort += 4 + len(numbers) // 64
    yield from facts if facts or numbers else [finding("is idle")]
    for request in map(context.messages.__getitem__, numbers):
        about = finding(*_awaited(context, request))
        if not context.is_local(request.to):
            about.through, about.message_id = request.to, context.id(request.number)
        yield about
        other = context.find(request.to)
        if other and other.name not in seen and depth < _MAX_DEPTH:
            yield from _explain(context, other, depth + 1, seen)


def _facts(context: Context, actors: SessionActors) -> Iterator[tuple[str, float, str]]:
    session, owner, turn = actors.session, actors.owner, actors.owner.turn
    release = f"turnwire hold release --session {actors.name}"
    if session.archived:
        yield "is archived", 0.0, ""
        return
    if owner.stopped:
        yield f"is stopped: {owner.errors[0]}", 0.0, release
    for hold in holds_on(context, actors) if session.agent else ():
        how = "after a cancel by" if hold.action == pb.HOLD_ACTION_CANCEL else "by"
        why = f" ({hold.reason})" if hold.reason else ""
        yield f"is held {how} {hold.by}{why}", hold.at, release
    if turn:
        doing = "being cancelled" if turn.cancelled else word(pb.TurnState, turn.state)
        trigger = word(pb.Trigger, turn.work.trigger)
        text = f"has turn {context.id(turn.number, TURN)} {doing} (trigger: {trigger})"
        if turn.open_steps:
            text += f", in the step {', '.join(sorted(turn.open_steps)[:_NAMED_STEPS])}"
        late = "; its worker has not come back since the restart" if turn.interrupted else ""
        yield text + late, turn.started_at, ""
        if (seconds := silent_seconds(context, turn)) >= 1:
            is_stalled = seconds >= context.limits.stall_seconds
            cancel = f"turnwire cancel {actors.name}" if is_stalled else ""
            yield f"has had no output for {seconds:.0f} s", context.now - seconds, cancel
    for work in owner.pending:
        if work.deferred:
            item = f"{release} --item {context.id(work.number, WORK)}"
            yield f"has deferred work: {work.deferred}", work.since, item
        elif work.not_before > context.now:
            yield _backing_off(context, work), work.since, ""
    yield from _queue_facts(context, actors)


def _backing_off(context: Context, work: Work) -> str:
    last = context.records.get(Turn, keys.of_number(work.resumes))
    error = last.error if last and last.retried else work.first_error
    left = work.not_before - context.now
    return f"backs off before attempt {work.attempt}: {error} ({left:.0f} s to go)"


def _queue_facts(context: Context, actors: SessionActors) -> Iterator[tuple[str, float, str]]:
    queues, agent = context.messages.queues, actors.session.agent
    places = [place for place in DUE_QUEUES if queues.depth(actors.name, place)]
    since = min((queues.oldest(actors.name, place) for place in places), default=0.0)
    if not agent:
        if (count := unread(context, actors)) and actors.name not in context.receivers.by_session:
            yield f"has {count} waiting, and no receiver", since, ""
    elif due(context, actors, context.now):
        if full := full_limit(context, agent):
            where = f"the project {full.project}" if full.project else "all projects"
            limit = f"its concurrency limit of {full.concurrency} for {where}"
            text = f"has a turn due, and the agent {agent} is at {limit}"
            yield text, since, "turnwire policy list"
        else:
            yield f"has a turn due, and no free worker for the agent {agent}", since, "turnwire up"
    elif places:
        yield f"has {queues.depth(actors.name, *places)} queued", since, ""


def _awaited(context: Context, request: Message) -> tuple[str, float, str]:
    id, since = context.id(request.number), request.enqueued_at
    if request.kind == pb.KIND_CONFIRMATION:
        prompt = pb.Body.FromString(context.messages.body(request)).text
        if request.is_question:
            return f"waits for a response: {prompt}", since, f"turnwire respond {id}"
        return f"waits for an approval: {prompt}", since, f"turnwire approve {id}"
    if request.details.alarm:
        key = pb.Body.FromString(context.messages.body(request)).text
        left = max(request.details.deadline - context.now, 0.0)
        return f"sleeps for another {left:.0f} s, until its alarm {key}", since, ""
    if request.details.job_worker:
        return f"waits for its background job {id}", since, ""
    if not context.is_local(request.to) and request.state == delivery.QUEUED:
        return f"waits for {request.to}; {id} is still in the outbox", since, "turnwire link status"
    return f"waits for {request.to} to answer {id}", since, ""

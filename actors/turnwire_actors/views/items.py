"""Everything in a session that can start a turn, as items that an operator can act on."""

import heapq
import math
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import TURN, WORK, parse_id, resolve
from turnwire_actors.kernel.times import timestamp
from turnwire_actors.mail.message import DUE_QUEUES, REPLIES, RESULTS, SCHEDULED, Message
from turnwire_actors.session.queries import open_jobs, sent_requests
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.queries import attempts, holds_back, is_held
from turnwire_actors.turn_owner.state import Work
from turnwire_actors.views.messages import fill_receipt
from turnwire_api import v1 as pb

MAX_ITEMS = 1000
"""For each list. A list that is cut short says so in `errors`."""
_DETAIL_CHARS = 500
_MAIL_KINDS = (pb.ITEM_KIND_OFFER, pb.ITEM_KIND_REQUEST)


def pending_items(context: Context, actors: SessionActors) -> Iterator[pb.Item]:
    """What waits for a turn now, other than mail."""
    for work in actors.owner.pending:
        yield _work_item(context, actors, work)
    for report in actors.supervision.reports:
        yield pb.Item(
            id=context.id(report.number, WORK),
            kind=pb.ITEM_KIND_TIMER if report.name else pb.ITEM_KIND_REPORT,
            session=actors.name,
            sender=report.session,
            at=timestamp(report.at),
            held=holds_back(context, actors, 0),
            detail=(report.name or report.text)[:_DETAIL_CHARS],
        )


def mail_items(context: Context, actors: SessionActors, places: Iterable[int]) -> Iterator[pb.Item]:
    for message in context.messages.queues.scan(
        actors.name, places if actors.session.agent else ()
    ):
        yield _message_item(context, message)


def future_items(context: Context, actors: SessionActors) -> Iterator[pb.Item]:
    """Timers, alarms and scheduled requests that are not due yet."""
    for name, timer in sorted(actors.supervision.timers.items()):
        if timer.generation == actors.session.generation:
            due = timestamp(timer.due)
            yield pb.Item(kind=pb.ITEM_KIND_TIMER, session=actors.name, at=due, detail=name)
    for number, sent in actors.sent.items() if actors.session.alarm_count else ():
        if sent.is_alarm:
            alarm = context.messages[number]
            yield pb.Item(
                kind=pb.ITEM_KIND_TIMER,
                session=actors.name,
                message_id=context.id(number),
                at=timestamp(alarm.details.deadline),
                detail=f"the alarm {pb.Body.FromString(context.messages.body(alarm)).text}",
            )
    for message in _first(context, actors, SCHEDULED):
        if message.is_open:
            yield _message_item(context, message)


def candidates(
    context: Context, actors: SessionActors, *, interrupted: bool = False
) -> Iterator[pb.Item]:
    """What a restart would continue, or with `interrupted` what one is about to."""
    turn = actors.owner.turn
    item = pb.Item(
        kind=pb.ITEM_KIND_CONTINUATION, session=actors.name, held=holds_back(context, actors, 0)
    )
    if turn and not turn.cancelled and (turn.interrupted or not interrupted):
        found = pb.Item(
            id=context.id(turn.number, TURN),
            turn_id=context.id(turn.number, TURN),
            message_id=context.id(turn.work.request),
            at=timestamp(turn.started_at),
            detail="an interrupted turn" if turn.interrupted else "a live turn",
        )
        if turn.work.attempt >= attempts(context, actors.session.agent):
            found.detail += ", on its last attempt: a crash would give it up"
        found.MergeFrom(item)
        yield found
    for job in open_jobs(context, actors):
        details = job.details
        if not details.disarmed and (details.interrupted or not interrupted):
            found = pb.Item(
                id=context.id(job.number),
                turn_id=context.id(details.turn, TURN),
                message_id=context.id(job.number),
                at=timestamp(job.enqueued_at),
                detail="a turn with an open job",
            )
            found.MergeFrom(item)
            yield found


def delegations(context: Context, actors: SessionActors) -> Iterator[pb.Delegation]:
    """Delegations, and requests to other projects whose replies wake, until their results go."""
    messages = context.messages
    results = chain(_first(context, actors, RESULTS), _first(context, actors, REPLIES))
    answered = filter(None, (messages.find(result.details.in_reply_to) for result in results))
    for request in chain(sent_requests(context, actors), answered):
        context.reader.pause()
        if request.details.delegation or (
            request.details.wake and not context.is_local(request.to)
        ):
            shown, reply = pb.Message(), pb.Message()
            fill_receipt(context, shown, request)
            if request.details.reply:
                fill_receipt(context, reply, messages[request.details.reply])
            yield pb.Delegation(
                message_id=shown.id,
                parent=actors.name,
                child=request.to,
                link=resolve(request.to, "").link,
                state=shown.state,
                outcome=shown.outcome,
                result_state=reply.state,
            )


def unexamined(context: Context, actors: SessionActors) -> Iterator[str]:
    """Queues that are too long for `future_items` and `delegations` to have read to the end."""
    names = {RESULTS: "results", REPLIES: "parked replies", SCHEDULED: "scheduled messages"}
    for place, name in names.items():
        if actors.session.agent and context.messages.queues.depth(actors.name, place) > MAX_ITEMS:
            yield f"only the first {MAX_ITEMS} {name} of {actors.name} were examined"


def _first(context: Context, actors: SessionActors, place: int) -> Iterator[Message]:
    places = [place] if actors.session.agent else []
    return islice(context.messages.queues.scan(actors.name, places), MAX_ITEMS)


def _message_item(context: Context, message: Message) -> pb.Item:
    details = message.details
    return pb.Item(
        id=context.id(message.number),
        kind=pb.ITEM_KIND_OFFER if details.in_reply_to else pb.ITEM_KIND_REQUEST,
        session=message.to,
        sender=message.sender,
        message_id=context.id(details.in_reply_to or message.number),
        at=timestamp(details.deliver_at if message.queue == SCHEDULED else message.enqueued_at),
        held=is_held(context, message),
        detail="kept for the next human request" if details.stale else "",
    )


def _work_item(context: Context, actors: SessionActors, work: Work) -> pb.Item:
    kinds = {pb.TRIGGER_CONTINUATION: pb.ITEM_KIND_CONTINUATION, pb.TRIGGER_SELF: pb.ITEM_KIND_SELF}
    detail = "; ".join(filter(None, (work.note, work.deferred or work.first_error)))
    return pb.Item(
        id=context.id(work.number, WORK),
        kind=kinds.get(work.trigger, pb.ITEM_KIND_RETRY),
        session=actors.name,
        message_id=context.id(work.request),
        turn_id=context.id(work.resumes, TURN),
        at=timestamp(work.since),
        held=holds_back(context, actors, work.human_request),
        deferred=bool(work.deferred),
        detail=detail[:_DETAIL_CHARS],
    )


def held_items(
    context: Context, actors: SessionActors, after: int = 0, before: float = math.inf
) -> Iterator[pb.Item]:
    """What a hold or a deferral keeps back in one session, by number."""
    work = sorted(
        (item for item in _held_work(context, actors) if _number(item) > after), key=_number
    )
    places = DUE_QUEUES if holds_back(context, actors, 0) else ()
    mail = (
        _message_item(context, m) for m in context.messages.queues.scan(actors.name, places, after)
    )
    items = takewhile(lambda item: _number(item) < before, heapq.merge(work, mail, key=_number))
    return (item for item in items if item.held or item.kind not in _MAIL_KINDS)


def held_item(context: Context, actors: SessionActors, id: str) -> pb.Item | None:
    message = context.messages.find(context.number_of(id))
    if message and message.queue in DUE_QUEUES:
        is_kept = message.to == actors.name and is_held(context, message)
        return _message_item(context, message) if is_kept else None
    return next((item for item in _held_work(context, actors) if item.id == id), None)


def _held_work(context: Context, actors: SessionActors) -> Iterator[pb.Item]:
    yield from candidates(context, actors, interrupted=True)
    yield from (item for item in pending_items(context, actors) if item.held or item.deferred)


def _number(item: pb.Item) -> int:
    return parse_id(item.id)[2]

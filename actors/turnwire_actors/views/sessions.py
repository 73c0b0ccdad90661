"""Sessions, and their confirmations and questions."""

from typing import Any

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import TURN
from turnwire_actors.kernel.times import duration, timestamp
from turnwire_actors.mail.message import OPEN, Message
from turnwire_actors.peer_mailbox.queries import served_queues, unread
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.queries import hold_mark
from turnwire_api import v1 as pb


def session_view(context: Context, actors: SessionActors) -> pb.Session:
    session, owner, queues = actors.session, actors.owner, context.messages.queues
    places = served_queues(actors)
    times = [
        queues.oldest(actors.name, place) for place in places if queues.depth(actors.name, place)
    ]
    return pb.Session(
        name=actors.name,
        agent=session.agent,
        parent=session.parent,
        worktree=session.worktree,
        status=status(context, actors),
        turn_id=context.id(owner.turn.number, TURN) if owner.turn else "",
        turns_started=owner.epoch,
        unread=unread(context, actors),
        waiting_on=map(context.id, waiting_on(context, actors)[: context.limits.list_items]),
        first_error=owner.errors[0] if owner.errors else "",
        secondary_errors=owner.errors[1:],
        model=session.model,
        permissions=session.permissions,
        ceiling=session.ceiling,
        labels=session.labels,
        generation=session.generation,
        queued=queues.depth(actors.name, *places),
        oldest_age=duration(context.now - min(times, default=context.now)),
        open_confirmations=len(session.confirmations) - session.question_count,
        open_questions=session.question_count,
        last_turn_id=context.id(owner.last_turn, TURN),
        supervisor=actors.supervision.supervisor,
        created_at=timestamp(session.created_at),
    )


def status(context: Context, actors: SessionActors) -> pb.SessionStatus:
    turn = actors.owner.turn
    if actors.session.archived:
        return pb.SESSION_STATUS_ARCHIVED
    if actors.owner.stopped:
        return pb.SESSION_STATUS_STOPPED
    if turn and turn.state == pb.TURN_STATE_STARTING:
        return pb.SESSION_STATUS_STARTING
    if turn:
        waits = turn.number in context.waits.by_turn
        return pb.SESSION_STATUS_WAITING if waits else pb.SESSION_STATUS_RUNNING
    if actors.session.agent and hold_mark(context, actors):
        return pb.SESSION_STATUS_HELD
    return pb.SESSION_STATUS_WAITING if has_yielded(context, actors) else pb.SESSION_STATUS_IDLE


def has_yielded(context: Context, actors: SessionActors) -> bool:
    return bool(actors.session.agent and context.messages.queues.depth(actors.name, OPEN))


def waiting_on(context: Context, actors: SessionActors) -> list[int]:
    session, turn = actors.session, actors.owner.turn
    if turn:
        waits = context.waits.by_turn.get(turn.number, ())
        return sorted({number for wait in waits for number in wait.open})
    return (
        sorted((*session.sent_requests, *session.confirmations))
        if has_yielded(context, actors)
        else []
    )


def confirmation_view(context: Context, asked: Message) -> pb.Confirmation:
    question = asked.details.question
    assert question
    shared = _shared_fields(context, asked)
    return pb.Confirmation(action=question.action, may_have_run=question.may_have_run, **shared)


def question_view(context: Context, asked: Message) -> pb.Question:
    view = pb.Question(**_shared_fields(context, asked))
    if began := asked.details.requester:
        view.requester, view.first_message_id = began.name, began.message_id
    return view


def _shared_fields(context: Context, asked: Message) -> dict[str, Any]:
    details, question = asked.details, asked.details.question
    assert question
    served, reply = map(context.messages.find, (details.scope, details.reply))
    actors = None if asked.erased else context.find(asked.to)
    return {
        "id": context.id(asked.number),
        "session": asked.to,
        "path": (*(actors.session.ancestors if actors else ()), asked.to),
        "turn_id": context.id(details.turn, TURN),
        "generation": question.generation,
        "prompt": pb.Body.FromString(context.messages.body(asked)).text,
        "options": question.options,
        "deadline": timestamp(details.deadline),
        "outcome": details.outcome,
        "asked_at": timestamp(asked.enqueued_at),
        "answered_by": question.answered_by,
        "message_id": context.id(served.number) if served else "",
        "answered_at": timestamp(reply.enqueued_at) if reply else None,
        "text": pb.Body.FromString(context.messages.body(reply)).text if reply else "",
        "option": reply.details.option if reply else "",
        "on_behalf_of": question.on_behalf_of,
    }

"""Opening and answering confirmations. Only `answer` can approve one."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.refusal import Refusal, invalid
from turnwire_actors.kernel.steps import SIGNALS, Steps
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import Details, Message, Question
from turnwire_actors.mail.outcomes import reply_with, stamp_reply, withdraw_confirmation
from turnwire_actors.session.decisions import note_asked
from turnwire_actors.session.queries import already_settled, tree_cancel
from turnwire_actors.session.sent_requests import note_sent
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.transcripts import write_pieces
from turnwire_actors.turn_owner.state import Turn
from turnwire_actors.views.sessions import confirmation_view
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def ask(
    context: Context,
    actors: SessionActors,
    turn: Turn,
    prompt: bytes,
    question: Question,
    deadline: float,
    request_id: str,
    output: pb.Pieces,
) -> Steps[Message]:
    """The `output` is written first, also for a repeat, but not if the call is refused."""
    messages, session = context.messages, actors.session

    def is_same(other: Message | None) -> bool:
        asked = other.details.question if other else None
        return bool(
            other
            and asked
            and (asked.action, asked.options) == (question.action, question.options)
            and messages.body(other) == prompt
        )

    earlier = messages.sent(actors.name, request_id)
    if earlier and is_same(earlier) and _still_stands(earlier, turn):
        write_pieces(context, actors, turn, output)
        if earlier.is_open and earlier.details.turn != turn.number:
            earlier.details.turn = turn.number
            messages.touch(earlier)
        elif earlier.details.outcome == pb.OUTCOME_APPROVED:  # So the turn takes the approval.
            reply = messages.find(earlier.details.reply)
            if reply and (reply.state in delivery.WAITING or reply.state == delivery.CLAIMED):
                take = signals.Take(session=actors.name, turn=turn.number, replies=[reply.number])
                context.send(take)
        return earlier
    if earlier and not question.keyed:
        raise Refusal(pb.REASON_REQUEST_ID_REUSED, "that request_id was used for something else")
    count = len(session.confirmations) + 1
    context.limits.check("open_confirmations", count, f"the confirmations of {actors.name}")

    write_pieces(context, actors, turn, output)
    if earlier and earlier.is_open:
        withdraw_confirmation(context, earlier, "the question changed")
    question.generation = session.generation
    question.may_have_run = any(is_same(messages.find(n)) for n in reversed(turn.work.approvals))
    work = turn.work
    details = Details(
        deadline=deadline,
        cause=work.cause,
        human_request=work.human_request,
        human_request_at=work.human_request_at,
        scope=work.scope,
        turn=turn.number,
        question=question,
    )
    confirmation = messages.stamp(
        pb.KIND_CONFIRMATION, actors.name, actors.name, pb.ORIGIN_PEER, prompt, details, request_id
    )
    context.send(signals.Move(messages=[confirmation.number], state=delivery.QUEUED))
    session.confirmations.append(confirmation.number)
    note_sent(context, actors, confirmation)
    context.save(session)
    yield SIGNALS
    note_asked(context, confirmation)  # By now, the end of one that it replaces has been noted.
    context.announce(actors.name, confirmation=confirmation_view(context, confirmation))
    return confirmation


def _still_stands(confirmation: Message, turn: Turn) -> bool:
    """Whether a turn that asks again gets this confirmation rather than a new one."""
    details = confirmation.details
    assert details.question
    if details.turn == turn.number:
        return True
    return (
        details.question.generation == turn.generation
        and not details.question.spent
        and details.outcome != pb.OUTCOME_WITHDRAWN
    )


def answer(
    context: Context, caller: Caller, confirmation: Message, request: pb.AnswerRequest
) -> None:
    details, id = confirmation.details, context.id(confirmation.number)
    if confirmation.erased:
        raise already_settled(context, confirmation)
    question, generation = details.question, context.actors(confirmation.to).session.generation
    assert question
    named = request.generation if request.HasField("generation") else question.generation
    if not named == question.generation == generation:
        message = (
            f"{id} was asked in generation {question.generation} of {confirmation.to}, the answer "
            f"is for generation {named}, and the session is now in generation {generation}"
        )
        raise Refusal(pb.REASON_STALE_GENERATION, message)
    if not confirmation.is_open:
        raise already_settled(context, confirmation)
    if 0 < details.deadline <= context.now:
        raise Refusal(pb.REASON_ALREADY_SETTLED, f"{id} has expired", outcome="expired")
    if request.option and request.option not in question.options:
        raise invalid("option", f"must be one of {list(question.options)}")
    outcome = pb.OUTCOME_APPROVED if request.approve else pb.OUTCOME_DENIED
    body = pb.Body(text=request.text).SerializeToString() if request.text else b""
    reply = stamp_reply(
        context,
        confirmation,
        body,
        outcome,
        sender=caller.name,
        origin=caller.origin,
        request_id=caller.scoped(request.request_id),
        option=request.option,
    )
    question.answered_by, question.on_behalf_of = caller.name, request.on_behalf_of
    waited = context.now - confirmation.enqueued_at
    context.changes.queue_waits[pb.LANE_RESPONSE].append(waited)
    reply_with(context, confirmation, reply)


def may_be_withdrawn(context: Context, confirmation: Message) -> bool:
    """Whether a cancel that has taken effect has yet to reach it. No answer may overtake that."""
    ending = context.intents.fencing([confirmation.to], signals.EndSent)
    return confirmation.is_open and bool(
        ending or tree_cancel(context, context.actors(confirmation.to))
    )

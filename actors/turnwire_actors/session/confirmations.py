"""Opening and answering confirmations. Only `answer` can approve one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel import delivery
from turnwire_actors.kernel.message import IN_HAND, Message, Question, Terms
from turnwire_actors.kernel.refusal import Refusal, invalid
from turnwire_actors.kernel.words import word
from turnwire_actors.session.errands import withdraw_confirmation
from turnwire_actors.session.settlement import reply_with, stamp_reply
from turnwire_actors.views.sessions import confirmation_view
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.kernel.caller import Caller
    from turnwire_actors.project import Project
    from turnwire_actors.seat import Seat
    from turnwire_actors.turn_owner.state import Turn


def ask(
    project: Project,
    seat: Seat,
    turn: Turn,
    prompt: bytes,
    question: Question,
    deadline: float,
    request_id: str,
) -> Message:
    ledger, session = project.ledger, seat.session

    def is_same(other: Message | None) -> bool:
        asked = other.terms.question if other else None
        return bool(
            other
            and asked
            and (asked.action, asked.options) == (question.action, question.options)
            and ledger.body(other) == prompt
        )

    earlier = ledger.sent(seat.name, request_id)
    if earlier and is_same(earlier) and _still_stands(earlier, turn):
        if earlier.is_open and earlier.terms.turn != turn.number:
            earlier.terms.turn = turn.number
            ledger.touch(earlier)
        elif earlier.terms.outcome == pb.OUTCOME_APPROVED:  # The response shows the turn this.
            reply = ledger.find(earlier.terms.reply)
            if reply and (reply.state in delivery.WAITING or reply.state == delivery.CLAIMED):
                take = signals.Take(session=seat.name, turn=turn.number, replies=[reply.number])
                project.send(take)
        return earlier
    if earlier and not question.keyed:
        raise Refusal(pb.REASON_REQUEST_ID_REUSED, "that request_id was used for something else")
    count = len(session.confirmations) + 1
    project.limits.check("open_confirmations", count, f"the confirmations of {seat.name}")

    if earlier and earlier.is_open:
        withdraw_confirmation(project, earlier, "the question changed")
    question.generation = session.generation
    question.may_have_run = any(is_same(ledger.find(n)) for n in turn.work.approvals)
    work = turn.work
    terms = Terms(
        deadline=deadline,
        cause=work.cause,
        mandate=work.mandate,
        mandate_at=work.mandate_at,
        scope=work.scope,
        turn=turn.number,
        question=question,
    )
    confirmation = ledger.stamp(
        pb.KIND_CONFIRMATION, seat.name, seat.name, pb.ORIGIN_PEER, prompt, terms, request_id
    )
    ledger.file(confirmation, delivery.QUEUED, IN_HAND)
    session.confirmations.append(confirmation.number)
    project.save(seat, session)
    project.announce(seat.name, confirmation=confirmation_view(project, confirmation))
    return confirmation


def _still_stands(confirmation: Message, turn: Turn) -> bool:
    """Whether a turn that asks again gets this confirmation rather than a new one."""
    terms = confirmation.terms
    assert terms.question
    if terms.turn == turn.number:
        return True
    return (
        terms.question.generation == turn.generation
        and not terms.question.spent
        and terms.outcome != pb.OUTCOME_WITHDRAWN
    )


def answer(
    project: Project, caller: Caller, confirmation: Message, request: pb.AnswerRequest
) -> None:
    terms, id = confirmation.terms, project.id(confirmation.number)
    question, generation = terms.question, project.seat(confirmation.to).session.generation
    assert question
    named = request.generation if request.HasField("generation") else question.generation
    if not named == question.generation == generation:
        message = (
            f"{id} was asked in generation {question.generation} of {confirmation.to}, the answer "
            f"is for generation {named}, and the session is now in generation {generation}"
        )
        raise Refusal(pb.REASON_STALE_GENERATION, message)
    if not confirmation.is_open:
        raise already_settled(project, confirmation)
    if 0 < terms.deadline <= project.now:
        raise Refusal(pb.REASON_ALREADY_SETTLED, f"{id} has expired", outcome="expired")
    if request.option and request.option not in question.options:
        raise invalid("option", f"must be one of {list(question.options)}")
    outcome = pb.OUTCOME_APPROVED if request.approve else pb.OUTCOME_DENIED
    body = pb.Body(text=request.text).SerializeToString() if request.text else b""
    reply = stamp_reply(
        project,
        confirmation,
        body,
        outcome,
        sender=caller.name,
        origin=caller.origin,
        request_id=request.request_id,
    )
    reply.terms.option = request.option
    question.answered_by = caller.name
    waited = project.now - confirmation.enqueued_at
    project.batch.queue_waits[pb.LANE_RESPONSE].append(waited)
    reply_with(project, confirmation, reply)


def already_settled(project: Project, request: Message) -> Refusal:
    outcome = word(pb.Outcome, request.terms.outcome)
    message = f"{project.id(request.number)} has already ended: {outcome}"
    return Refusal(pb.REASON_ALREADY_SETTLED, message, outcome=outcome)

"""Opening confirmations and questions, and answering confirmations. Only `answer` can approve."""

from typing import NamedTuple

from turnwire_actors.context import Context
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.refusal import Refusal, invalid
from turnwire_actors.kernel.steps import SIGNALS, Steps
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import Details, Message, Question
from turnwire_actors.mail.outcomes import reply_with, stamp_reply, withdraw_confirmation
from turnwire_actors.session.decisions import note_asked
from turnwire_actors.session.queries import already_settled, requester_of, tree_cancel
from turnwire_actors.session.sent_requests import note_sent
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.transcripts import write_pieces
from turnwire_actors.turn_owner.state import Turn
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


class Draft(NamedTuple):
    prompt: bytes
    question: Question
    deadline: float
    request_id: str
    approvals: tuple[int, ...]
    """Confirmations whose approval an earlier run of this work, or of this step, had received."""


def ask(
    context: Context, actors: SessionActors, turn: Turn, draft: Draft, output: pb.Pieces
) -> Steps[Message]:
    """The `output` is written first, also for a repeat, but not if the call is refused."""
    messages, session, question = context.messages, actors.session, draft.question
    earlier = messages.sent(actors.name, draft.request_id)
    if earlier and _is_same(context, earlier, draft) and _still_stands(earlier, turn, question):
        write_pieces(context, actors, turn, output)
        _take_over(context, turn, earlier, question.step)
        return earlier
    if earlier and not question.keyed:
        raise Refusal(pb.REASON_REQUEST_ID_REUSED, "that request_id was used for something else")
    what, count = "confirmations", len(session.confirmations) - session.question_count
    if question.for_input:
        what, count = "questions", session.question_count
    context.limits.check(f"open_{what}", count + 1, f"the {what} of {actors.name}")

    write_pieces(context, actors, turn, output)
    if earlier and earlier.is_open:
        withdraw_confirmation(context, earlier, "the question changed")
    question.generation = session.generation
    question.may_have_run = not question.for_input and _may_have_run(context, draft)
    work = turn.work
    details = Details(
        deadline=draft.deadline,
        cause=work.cause,
        human_request=work.human_request,
        human_request_at=work.human_request_at,
        scope=work.scope,
        turn=turn.number,
        question=question,
        requester=requester_of(context, work.scope) if question.for_input else None,
    )
    asked = messages.stamp(
        pb.KIND_CONFIRMATION, actors.name, actors.name, pb.ORIGIN_PEER, draft.prompt, details,
        draft.request_id,
    )  # fmt: skip
    context.send(signals.Move(messages=[asked.number], state=delivery.QUEUED))
    session.confirmations.append(asked.number)
    session.question_count += question.for_input
    note_sent(context, actors, asked)
    context.save(session)
    yield SIGNALS
    note_asked(context, asked)  # By now, the end of one that it replaces has been noted.
    return asked


def _is_same(context: Context, other: Message, draft: Draft) -> bool:
    old, new = other.details.question, draft.question
    return (
        old is not None
        and (old.for_input, old.action, old.options) == (new.for_input, new.action, new.options)
        and context.messages.body(other) == draft.prompt
    )


def _still_stands(earlier: Message, turn: Turn, again: Question) -> bool:
    """Whether a turn that asks again gets the earlier one rather than a new one."""
    details, question = earlier.details, earlier.details.question
    assert question
    holder = turn.step_confirmations.get(earlier.number, again.step)
    if question.spent or again.step not in ("", holder):
        return False  # No two steps may act on one approval.
    return details.turn == turn.number or (
        question.generation == turn.generation and details.outcome != pb.OUTCOME_WITHDRAWN
    )


def _take_over(context: Context, turn: Turn, earlier: Message, step: str) -> None:
    details, messages = earlier.details, context.messages
    assert details.question
    if step and step != details.question.step:
        details.question.step = step
        messages.touch(earlier)
    if earlier.is_open and details.turn != turn.number:
        details.turn = turn.number
        messages.touch(earlier)
    elif details.outcome == pb.OUTCOME_APPROVED:  # So the turn takes the approval.
        reply = messages.find(details.reply)
        if reply and (reply.state in delivery.WAITING or reply.state == delivery.CLAIMED):
            take = signals.Take(session=turn.session, turn=turn.number, replies=[reply.number])
            context.send(take)


def _may_have_run(context: Context, draft: Draft) -> bool:
    """A step that runs again may word its prompt differently, so within one the key also counts."""
    step = draft.question.step
    for approved in filter(None, map(context.messages.find, reversed(draft.approvals))):
        its_step = approved.details.question.step if approved.details.question else ""
        if step and its_step and step != its_step:
            continue
        has_key = bool(step) and draft.question.keyed and approved.request_id == draft.request_id
        if has_key or _is_same(context, approved, draft):
            return True
    return False


def answer(
    context: Context, caller: Caller, confirmation: Message, request: pb.AnswerRequest
) -> None:
    generation = request.generation if request.HasField("generation") else None
    check_answerable(context, confirmation, generation)
    assert confirmation.details.question
    options = confirmation.details.question.options
    if request.option and request.option not in options:
        raise invalid("option", f"must be one of {list(options)}")
    outcome = pb.OUTCOME_APPROVED if request.approve else pb.OUTCOME_DENIED
    context.changes.queue_waits[pb.LANE_RESPONSE].append(context.now - confirmation.enqueued_at)
    settle(context, caller, confirmation, outcome, request, request.option)


def check_answerable(context: Context, asked: Message, for_generation: int | None = None) -> None:
    details, id = asked.details, context.id(asked.number)
    if asked.erased:
        raise already_settled(context, asked)
    question, generation = details.question, context.actors(asked.to).session.generation
    assert question
    named = question.generation if for_generation is None else for_generation
    if not named == question.generation == generation:
        message = (
            f"{id} was asked in generation {question.generation} of {asked.to}, the answer "
            f"is for generation {named}, and the session is now in generation {generation}"
        )
        raise Refusal(pb.REASON_STALE_GENERATION, message)
    if not asked.is_open:
        raise already_settled(context, asked)
    if 0 < details.deadline <= context.now:
        raise Refusal(pb.REASON_ALREADY_SETTLED, f"{id} has expired", outcome="expired")


def settle(
    context: Context,
    caller: Caller,
    asked: Message,
    outcome: pb.Outcome,
    request: pb.AnswerRequest | pb.RespondRequest,
    option: str,
) -> None:
    question = asked.details.question
    assert question
    body = pb.Body(text=request.text).SerializeToString() if request.text else b""
    reply = stamp_reply(
        context,
        asked,
        body,
        outcome,
        sender=caller.name,
        origin=caller.origin,
        request_id=caller.scoped(request.request_id),
        option=option,
    )
    question.answered_by, question.on_behalf_of = caller.name, request.on_behalf_of
    reply_with(context, asked, reply)


def may_be_withdrawn(context: Context, confirmation: Message) -> bool:
    """Whether a cancel that has taken effect has yet to reach it. No answer may overtake that."""
    ending = context.intents.fencing([confirmation.to], signals.EndSent)
    return confirmation.is_open and bool(
        ending or tree_cancel(context, context.actors(confirmation.to))
    )

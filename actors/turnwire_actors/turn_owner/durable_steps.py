"""Durable steps: parts of a handler whose results are stored, so that none runs twice.

A step is a record under its session, its scope of work and its key, so every turn for one request
finds it. A turn first stores that it begins the step, and then its result. A later turn that finds
no result runs it again, and can tell from the count of attempts that it is not the first.

An approval belongs to the step that received it. Finishing spends it, and so does the end of the
turn; only then is it kept with the step, to mark the next confirmation `may_have_run`.
"""

from collections import defaultdict
from collections.abc import Container
from hashlib import sha256
from itertools import takewhile

from turnwire_actors.context import Context
from turnwire_actors.kernel.refusal import Refusal, quoted
from turnwire_actors.mail import keys
from turnwire_actors.mail.message import RESULTS
from turnwire_actors.peer_mailbox.queries import replies_for
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.turn_owner.state import Step, StepGroup, Turn
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def begin(
    context: Context, actors: SessionActors, turn: Turn, key: str, parent: str, call: str
) -> Step:
    """Changes nothing if the step has finished."""
    step = _find(context, turn, key)
    if step and step.turn == turn.number and not (call and call == step.call):
        text = f"this turn has already used the step key {quoted(key)}: give each step its own"
        raise Refusal(pb.REASON_REQUEST_ID_REUSED, text)
    if step and (step.finished or step.turn == turn.number):
        return step
    context.limits.check("open_steps", len(turn.open_steps) + 1, "the turn's unfinished steps")
    step = step or _add(context, turn, key)
    step.turn, step.call, step.attempt = turn.number, call, step.attempt + 1
    turn.open_steps[key] = parent
    context.records.put(step)
    context.records.put(actors.owner)
    context.effort += len(turn.open_steps) >> 6
    return step


def _add(context: Context, turn: Turn, key: str) -> Step:
    scope = turn.work.scope
    group = context.records.get(StepGroup, keys.in_order(scope))
    group = group or StepGroup(keys.in_order(scope), turn.session, context.now)
    context.limits.check("request_steps", group.count + 1, "the steps of this request")
    group.count += 1
    context.records.put(group)
    return Step(keys.step(turn.session, scope, key), began=context.counters.number)


def begun(context: Context, turn: Turn, key: str) -> Step:
    """Refuses a step that this turn has not begun."""
    step = _find(context, turn, key)
    if step is None or step.turn != turn.number:
        raise Refusal(pb.REASON_WRONG_STATE, f"this turn has not begun the step {quoted(key)}")
    return step


def running(context: Context, turn: Turn, key: str) -> Step:
    step = begun(context, turn, key)
    if step.finished:
        raise Refusal(pb.REASON_WRONG_STATE, f"the step {quoted(key)} has already finished")
    return step


def finish(
    context: Context, actors: SessionActors, turn: Turn, key: str, step: Step, result: bytes
) -> None:
    step.finished, step.result, step.approvals = True, result, ()
    step.requests = _left_open(context, actors, turn, step.began)
    over = _with_inner_steps(turn, key)  # One that raised inside it will not run again either.
    turn.open_steps = {one: parent for one, parent in turn.open_steps.items() if one not in over}
    context.records.put(step)
    context.records.put(actors.owner)
    context.effort += (len(result) >> 13) + (len(turn.open_steps) >> 6)
    _spend_approvals(context, turn, over)


def _left_open(context: Context, actors: SessionActors, turn: Turn, after: int) -> tuple[int, ...]:
    """A retry skips the step, and so cannot show that it expects a wake by sending these again."""
    sent = list(takewhile(lambda number: number > after, reversed(actors.sent)))
    replies = list(replies_for(context, actors.name, RESULTS, turn.work.scope, after))
    replies += [context.messages[number] for number in turn.rearmed if number > after]
    context.effort += (len(sent) + len(replies)) >> 4
    sent += [reply.details.in_reply_to for reply in replies]
    return tuple(sorted(number for number in sent if number > after))


def _with_inner_steps(turn: Turn, key: str) -> set[str]:
    inner = defaultdict(list)
    for one, parent in turn.open_steps.items():
        inner[parent].append(one)
    found = [key]
    for one in found:
        found += inner.pop(one, ())
    return set(found)


def note_asked(context: Context, actors: SessionActors, turn: Turn, key: str, number: int) -> None:
    """A running step has asked for this confirmation."""
    if turn.step_confirmations.get(number) != key:
        turn.step_confirmations[number] = key
        context.records.put(actors.owner)


def cut_off(context: Context, turn: Turn) -> None:
    """The turn is ending with some of its steps unfinished."""
    steps = set(turn.step_confirmations.values())
    for number, key in _spend_approvals(context, turn, steps).items():
        step = begun(context, turn, key)
        step.approvals = (*step.approvals, number)[-context.limits.list_items :]
        context.records.put(step)


def _spend_approvals(context: Context, turn: Turn, steps: Container[str]) -> dict[int, str]:
    """Returns the confirmations whose approvals these steps have received, each with its step."""
    theirs = {n: key for n, key in turn.step_confirmations.items() if key in steps}
    for number in theirs:
        del turn.step_confirmations[number]
    spent = {n: key for n, key in theirs.items() if _has_approval(context, turn, n)}
    if spent:
        context.send(signals.SpendApprovals(confirmations=spent))
    return spent


def _has_approval(context: Context, turn: Turn, number: int) -> bool:
    asked = context.messages.find(number)
    if asked is None or asked.details.outcome != pb.OUTCOME_APPROVED:
        return False
    reply = asked.details.reply
    return number in turn.recalled or reply in turn.results or reply in turn.inbox


def _find(context: Context, turn: Turn, key: str) -> Step | None:
    step = context.records.get(Step, keys.step(turn.session, turn.work.scope, key))
    context.effort += 2 + (len(step.result) >> 13 if step else 0)
    return step


def idempotency_key(actors: SessionActors, step: Step) -> str:
    """Another database can have the same names and numbers, but not the same time of creation.

    It is derived and not stored, so that it is the same after a restore has lost the step.
    """
    return sha256(f"{actors.session.created_at!r} {step.key}".encode()).hexdigest()[:32]

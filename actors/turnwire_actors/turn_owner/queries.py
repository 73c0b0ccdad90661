"""Which turn, if any, is due. Nothing else decides that, and this changes nothing."""

import heapq
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from operator import attrgetter

from turnwire_actors.context import Context
from turnwire_actors.kernel.refusal import quoted
from turnwire_actors.mail.fairness import human_goes_next
from turnwire_actors.mail.message import HUMAN, REQUEST_QUEUES, RESULTS, WORK, Message
from turnwire_actors.mail.queues import TURNS_HEAD
from turnwire_actors.peer_mailbox.queries import replies_for
from turnwire_actors.session.queries import tree_cancel
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.queries import hold_mark
from turnwire_actors.turn_owner.state import Turn, Work
from turnwire_api import v1 as pb

RESULTS_PER_TURN = 1000


@dataclass(slots=True)
class Due:
    trigger: pb.Trigger
    work: Work | None = None
    """Set if it resumes work, or starts work that was asked for earlier."""
    request: Message | None = None
    results: tuple[Message, ...] = ()


def silent_seconds(context: Context, turn: Turn) -> float:
    """How long a hosted agent's turn has written nothing, though it waits for nothing."""
    if turn.cancelled or turn.number in context.waits.by_turn:
        return 0.0
    return context.now - context.leases.silent_since.get(turn.number, context.now)


def due(context: Context, actors: SessionActors, now: float) -> Due | None:
    session, owner = actors.session, actors.owner
    if not session.agent or session.archived or owner.turn or owner.stopped:
        return None
    if context.intents.fences and (
        actors.name in context.intents.fences or tree_cancel(context, actors)
    ):
        return None
    mark = hold_mark(context, actors) if context.holds.in_force else 0
    for request in _still_queued(context, owner.next) if owner.next else ():
        if _passes(request.human_request, mark):
            return Due(pb.TRIGGER_REQUEST, None, request, _given(context, actors, request.number))

    for work in owner.pending:
        if not work.deferred and _passes(work.human_request, mark):
            if work.not_before > now:
                return None  # Later mail must not overtake a retry.
            return Due(work.trigger, work, None, _given(context, actors, work.scope))

    queues = context.messages.queues
    if queues.depth(actors.name, RESULTS) and (result := _first_to_wake(context, actors, mark)):
        return Due(pb.TRIGGER_RESULT, None, None, _given(context, actors, result.details.scope))

    if mark:
        passing = next(passing_requests(context, actors, mark), None)
        return Due(pb.TRIGGER_REQUEST, None, passing) if passing else None

    human = queues.first(actors.name, HUMAN, TURNS_HEAD)
    other = queues.first(actors.name, WORK, TURNS_HEAD)
    reports = actors.supervision.reports
    if human and human_goes_next(
        context.limits, owner.human_streak, others_wait=bool(other or reports)
    ):
        return Due(pb.TRIGGER_REQUEST, None, human)
    if reports and (other is None or reports[0].number < other.number):
        return Due(pb.TRIGGER_SUPERVISION)
    return Due(pb.TRIGGER_REQUEST, None, other) if other else None


def _passes(human_request: int, mark: int) -> bool:
    return not mark or human_request > mark


def passing_requests(
    context: Context, actors: SessionActors, mark: int, after: int = 0
) -> Iterator[Message]:
    """The queued requests that pass a hold with this mark, in order."""
    after, exempt = max(mark, after), actors.owner.exempt
    humans = context.messages.queues.scan(actors.name, [HUMAN], after)
    others = (
        m for m in _still_queued(context, exempt[bisect_right(exempt, after) :]) if m.queue == WORK
    )
    merged = heapq.merge(humans, others, key=attrgetter("number"))
    return (request for request in merged if request.human_request > mark)


def _still_queued(context: Context, numbers: list[int]) -> Iterator[Message]:
    return (m for m in map(context.messages.find, numbers) if m and m.queue in REQUEST_QUEUES)


def _gated(actors: SessionActors) -> frozenset[int]:
    """The requests whose results wait for others of their set."""
    return frozenset().union(*(group.requests for group in actors.session.groups))


def _may_wake(result: Message, gated: frozenset[int]) -> bool:
    return not result.details.stale and result.details.in_reply_to not in gated


def _first_to_wake(context: Context, actors: SessionActors, mark: int) -> Message | None:
    """Thousands may be waiting that cannot, and this is asked again as each one arrives."""
    gated, reserved = _gated(actors), frozenset(work.scope for work in actors.owner.pending)

    def wakes(result: Message) -> bool:
        is_free = result.details.scope not in reserved and _passes(result.human_request, mark)
        return is_free and _may_wake(result, gated)

    return context.messages.queues.find(actors.name, RESULTS, wakes, (mark, reserved, gated))


def _given(context: Context, actors: SessionActors, scope: int) -> tuple[Message, ...]:
    """The results that a turn for this scope is given."""
    if scope and scope == actors.owner.resuming_request:
        results = context.messages.queues.scan(actors.name, [RESULTS])
        # One for a request that is still open must stay, to wake that request.
        chosen = (r for r in results if not context.messages.is_open(r.details.scope))
    else:
        results, gated = replies_for(context, actors.name, RESULTS, scope), _gated(actors)
        chosen = (r for r in results if r.details.scope == scope and _may_wake(r, gated))
    return tuple(islice(chosen, RESULTS_PER_TURN))


def profile_mismatch(
    actors: SessionActors, model: str | None, permissions: Iterable[str] | None
) -> str:
    """How a model and permissions differ from the profile. None stands for "as demanded"."""
    session = actors.session
    if model is not None and session.model and model != session.model:
        return f"the profile demands the model {session.model!r}, not {quoted(model)}"
    reported = session.permissions if permissions is None else tuple(sorted(set(permissions)))
    if reported != session.permissions:
        demanded = list(session.permissions)
        return f"the profile demands the permissions {demanded}, not {quoted(','.join(reported))}"
    return ""

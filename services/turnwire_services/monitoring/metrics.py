"""Every metric. But for those by agent, series exist from the start and hold no name or id."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Any

from prometheus_client import Metric

from turnwire_actors import Gauges, Refusal, count_project, delivery, word
from turnwire_api import __version__
from turnwire_api import v1 as pb
from turnwire_services.engine.engine import Engine
from turnwire_services.engine.stats import LANES, Stats
from turnwire_services.monitoring.agents import agent_gauges, agent_totals
from turnwire_services.monitoring.families import Histograms, Series, counter, gauge, histogram
from turnwire_services.node import Node
from turnwire_services.rpc.routes import ROUTES

_KINDS = [kind for kind in pb.Kind.values() if kind]
_STATES = [state for state in delivery.TRANSITIONS if state]
_WAITING = sorted(delivery.WAITING)
_UNFINISHED = [*_WAITING, delivery.CLAIMED, delivery.DELIVERED]
_DESTINATIONS = ("project", "link")
_TURN_OUTCOMES = ("completed", "yielded", "failed", "cancelled", "lost")


async def collect(node: Node) -> list[Metric]:
    engine, gauges = node.router.engine, Gauges()
    try:
        for name in list(engine.hosted):
            await _count(engine, name, gauges)
        present = [*_present(engine, gauges), *agent_gauges(engine, gauges)]
    except Refusal:
        present = []  # No figure is better than a wrong one, and the rest tell of the fault.
    totals = [*_totals(engine.stats), *agent_totals(engine)]
    return [*present, *totals, *_server(engine), *node.metrics()]


async def _count(engine: Engine, name: str, gauges: Gauges) -> None:
    try:
        await engine.read(name, count_project, gauges)
    except Refusal:
        if name in engine.hosted:  # Or it has moved to another node.
            raise


def _by_lane(values: Mapping[tuple[pb.Lane, pb.DeliveryState], float]) -> Series:
    return {
        (word(pb.Lane, lane), word(pb.DeliveryState, state)): values.get((lane, state), 0)
        for lane, state in product(LANES, _WAITING)
    }


def _by_kind(values: Mapping[Any, float], states: Iterable[pb.DeliveryState]) -> Series:
    return {
        (word(pb.Kind, kind), word(pb.DeliveryState, state)): values.get((kind, state), 0)
        for kind, state in product(_KINDS, states)
    }


def _present(engine: Engine, gauges: Gauges) -> Iterator[Metric]:
    ages, depths = _by_lane(gauges.oldest_age), _by_lane(gauges.depth)
    yield gauge(
        "queue_oldest_age_seconds", "Age of the oldest waiting message.", ages, "lane", "state"
    )
    due: Series = {(word(pb.Lane, lane),): gauges.due_age.get(lane, 0) for lane in LANES}
    yield gauge(
        "queue_oldest_due_age_seconds",
        "Age of the oldest queued message not behind a retry.",
        due,
        "lane",
    )
    yield gauge("queue_depth", "Waiting messages.", depths, "lane", "state")
    messages = _by_kind(+gauges.messages, _UNFINISHED)  # Mail can move between steps.
    yield gauge("messages", "Messages that are waiting or in flight.", messages, "kind", "state")
    turns: Series = {(state,): gauges.turns[state] for state in ("starting", "running", "waiting")}
    yield gauge("turns_active", "Live turns.", turns, "state")
    yield gauge("confirmations_open", "Confirmations without an answer.", gauges.confirmations)
    yield gauge(
        "confirmation_oldest_age_seconds",
        "Age of the oldest open confirmation.",
        gauges.confirmation_age,
    )
    yield gauge("questions_open", "Questions without a response.", gauges.questions)
    yield gauge(
        "question_oldest_age_seconds", "Age of the oldest open question.", gauges.question_age
    )
    yield gauge("deferred_work", "Work that waits for a release.", gauges.deferred)
    yield gauge("sessions_stopped", "Sessions that acted outside a turn.", gauges.stopped)
    in_force = gauges.holds + Counter(all=bool(engine.globals.hold))
    holds: Series = {(scope,): in_force[scope] for scope in ("all", "project", "session")}
    yield gauge("holds", "Holds in force.", holds, "scope")
    parcels: Series = {(to,): gauges.outbox[to] for to in _DESTINATIONS}
    yield gauge("outbox_depth", "Parcels that wait to leave.", parcels, "destination")
    oldest: Series = {(to,): gauges.outbox_age.get(to, 0.0) for to in _DESTINATIONS}
    yield gauge("outbox_oldest_age_seconds", "Age of the oldest parcel.", oldest, "destination")


def _totals(stats: Stats) -> Iterator[Metric]:
    transitions = _by_kind(stats.transitions, _STATES)
    yield counter("message_transitions", "Messages entering a state.", transitions, "kind", "state")
    ended: Series = {(outcome,): stats.counts[f"turns_{outcome}"] for outcome in _TURN_OUTCOMES}
    yield counter("turns", "Turns that have ended.", ended, "outcome")
    yield counter(
        "turns_handed_back",
        "Turns that a stopping worker gave back.",
        stats.counts["turns_handed_back"],
    )
    yield counter("turns_retried", "Turns that asked to run again.", stats.counts["turns_retried"])
    refusals: Series = {
        (name.removeprefix("REASON_"),): stats.refusals.get(reason, 0)  # type: ignore[call-overload]
        for name, reason in pb.Reason.items()
        if reason
    }
    yield counter("refusals", "Refused calls.", refusals, "reason")
    calls: Series = {(name,): stats.calls[name] for name, route in ROUTES.items() if route.allowed}
    yield counter("grpc_calls", "Calls, unary or batched.", calls, "method")
    yield counter(
        "wakes_avoided",
        "Mail that parked, and results that a waiting turn took.",
        stats.counts["wakes_avoided"],
    )
    yield counter("restarts", "Retries of lost turns.", stats.counts["restarts"])
    yield counter(
        "commit_failures", "Batches that the store refused.", stats.counts["failed_commits"]
    )
    waits: Histograms = {(word(pb.Lane, lane),): one for lane, one in stats.queue_waits.items()}
    yield histogram("queue_wait_seconds", "Time until a first delivery.", waits, "lane")
    yield histogram("commit_seconds", "Time to commit a batch.", {(): stats.commit_seconds})
    yield histogram("commit_writes", "Messages and records in a batch.", {(): stats.commit_writes})


def _server(engine: Engine) -> Iterator[Metric]:
    yield gauge(
        "build_info", "Always 1.", {(__version__, engine.store.name): 1}, "version", "store"
    )
    yield gauge("workers", "Attached workers.", len(engine.pool.by_id))
    yield gauge("projects", "Projects that this node runs.", len(engine.hosted))
    yield gauge("store_up", "0 if the latest commit failed.", not engine.store_error)

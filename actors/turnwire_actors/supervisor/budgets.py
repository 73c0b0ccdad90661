"""Budgets: of turns for a cause, and of attempts and restarts for lost turns."""

from turnwire_actors.context import Context
from turnwire_actors.supervisor.queries import attempts, backoff, continuation, policy_of
from turnwire_actors.supervisor.reports import report_upward
from turnwire_actors.supervisor.state import Cause
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def on_turn_started(context: Context, signal: signals.TurnStarted) -> None:
    actors = context.actors(signal.session)
    supervision = actors.supervision
    if signal.took_reports or supervision.stalled:
        supervision.reports = [] if signal.took_reports else supervision.reports
        supervision.stalled = False
        context.save(supervision)
    if signal.cause:
        cause = context.records.get(Cause, signal.cause) or Cause(signal.cause)
        cause.turns += 1
        own = policy_of(context, actors.session.agent).cause_turns
        cause.budget = max(cause.budget, signal.cause_turns, own)
        context.records.put(cause, context.now)
        if cause.turns == (cause.budget or context.limits.cause_turns):
            text = f"{cause.key} has spent its {cause.turns} turns (cause_turns): no more requests"
            report_upward(context, pb.REPORT_KIND_BUDGET, actors, text)


def on_turn_lost(context: Context, signal: signals.TurnLost) -> None:
    actors, limits = context.actors(signal.session), context.limits
    work = next((work for work in actors.owner.pending if work.number == signal.work), None)
    resumes = work and work.trigger == pb.TRIGGER_CONTINUATION and not work.released
    if work is None or (resumes and not continuation(context, actors.session.agent).enabled):
        return  # It has ended, or is about to be deferred: either way it is not restarted.
    supervision = actors.supervision
    # A loss is in the future if the clock has been set back since.
    window = limits.restart_window_seconds
    recent = [at for at in supervision.losses if 0 <= context.now - at < window]
    agent = actors.session.agent
    # A policy that asks for more attempts must not be cut short by the server's own budget.
    restart_budget = max(limits.restart_budget, policy_of(context, agent).attempts - 1)
    if not signal.asked:  # A retry that a handler asks for is no crash.
        supervision.losses = (*recent, context.now)[-restart_budget - 1 :]
        context.save(supervision)

    restart = signals.Restart(session=actors.name, work=work.number)
    if work.attempt > attempts(context, agent):
        restart.give_up = f"given up after {work.attempt - 1} attempts"
    elif len(recent) >= restart_budget and not signal.asked:
        restart.give_up = f"{actors.name} has spent its restart_budget of {restart_budget}"
    else:
        restart.delay = backoff(context, agent, work.attempt)
        if signal.HasField("delay"):
            restart.delay = signal.delay
        context.changes.counts["restarts"] += not signal.asked
    if restart.give_up:
        text = f"{work.first_error} ({restart.give_up})"
        report_upward(context, pb.REPORT_KIND_ESCALATION, actors, text)
    context.send(restart)

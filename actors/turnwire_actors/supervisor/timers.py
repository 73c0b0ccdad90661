"""A session's durable timers. Each is fenced by the generation that set it."""

from dataclasses import replace

from turnwire_actors.context import Context
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.holds import forget_holds
from turnwire_actors.supervisor.queries import supervisor_of
from turnwire_actors.supervisor.reports import keep_for_takeover, report
from turnwire_actors.supervisor.state import Timer
from turnwire_actors.views.sessions import session_view
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

HEARTBEAT = "(heartbeat)"
"""No timer of a user's can have this name."""
_CORRECTION_SECONDS = 3 * 3600
"""A smaller step back repeats no cron tick. After a larger one, cron timers follow the new time."""


def set_timer(
    context: Context, actors: SessionActors, name: str, delay: float, interval: float, text: str
) -> None:
    """With no delay, removes the timer."""
    if not delay:
        remove_timer(context, actors, name)
        return
    due = context.now + delay
    put_timer(context, actors, name, Timer(actors.session.generation, due, interval, text))


def put_timer(context: Context, actors: SessionActors, name: str, timer: Timer) -> None:
    actors.supervision.timers[name] = timer
    context.timers.set((signals.TimerDue, actors.name, name), timer.due)
    context.save(actors.supervision)


def remove_timer(context: Context, actors: SessionActors, name: str) -> None:
    actors.supervision.timers.pop(name, None)
    context.timers.cancel((signals.TimerDue, actors.name, name))
    context.save(actors.supervision)


def on_timer_due(context: Context, signal: signals.TimerDue) -> None:
    actors, name = context.actors(signal.session), signal.name
    timer = actors.supervision.timers[name]
    wake = supervisor_of(context, actors) if name == HEARTBEAT else actors
    if timer.generation != actors.session.generation or wake is None:
        remove_timer(context, actors, name)  # Whoever set it is gone.
        return
    if timer.cron:  # The next tick is counted from now, so those that were missed merge.
        put_timer(context, actors, name, replace(timer, due=_next_tick(context, timer)))
    else:
        set_timer(context, actors, name, timer.interval, timer.interval, timer.text)
    if name != HEARTBEAT or actors.session.children:
        group = actors.name if name == HEARTBEAT else ""
        report(
            context,
            pb.REPORT_KIND_TIMER,
            actors.name,
            timer.text,
            wake=wake,
            group=group,
            name=name,
        )


def _next_tick(context: Context, timer: Timer) -> float:
    return context.surroundings.next_tick(timer.cron, timer.timezone, context.now)


def on_session_reset(context: Context, signal: signals.SessionReset) -> None:
    actors = context.actors(signal.session)
    supervision = actors.supervision
    for told in supervision.reports:
        keep_for_takeover(context, told)
    supervision.reports, supervision.orphans, supervision.losses = [], [], ()
    if supervision.supervisor == actors.name:
        supervision.outcomes = {}  # Its child group ends here, with no summary.
    for name in list(supervision.timers):
        remove_timer(context, actors, name)
    context.save(supervision)
    if actors.session.archived:
        forget_holds(context, actors.name)
    context.announce(actors.name, changed=session_view(context, actors))


def watch_timers(context: Context, actors: SessionActors, step: float = 0.0) -> None:
    """For a session that has just been loaded, or whose clock has gone back by `step`."""
    for name, timer in actors.supervision.timers.items():
        if step > (_CORRECTION_SECONDS if timer.cron else 0):
            timer.due = _next_tick(context, timer) if timer.cron else timer.due - step
            context.save(actors.supervision)
        context.timers.set((signals.TimerDue, actors.name, name), timer.due)


_NOTE_SECONDS = 1.0


def note_time(context: Context) -> None:
    """Stores the time now and then, so that a restart can tell that it has gone back."""
    if not 0 <= context.now - context.counters.clock_at < _NOTE_SECONDS:
        context.counters.clock_at = context.now
        context.records.put(context.counters)

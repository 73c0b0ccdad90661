"""The door to one project's actors. Commands and time go in, and changes come out.

The caller runs a batch like this, and nothing in it waits:

    project.begin(now, settings)
    while project.tick(): ...               # Timers that are due.
    project.apply(command, *arguments)      # Any number of commands.
    project.advance()                       # A slice of any long work.
    project.review()                        # Delivers mail, and finds who wants a worker.
    project.grant(agent, matcher)           # Starts turns.
    changes = project.seal()                # The caller commits these, and then
    project.committed()                     # releases their effects.

Between batches, `read` runs a query, and `next_due` says when the next one is needed. If
anything but a `Refusal` is raised, or a commit fails, memory is ahead of the store: drop the
project, and open it again.
"""

import math
from collections.abc import Callable
from functools import partial
from itertools import islice
from types import GeneratorType
from typing import Any, Protocol, Self

from google.protobuf.message import Message as Signal

from turnwire_actors.context import Action, Context, Surroundings
from turnwire_actors.kernel.changes import Changes
from turnwire_actors.kernel.intents import Intent
from turnwire_actors.kernel.reader import StoreReader
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.kernel.steps import MORE, Rest, Steps
from turnwire_actors.kernel.timers import signal_of
from turnwire_actors.mail.message import Message
from turnwire_actors.peer_mailbox import actor as peer_mailbox
from turnwire_actors.peer_mailbox.leases import deliver, offer_again
from turnwire_actors.recovery.clock import follow_clock
from turnwire_actors.recovery.restart import recover
from turnwire_actors.session import actor as session
from turnwire_actors.supervisor import actor as supervisor
from turnwire_actors.supervisor import stalls
from turnwire_actors.supervisor.holds import apply_globals
from turnwire_actors.supervisor.queries import full_limit, policy_of
from turnwire_actors.supervisor.state import Globals
from turnwire_actors.supervisor.timers import note_time
from turnwire_actors.turn_owner import actor as turn_owner
from turnwire_actors.turn_owner import admission
from turnwire_actors.turn_owner.state import TurnOwner, Worker
from turnwire_actors.views.live_entries import show_pointers
from turnwire_actors.views.status import Status
from turnwire_api.internal import BackoffDue

HANDLERS = session.HANDLERS | turn_owner.HANDLERS | peer_mailbox.HANDLERS | supervisor.HANDLERS

_EVICTIONS_PER_BATCH = 2048
_MANY_SIGNALS = 128
GRANT_EFFORT = 1500
"""How much of a batch goes to starting turns: about a hundred small ones."""


class Matcher(Protocol):
    """The workers, as `Project.grant` sees them."""

    postponed: Callable[[str], float]
    """Gives 0 if a session may start a turn now, and otherwise the time to try again."""

    def has_room(self) -> bool: ...

    def choose(self, owner: TurnOwner, since: float) -> Worker | float:
        """Or the time until which the session waits for another, keeping its place."""

    def granted(self) -> None:
        """The worker that was last chosen has been given a turn."""


class Project:
    def __init__(
        self,
        name: str,
        reader: StoreReader[Message],
        surroundings: Surroundings,
        now: float,
        *,
        restart: bool,
        load: Action | None = None,
    ) -> None:
        """Loads a project. Without `restart`, the server has been running all along."""
        self._context = Context(self, name, reader, surroundings, now)
        self._is_draining, self._begun_with, self._granting = False, 0, 0
        self.status = Status(self._context)
        self.apply(load or partial(recover, restart=restart))

    def reopen(
        self,
        name: str,
        reader: StoreReader[Message],
        around: Surroundings,
        now: float,
        load: Action,
    ) -> Self:
        """Another copy of a project, which is never committed."""
        return type(self)(name, reader, around, now, restart=True, load=load)

    def begin(
        self,
        now: float,
        settings: Globals,
        set_back: float = 0.0,
        *,
        expects_responses: bool = False,
    ) -> None:
        """Starts a batch. `set_back` is how far the clock has stepped back since the last.

        One that `expects_responses` delivers less mail.
        Apply nothing while `status.is_moving_times`.
        """
        self._context.now, self._context.receivers.make_way = now, expects_responses
        self._context.begin_slice()
        follow_clock(self._context, set_back)
        apply_globals(self._context, settings)
        self._begun_with, self._granting = self._context.changes.count, 0

    @property
    def has_writes(self) -> bool:
        """Taking on the global settings is not enough to bring a project into being."""
        context = self._context
        return context.changes.count > (0 if context.founded else self._begun_with)

    def apply(self, command: Callable[..., Any], /, *arguments: Any) -> Any:
        """Runs a command, and every signal that it causes. A refusal has changed nothing.

        Returns the command's response, or its `Rest` if it has more to do.
        """
        context = self._context
        count = context.changes.count
        context.begin_slice()
        try:
            result = command(context, *arguments)
            if type(result) is GeneratorType:
                result = self._resume(result)
        except Refusal as refusal:
            if context.changes.count != count or context.signals:
                raise AssertionError("a refusal came after a change") from refusal
            raise
        if context.signals:
            self._drain()
        return result

    def read(self, now: float, query: Callable[..., Any], /, *arguments: Any) -> Any:
        """Runs a query on the committed state. It too may return its `Rest`."""
        self._context.now = now
        self._context.begin_slice()
        try:
            result = query(self._context, *arguments)
            return self._resume(result) if type(result) is GeneratorType else result
        finally:
            assert not self._context.changes.count, "a read changed something"
            self._forget()

    def look(self, query: Callable[[Context], Any]) -> Any:
        """For another project, which reads only memory. This one may be parked in a handler."""
        return query(self._context)

    def tick(self, postponed: Callable[[str], float] = lambda timer: 0.0) -> bool:
        """Fires the next timer that is due, or postpones it. Returns whether there was one."""
        context = self._context
        timer = None if context.moving else context.timers.pop(context.now)
        if timer is None:
            return False
        if until := postponed(f"{timer[0].__name__}{list(timer[1:])}"):
            context.timers.set(timer, until)
        else:
            context.begin_slice()
            context.send(signal_of(timer))
            self._drain()
        return True

    def advance(self) -> None:
        """Gives one slice to the intents, and one to the oldest background work."""
        context = self._context
        context.begin_slice()
        while context.intents.pending and context.allowance and not context.is_spent():
            intent, signal = context.intents.pop()
            context.records.delete(Intent, intent.key)
            if intent.session and context.find(intent.session):
                context.changed[intent.session] = None
            allowance = context.allowance
            context.send(signal)
            self._drain()
            context.allowance = min(context.allowance, allowance - 1)
        if background := context.background:
            key, steps = next(iter(background.items()))
            is_done = not isinstance(self.apply(Rest(steps)), Rest)
            if background.get(key) is steps:  # Or it has been started afresh meanwhile.
                background.pop(key) if is_done else background.move_to_end(key)

    def review(self, between: Callable[[], None] = lambda: None) -> None:
        """Lists the changed sessions that may want a worker, and gives receivers their mail.

        A dry restart, which changes many at once, pauses `between` them.
        """
        context = self._context
        while context.changed:
            changed, context.changed = context.changed, {}
            context.effort += len(changed)
            for actors in map(context.actors, changed):
                between()
                if not actors.session.agent:
                    stalls.note_receiver(context, actors)
                    offer_again(context, actors.name)
                admission.review(context, actors)
            self._drain()
        if context.receivers.woken:
            deliver(context)
        stalls.watch_for_stalls(context)
        if context.followers.unshown:
            show_pointers(context)

    def grant(self, agent: str, matcher: Matcher) -> None:
        """Starts turns for as long as sessions want them, and workers and policies have room."""
        context = self._context
        ready, passed, unsent = context.ready[agent], {}, list[admission.Started]()
        is_limited = policy_of(context, agent).concurrency
        while ready and matcher.has_room() and self._granting < GRANT_EFFORT:
            if is_limited and full_limit(context, agent):
                break
            effort = self.status.effort
            name, since = ready.popitem(last=False)
            if until := matcher.postponed(name):
                context.timers.set((BackoffDue, name), until)
                continue
            actors = context.actors(name)
            worker = matcher.choose(actors.owner, since)
            if not isinstance(worker, Worker):
                context.timers.set((BackoffDue, name), worker)
                passed[name] = since
            elif actors.session.agent == agent and (
                started := self.apply(admission.grant, actors, worker)
            ):
                unsent.append(started)
                if not started.is_small:
                    self._send_grants(unsent, matcher)
                matcher.granted()
            self._granting += self.status.effort - effort + 1
        self._send_grants(unsent, matcher)
        for name, since in reversed(passed.items()):
            ready[name] = since
            ready.move_to_end(name, last=False)
        self.review()

    def seal(self) -> Changes[Message]:
        """Finishes the batch. The caller commits it if `has_writes`, and then calls `committed`."""
        context = self._context
        assert not context.changed, "changed sessions must be reviewed first"
        if self.has_writes:
            note_time(context)
            context.counters.events += context.changes.event_count
            context.records.put(context.counters)
            # A marker outlives its reason until the session leaves memory, to save writes.
            for name in self._surplus():
                context.unmark_for_recovery(context.loaded[name])
            context.messages.seal()
        return context.changes

    def committed(self) -> None:
        self._context.founded |= self.has_writes
        self._forget()

    def next_due(self) -> float:
        """When the project next needs a batch, even if no call comes."""
        context = self._context
        has_more = context.background or context.intents.pending or context.receivers.woken
        return (
            -math.inf if has_more or self._granting >= GRANT_EFFORT else context.timers.next_due()
        )

    def _send_grants(self, unsent: list[admission.Started], matcher: Matcher) -> None:
        """Small grants are rendered together, since two short loops suit the processor's caches."""
        for started in unsent:
            matcher.postponed(started.actors.name)  # It is to blame for a bug in its grant.
            admission.send_grant(self._context, started)
        unsent.clear()

    def _resume(self, steps: Steps[Any]) -> Any:
        try:
            while next(steps) is not MORE:
                self._drain()
        except StopIteration as stop:
            return stop.value
        return Rest(steps)

    def _drain(self) -> None:
        """Handles every queued signal, one at a time, each to completion."""
        assert not self._is_draining, "a handler re-entered the project"
        context, self._is_draining = self._context, True
        signals = context.signals
        while signals:
            signal: Signal = signals.popleft()
            context.effort += 1
            if len(signals) > _MANY_SIGNALS:
                context.reader.pause()
            HANDLERS[type(signal)](context, signal)
        self._is_draining = False

    def _forget(self) -> None:
        """Lets go of what the store now holds and nothing is using."""
        context = self._context
        context.messages.committed()
        context.effort += context.changes.count
        context.records.changes = context.changes = Changes()
        for name in self._surplus():
            if name in context.to_recover or name in context.receivers.by_session:
                context.loaded.move_to_end(name)
            else:
                del context.loaded[name]
                context.messages.queues.cool(name)

    def _surplus(self) -> list[str]:
        surplus = len(self._context.loaded) - self._context.limits.resident_sessions
        return list(islice(self._context.loaded, max(min(surplus, _EVICTIONS_PER_BATCH), 0)))

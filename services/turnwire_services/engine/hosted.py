"""What the engine keeps of a project even while it is not in memory."""

from dataclasses import dataclass, field

from turnwire_actors import Changes, Status
from turnwire_services.engine.audience import audience_of
from turnwire_services.engine.call import Call
from turnwire_services.engine.event_log import EventLog
from turnwire_services.engine.event_router import EventRouter
from turnwire_services.engine.stats import Stats
from turnwire_services.engine.tails import TAIL, Tails
from turnwire_services.monitoring.incidents import log_incidents


@dataclass(slots=True)
class HostedProject:
    restart: bool
    """Its recovery from a restart has not been committed yet."""
    set_back: float = 0.0
    """The part of the clock's `set_back` that its committed times allow for."""
    results_due: float = 0.0
    """When retention must next look for results that are still needed."""
    due: float = 0.0
    open_calls: dict[Call, None] = field(default_factory=dict)
    tails: Tails = field(default_factory=Tails)
    """Those of the open calls that follow transcripts."""
    log: EventLog | None = None
    events: EventRouter | None = None
    """It is made for the first watcher, and does nothing while there is none."""

    def keep_open(self, call: Call) -> None:
        self.open_calls[call] = None
        if call.command is TAIL:
            self.tails.add(call)

    def close(self, call: Call) -> None:
        self.open_calls.pop(call, None)
        if call.command is TAIL:
            self.tails.remove(call)

    def publish(self, name: str, status: Status, changes: Changes, stats: Stats, kept: int) -> None:
        """Shows a committed batch to watchers, metrics and the log."""
        sequence = status.event_sequence
        if self.log is None:
            self.log = EventLog(sequence - changes.event_count, kept)
        if sequence != self.log.sequence or changes.counts or changes.usages:
            self.log.append(sequence, status.now, changes, stats.add(changes))
            log_incidents(name, changes)
            if changes.erased_entries and self.events:
                self.events.forget_rendered()
        if status.founded:
            audience_of(stats).hear(name, status, changes)

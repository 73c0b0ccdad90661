"""What the engine keeps of a project even while it is not in memory."""

from dataclasses import dataclass, field

from turnwire_actors.kernel.changes import Changes
from turnwire_actors.project import Project
from turnwire_services.engine.call import Call
from turnwire_services.engine.event_log import EventLog
from turnwire_services.engine.stats import Stats
from turnwire_services.monitoring.incidents import log_incidents


@dataclass(slots=True)
class HostedProject:
    restart: bool
    """Its recovery from a restart has not been committed yet."""
    set_back: float = 0.0
    """The part of the clock's `set_back` that its committed times allow for."""
    receipts_due: float = 0.0
    """When retention must next look for receipts that are still needed."""
    due: float = 0.0
    open_calls: dict[Call, None] = field(default_factory=dict)
    log: EventLog | None = None

    def publish(self, project: Project, changes: Changes, stats: Stats) -> None:
        """Shows a committed batch to watchers, metrics and the log."""
        sequence = project.counters.events
        if self.log is None:
            self.log = EventLog(sequence - len(changes.events), project.limits.kept_events)
        if sequence != self.log.sequence or changes.counts:
            self.log.append(sequence, project.now, changes.events, stats.add(changes))
            log_incidents(project, changes)

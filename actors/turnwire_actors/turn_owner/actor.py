"""TurnOwner: whether a session may act, and through which worker.

A session has at most one turn. `queries.due` alone says which is next, and `admission.grant` alone
starts it, with a new epoch and a lease. A turn ends in `endings`: it completes, yields, fails, is
cancelled, or is lost when its lease runs out.

The reason for a turn is its `Work`, which outlives it. Lost work becomes pending, and the
Supervisor is asked whether it may be tried again.
"""

from turnwire_actors.context import Handlers
from turnwire_actors.turn_owner import endings, inputs, jobs, leases, pending
from turnwire_api import internal as signals

HANDLERS: Handlers = {
    signals.RequestEnded: endings.on_request_ended,
    signals.StopWork: endings.on_stop_work,
    signals.Take: inputs.on_take,
    signals.UrgentRequest: inputs.on_urgent_request,
    signals.LeaseDue: leases.on_lease_due,
    signals.Waiting: leases.on_waiting,
    signals.JobDue: jobs.on_job_due,
    signals.Restart: pending.on_restart,
    signals.BackoffDue: pending.on_backoff_due,
    signals.ReleaseWork: pending.on_release_work,
    signals.DiscardWork: endings.on_discard_work,
}

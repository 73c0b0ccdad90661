"""Background jobs: requests that a session's own worker settles later, and keeps under a lease."""

from turnwire_actors.context import Context
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import Details, Message
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.transcripts import note_sent
from turnwire_actors.turn_owner.pending import keep
from turnwire_actors.turn_owner.state import Work
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def start(
    context: Context, actors: SessionActors, body: bytes, details: Details, request_id: str
) -> Message:
    name, kind = actors.name, pb.KIND_REPLY_REQUIRED
    job = context.messages.stamp(kind, name, name, pb.ORIGIN_PEER, body, details, request_id)
    note_sent(context, job, by_turn=True)
    grant_job_lease(context, job.number)
    context.send(signals.Move(messages=[job.number], state=delivery.DELIVERED))
    context.send(signals.RequestSent(request=job.number))
    return job


def take_over(context: Context, job: Message, worker: str) -> None:
    """A retry takes the job from its lost worker."""
    if job.is_open and job.details.job_worker != worker:
        job.details.job_worker = worker
        context.messages.touch(job)
        grant_job_lease(context, job.number)


def grant_job_lease(context: Context, job: int) -> None:
    until = context.leases.jobs[job] = context.now + context.limits.lease_seconds
    context.timers.set((signals.JobDue, job), until)


def renew_job(context: Context, number: int, worker: str) -> bool:
    job = context.messages.find(number) if number in context.leases.jobs else None
    if not job or not job.is_open or job.details.job_worker != worker:
        return False
    grant_job_lease(context, number)
    if job.details.interrupted:
        job.details.interrupted = False
        context.messages.touch(job)
    return True


def on_job_due(context: Context, signal: signals.JobDue) -> None:
    if (grace := context.leases.forgiven_at + context.limits.lease_seconds) > context.now:
        context.timers.set((signals.JobDue, signal.job), grace)
        return
    del context.leases.jobs[signal.job]
    job = context.messages.find(signal.job)
    if job is None or not job.is_open:
        return
    context.changes.silent[job.details.job_worker] = True
    if job.details.interrupted and not job.details.disarmed:
        _continue_job(context, context.actors(job.to), job)
    context.send(
        signals.Settle(
            request=job.number,
            outcome=pb.OUTCOME_FAILED,
            error="the job's worker was lost",
            state=delivery.CONSUMED,
        )
    )


def _continue_job(context: Context, actors: SessionActors, job: Message) -> None:
    """Gives the job's failure to a continuation, which is deferred if continuation is off."""
    owner, details = actors.owner, job.details
    scopes = [work.scope for work in owner.unfinished_work]
    if details.scope not in scopes:
        request = details.scope if context.messages.is_open(details.scope) else 0
        work = Work(context.next_number(), pb.TRIGGER_CONTINUATION, details.scope, request)
        work.cause, work.resumes = details.cause, details.turn
        work.first_trigger = pb.TRIGGER_RESULT  # It stands in for the job's wake.
        work.note = f"the job {context.id(job.number)} lost its worker in a restart"
        keep(context, actors, work)

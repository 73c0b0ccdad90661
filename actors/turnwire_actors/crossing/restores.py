"""What a restore, at either end of a link, means for the mail that has crossed it.

The *lost past* is all that a server did between a backup and its restore. A restored server never
gives out an id of its lost past again, so most of what was meant for it is simply not found. This
module holds the rest: requests that will never be answered, and peers that do reuse ids.
"""

from collections.abc import Iterator, Sequence

from turnwire_actors.commands import lookups
from turnwire_actors.crossing.departures import fail
from turnwire_actors.kernel.address import resolve
from turnwire_actors.kernel.refusal import denied
from turnwire_actors.kernel.times import seconds_of
from turnwire_actors.mail import delivery, keys
from turnwire_actors.mail.message import OPEN
from turnwire_actors.peer_mailbox.filing import drop
from turnwire_actors.peer_mailbox.state import ClosedTask
from turnwire_actors.project import Project
from turnwire_actors.session.queries import sent_requests
from turnwire_actors.session_actors import SessionActors
from turnwire_api import v1 as pb

# Requests that a restore has left without a reply.


def asked_at(project: Project, destination: str) -> Iterator[str]:
    """The sessions at `project@link` that have taken a request from here, and not answered it."""
    queues = project.messages.queues
    for to in queues.mailboxes:
        if "@" in to and queues.depth(to, OPEN) and resolve(to, "").place == destination:
            yield to


def open_requests(project: Project, to: str, after: str, last: int) -> Iterator[pb.Forwarded]:
    """The requests that a linked session has taken, from past the id `after` to a number."""
    for request in project.messages.queues.scan(to, [OPEN], project.number_of(after)):
        if request.number > last:
            return
        yield pb.Forwarded(message_id=project.id(request.number), sender=request.sender)


def end_lost_requests(project: Project, inspections: Sequence[pb.Inspection]) -> None:
    """The far end was asked about each request after it had taken it, so it should know of it."""
    for found in inspections:
        request = project.messages.find(project.number_of(found.message_id))
        if found.reply_in_transit or found.message.reply_expected:
            continue
        if request is None or request.queue != OPEN or "@" not in request.to:
            continue  # Its reply has come meanwhile.
        server = f"the server {resolve(request.to, '').link}"
        is_from_backup = request.enqueued_at < project.counters.restored_at
        if found.HasField("message"):
            cause = f"{server} has answered, but the reply was lost when this server was restored"
        elif is_from_backup:
            cause = f"{server} no longer has this request: it or this server was restored"
        else:
            cause = f"{server} accepted this request, and lost it when it was restored"
        fail(project, request, f"MESSAGE_NOT_FOUND: {cause} from a backup")
        project.drain()


def answered_in_outbox(project: Project, link: str) -> set[str]:
    """The ids, as the far end knows them, of requests whose replies have yet to cross a link."""
    return {
        pb.Parcel.FromString(parcel.content).message.in_reply_to
        for (destination, lane), parcels in project.outbox.lanes.items()
        if lane == pb.LANE_RESPONSE and destination.partition("@")[2] == link
        for parcel in parcels.values()
    }


# What arrives from a lost past, or in spite of one.


def retire_reused_id(project: Project, link: str, sent: pb.Message) -> None:
    """Ends an earlier request with this one's id, and keeps its reply from going out.

    A restored server of release 0.1.0 reuses ids, and would take that reply for the new request's.
    """
    if not sent.id.isprintable():
        return
    for sender, _, number in project.reader.sent([keys.forwarded(sent.id)]):
        earlier = project.messages[number]
        details = earlier.details
        is_awaited = earlier.expects_reply and details.return_to.endswith(f"@{link}")
        if not is_awaited or details.source_at == seconds_of(sent.enqueued_at):
            continue
        details.return_to = ""
        project.messages.touch(earlier)
        reason = f"the server {link} was restored from a backup, and has forgotten this request"
        reply = project.messages.find(details.reply)
        if earlier.is_open:
            drop(project, earlier, delivery.WITHDRAWN, pb.OUTCOME_CANCELLED, reason)
            project.drain()
        elif reply and reply.state == delivery.QUEUED:
            drop(project, reply, delivery.DISCARDED, pb.OUTCOME_CANCELLED, reason)
        # A request's task is named by its id, so the new request must find that task open.
        project.records.delete(ClosedTask, keys.closed_task(earlier.to, sender, sent.id))


def check_milestone(
    project: Project, parent: SessionActors, child: str, milestone: pb.ParcelMilestone
) -> None:
    """Refuses the milestone of a delegation that was made in the lost past."""
    restored_at = project.counters.restored_at
    if not restored_at:
        return
    if milestone.message_id:
        lookups.message(project, milestone.message_id)
        return
    # Release 0.1.0 names no request, but its ids end with the second at which they were made.
    second = milestone.id.rpartition(" ")[2].partition(".")[0]
    if " " in milestone.id and second.isdecimal() and float(second) + 1 < restored_at:
        asked = [sent.enqueued_at for sent in sent_requests(project, parent) if sent.to == child]
        if asked and min(asked) >= restored_at:
            raise denied(f"this milestone of {child} is for work that a restore has lost")

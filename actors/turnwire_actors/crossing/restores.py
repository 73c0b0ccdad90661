"""What a restore, at either end of a link, means for the mail that has crossed it.

The *lost past* is all that a server did between a backup and its restore. A restored server never
gives out an id of its lost past again, so most of what was meant for it is simply not found. This
module holds the rest: requests that will never be answered, and peers that do reuse ids.
"""

from collections.abc import Sequence

from turnwire_actors.commands import lookups
from turnwire_actors.context import Context
from turnwire_actors.crossing.departures import fail
from turnwire_actors.crossing.slices import Slice
from turnwire_actors.kernel.address import resolve
from turnwire_actors.kernel.refusal import denied
from turnwire_actors.kernel.steps import MORE, SIGNALS, Steps
from turnwire_actors.kernel.times import seconds_of
from turnwire_actors.mail import keys
from turnwire_actors.mail.message import OPEN
from turnwire_actors.peer_mailbox.state import ClosedTask
from turnwire_actors.peer_mailbox.withdrawing import forget_requester
from turnwire_actors.session.queries import sent_requests
from turnwire_actors.session_actors import SessionActors
from turnwire_api import v1 as pb

# Requests that a restore has left without a reply.


def end_lost_requests(context: Context, inspections: Sequence[pb.Inspection]) -> Steps[None]:
    """The far end was asked about each request after it had taken it, so it should know of it."""
    piece = Slice(context)
    for found in inspections:
        if piece.is_over():
            yield MORE
        request = context.messages.find(context.number_of(found.message_id))
        if found.reply_in_transit or found.message.reply_expected:
            continue
        if request is None or request.queue != OPEN or "@" not in request.to:
            continue  # Its reply has come meanwhile.
        server = f"the server {resolve(request.to, '').link}"
        is_from_backup = request.enqueued_at < context.counters.restored_at
        if found.HasField("message"):
            cause = f"{server} has answered, but the reply was lost when this server was restored"
        elif is_from_backup:
            cause = f"{server} no longer has this request: it or this server was restored"
        else:
            cause = f"{server} accepted this request, and lost it when it was restored"
        yield from fail(context, request, f"MESSAGE_NOT_FOUND: {cause} from a backup")


def replies_in_outbox(context: Context, link: str) -> Steps[set[str]]:
    """The ids, as the far end knows them, of requests whose replies have yet to cross a link."""
    ids, piece = set(), Slice(context)
    for destination, lane in list(context.outbox.lanes):
        if lane == pb.LANE_RESPONSE and destination.partition("@")[2] == link:
            for parcel in list(context.outbox.lanes.get((destination, lane), {}).values()):
                ids.add(pb.Parcel.FromString(parcel.content).message.in_reply_to)
                if piece.is_over():
                    yield MORE
    return ids


# What arrives from a lost past, or in spite of one.


def retire_reused_id(context: Context, link: str, sent: pb.Message) -> Steps[None]:
    """Ends an earlier request with this one's id, and keeps its reply from going out.

    A restored server of release 0.1.0 reuses ids, and would take that reply for the new request's.
    """
    if not sent.id.isprintable():
        return
    for sender, _, number in context.reader.sent([keys.forwarded(sent.id)]):
        earlier = context.messages[number]
        details = earlier.details
        is_awaited = earlier.expects_reply and details.return_to.endswith(f"@{link}")
        if not is_awaited or details.source_at == seconds_of(sent.enqueued_at):
            continue
        reason = f"the server {link} was restored from a backup, and has forgotten this request"
        forget_requester(context, earlier, reason)
        yield SIGNALS
        # A request's task is named by its id, so the new request must find that task open.
        context.records.delete(ClosedTask, keys.closed_task(earlier.to, sender, sent.id))


def check_milestone(
    context: Context, parent: SessionActors, child: str, milestone: pb.ParcelMilestone
) -> None:
    """Refuses the milestone of a delegation that was made in the lost past."""
    restored_at = context.counters.restored_at
    if not restored_at:
        return
    if milestone.message_id:
        lookups.message(context, milestone.message_id)
        return
    # Release 0.1.0 names no request, but its ids end with the second at which they were made.
    second = milestone.id.rpartition(" ")[2].partition(".")[0]
    if " " in milestone.id and second.isdecimal() and float(second) + 1 < restored_at:
        asked = [sent.enqueued_at for sent in sent_requests(context, parent) if sent.to == child]
        if asked and min(asked) >= restored_at:
            raise denied(f"this milestone of {child} is for work that a restore has lost")

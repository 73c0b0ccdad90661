"""The sending end of the outbox: packing parcels, and recording what became of them."""

from collections.abc import Sequence

from turnwire_actors.commands import arguments
from turnwire_actors.kernel import delivery
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.message import DONE, OPEN
from turnwire_actors.peer_mailbox.filing import drop
from turnwire_actors.peer_mailbox.outbox import Parcel
from turnwire_actors.project import Project
from turnwire_actors.views.messages import PAGE_BYTES, fill_message
from turnwire_actors.views.times import set_time
from turnwire_api import v1 as pb

PARCELS_PER_CALL = 256


def pack(
    project: Project, destination: str, lane: pb.Lane
) -> tuple[list[Parcel], pb.ForwardRequest]:
    """The first parcels of a lane. They stay in the outbox until `forwarded`."""
    request = pb.ForwardRequest(project=destination.partition("@")[0], source_project=project.name)
    parcels: list[Parcel] = []
    room = PAGE_BYTES
    for parcel in project.outbox.lanes.get((destination, lane), {}).values():
        if len(parcels) == PARCELS_PER_CALL or room < 0:
            break
        parcels.append(parcel)
        packed = request.parcels.add()
        message = project.ledger.find(parcel.message)
        if parcel.message and (message is None or message.state != delivery.QUEUED):
            continue  # It ended while it waited, and travels as an empty parcel.
        if message:
            fill_message(project, packed.message, message)
            set_time(packed.mandate, message.terms.mandate_at if message.mandate else 0.0)
        packed.MergeFromString(parcel.content)
        room -= packed.ByteSize()
    return parcels, request


def forwarded(project: Project, parcels: Sequence[Parcel], response: pb.ForwardResponse) -> None:
    for index, parcel in enumerate(parcels):
        message = project.ledger.find(parcel.message) if project.outbox.remove(parcel) else None
        if message is None or message.state != delivery.QUEUED:
            continue
        if index in response.refusals:
            refusal = response.refusals[index]
            reason = arguments.error_text(project.limits, f"{refusal.reason}: {refusal.message}")
            if not message.expects_reply and not message.terms.outcome:
                message.own_terms().outcome = pb.OUTCOME_FAILED
            drop(project, message, delivery.DISCARDED, pb.OUTCOME_FAILED, reason)
            project.drain()
        else:
            message.attempts, message.delivered_at = 1, project.now
            project.ledger.file(message, delivery.DELIVERED, OPEN if message.is_open else DONE)


def list_links(
    project: Project, caller: Caller, request: pb.ListLinksRequest
) -> pb.ListLinksResponse:
    """The backlog of each lane that leads over a link."""
    response = pb.ListLinksResponse()
    for (destination, _), parcels in project.outbox.lanes.items():
        if link := destination.partition("@")[2]:
            backlog = response.links.add(name=link, backlog=len(parcels))
            set_time(backlog.oldest_at, next(iter(parcels.values())).at)
    return response

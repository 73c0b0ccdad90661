"""The sending end of the outbox: packing parcels, and recording what became of them."""

from collections.abc import Iterable, Sequence
from itertools import chain

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.commands.drafts import check_covered
from turnwire_actors.context import Context
from turnwire_actors.crossing.slices import Slice
from turnwire_actors.kernel.address import resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.refusal import invalid
from turnwire_actors.kernel.steps import MORE, SIGNALS, Steps
from turnwire_actors.kernel.times import set_time
from turnwire_actors.mail import delivery, keys
from turnwire_actors.mail.message import OPEN, Message
from turnwire_actors.mail.outbox import Parcel
from turnwire_actors.mail.outcomes import cancel_request, stamp_reply
from turnwire_actors.peer_mailbox.filing import drop
from turnwire_actors.peer_mailbox.handovers import mark_forwarded
from turnwire_actors.session.erasing_mail import erase_departed
from turnwire_actors.session.queries import requester_of
from turnwire_actors.views.messages import PAGE_BYTES, fill_message
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

PARCELS_PER_CALL = 256
PARCELS_PER_PACK = 64


def pack(
    context: Context, destination: str, lane: pb.Lane, after: str = "", space: int = PAGE_BYTES
) -> tuple[list[Parcel], pb.ForwardRequest]:
    """A lane's first parcels past the key `after`. They stay in the outbox until `forwarded`."""
    request = pb.ForwardRequest(project=destination.partition("@")[0], source_project=context.name)
    set_time(request.sent_at, context.now)
    parcels: list[Parcel] = []
    # Nothing overtakes a response: a tree cancel that came late would stop work sent after it.
    responses = () if lane == pb.LANE_RESPONSE else _waiting(context, destination, pb.LANE_RESPONSE)
    barrier = next((response.key for response in responses), None)
    for parcel in _waiting(context, destination, lane):
        if parcel.key <= after:
            continue
        if len(parcels) == PARCELS_PER_PACK or space < 0 or (barrier and parcel.key > barrier):
            break
        parcels.append(parcel)
        packed = request.parcels.add()
        message = context.messages.find(parcel.message)
        if parcel.message and (message is None or message.state != delivery.QUEUED):
            continue  # It ended while it waited, and travels as an empty parcel.
        if message:
            fill_message(context, packed.message, message)
            packed.cause_turns = message.details.cause_turns
            if message.human_request > context.supervisor.boot:
                set_time(packed.mandate, message.details.human_request_at)
            if message.is_open and "@" not in destination:
                _add_requester(context, packed, message)
        packed.MergeFromString(parcel.content)
        if packed.HasField("milestone"):
            packed.milestone.id = f"{parcel.key} {parcel.at}"
        space -= packed.ByteSize()
    return parcels, request


def _add_requester(context: Context, packed: pb.Parcel, request: Message) -> None:
    if began := requester_of(context, request.number):
        out = packed.requester
        out.name, out.owner, out.message_id = began.name, began.owner, began.message_id


def _waiting(context: Context, destination: str, lane: pb.Lane) -> Iterable[Parcel]:
    parcels = context.outbox.lanes.get((destination, lane))
    return parcels.values() if parcels else ()


def forwarded(
    context: Context, parcels: Sequence[Parcel], response: pb.ForwardResponse
) -> Steps[None]:
    piece = Slice(context)
    for index, parcel in enumerate(parcels):
        if piece.is_over():
            yield MORE
        message = context.messages.find(parcel.message) if context.outbox.remove(parcel) else None
        if message is None or message.state != delivery.QUEUED:
            if message:
                erase_departed(context, message)
            continue
        if index in response.refusals:
            refusal = response.refusals[index]
            reason = arguments.error_text(context.limits, f"{refusal.reason}: {refusal.message}")
            yield from fail(context, message, reason)
        else:
            mark_forwarded(context, message)
            if message.is_open and context.is_local(message.sender):
                # It may have queued behind a turn that waits for its sender, and closed a cycle.
                context.changes.waits.append(context.id(message.number))
        erase_departed(context, message)


def fail(context: Context, refused: Message, reason: str) -> Steps[None]:
    failed, discarded, number = pb.OUTCOME_FAILED, delivery.DISCARDED, refused.number
    if refused.is_open:
        # With `source` set, the Session sends no cancel for a request that never arrived.
        reply = stamp_reply(
            context,
            refused,
            b"",
            failed,
            reason,
            origin=pb.ORIGIN_SYSTEM,
            source=context.id(number),
        )
        context.send(signals.Settle(request=number, reply=reply.number, state=discarded))
    else:
        context.send(signals.Undelivered(message=number, outcome=failed, error=reason))
        yield SIGNALS
        drop(context, refused, discarded, failed, reason)
    yield SIGNALS


def cancel_over_link(
    context: Context, caller: Caller, request: pb.CancelRequest, reason: str
) -> Steps[pb.CancelResponse]:
    """Ends only the caller's own requests. A link cannot prove a human, so it places no hold."""
    to = resolve(request.session, context.name)
    check_covered(context, caller, to)
    result, repeated = lookups.result_of(context, caller, keys.CANCEL, to.full, request.request_id)
    if not repeated:
        unsent = _waiting(context, to.place, pb.LANE_WORK)
        asked = chain(
            context.messages.queues.scan(to.full, [OPEN]),
            filter(None, (context.messages.find(parcel.message) for parcel in list(unsent))),
        )
        own = []
        for message in asked:
            if message.is_open and (message.sender, message.to) == (caller.name, to.full):
                own.append(message.number)
            yield from context.pace()
        if request.tree or request.turn_id or not own:
            raise invalid(
                "session",
                f"is on the server {to.link}, so only your own open requests to it can be "
                f"cancelled here, and no turn or tree: cancel {to.project}/{to.name} on that "
                "server, or its parent here with its tree",
            )
        for number in own:
            cancel_request(context, number, reason)
            yield SIGNALS
            yield from context.pace(8)
        result.numbers = tuple(own)
        lookups.keep_result(context, result)
    return pb.CancelResponse(message_ids=map(context.id, result.numbers))

"""The receiving end of the outbox: applies parcels from another project, each once."""

from itertools import takewhile

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.commands.cancelling import cancel_for_far_parent
from turnwire_actors.commands.first_message import post_creating
from turnwire_actors.commands.sessions import find_or_create
from turnwire_actors.context import Context
from turnwire_actors.crossing import restores
from turnwire_actors.crossing.copies import forwarded_copy
from turnwire_actors.crossing.departures import PARCELS_PER_CALL
from turnwire_actors.crossing.slices import Slice
from turnwire_actors.kernel.address import TURN, is_session, parse_id, resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.records import CommandResult
from turnwire_actors.kernel.refusal import Refusal, denied, invalid
from turnwire_actors.kernel.steps import MORE, SIGNALS, Steps
from turnwire_actors.kernel.times import seconds_of
from turnwire_actors.mail import delivery, keys
from turnwire_actors.mail.message import Details, Requester
from turnwire_actors.mail.outcomes import reply_with, stamp_reply
from turnwire_actors.peer_mailbox.filing import drop
from turnwire_actors.peer_mailbox.posting import Draft, copied, post
from turnwire_actors.peer_mailbox.queries import can_withdraw, is_closed
from turnwire_actors.session.cancelling import cancel_one_request, cancel_tree
from turnwire_actors.session.creation import demanded
from turnwire_actors.session.queries import check_founding
from turnwire_actors.session.state import DeletedName
from turnwire_actors.supervisor.queries import check_cause
from turnwire_actors.supervisor.reports import report_milestone
from turnwire_api import v1 as pb

_CLOCK_SKEW_SECONDS = 1.0


def forward(
    context: Context, caller: Caller, request: pb.ForwardRequest
) -> Steps[pb.ForwardResponse]:
    if len(request.parcels) > PARCELS_PER_CALL:
        raise invalid("parcels", f"has more than {PARCELS_PER_CALL}")
    source = arguments.name(context.limits, request.source_project, "source_project")
    is_timed = caller.link and request.HasField("sent_at")
    skew = context.now - seconds_of(request.sent_at) if is_timed else 0.0
    arrival = Arrival(context, source, caller.link, skew, bool(is_timed) or not caller.link)
    response, piece = pb.ForwardResponse(), Slice(context)
    for index, parcel in enumerate(request.parcels):
        if piece.is_over():
            yield MORE
        if caller.link and parcel.message.kind == pb.KIND_REPLY_REQUIRED:
            yield from restores.retire_reused_id(context, caller.link, parcel.message)
        while _is_being_archived(context, parcel):
            yield MORE
        count = context.changes.count
        try:
            yield from arrival.apply(parcel)
        except Refusal as refusal:
            assert context.changes.count == count, "a refusal came after a change"
            response.refusals[index].CopyFrom(refusal.encode())
        yield SIGNALS
        yield from context.pace(4)
    return response


def _is_being_archived(context: Context, parcel: pb.Parcel) -> bool:
    """Whether the child that it would create must wait for an earlier one of that name to go."""
    name = parcel.message.to.partition("@")[0]
    return (
        parcel.HasField("child")
        and name in context.intents.fences
        and context.actors(name).session.archived
    )


class Arrival:
    """Parcels from one project, which may speak only for that project's own senders."""

    def __init__(
        self, context: Context, source: str, link: str, skew: float, is_timed: bool
    ) -> None:
        self._skew, self._is_timed = skew, is_timed
        """How far our clock is ahead of the sender's, and whether that is known."""
        self._context, self._source, self._link = context, source, link
        self._suffix = f"@{link}" if link else ""

    def apply(self, parcel: pb.Parcel) -> Steps[None]:
        match parcel.WhichOneof("content"):
            case "message" if parcel.message.in_reply_to:
                self._reply(parcel.message)
            case "message":
                yield from self._mail(parcel)
            case "cancel":
                yield from self._cancel(parcel.cancel)
            case "milestone":
                self._milestone(parcel.milestone)

    def _sender(self, name: str) -> str:
        if name and not is_session(name):
            arguments.name(self._context.limits, name[1:], "sender")
        elif resolve(name, "-", "sender").place != self._source:
            raise denied(f"{self._source} cannot speak for {name}")
        return name + self._suffix

    def _here(self, name: str) -> str:
        """An address of this project, as the other end spells it."""
        return name.partition("@")[0]

    def _id(self, id: str) -> str:
        if not id.isprintable() or len(id) > 2 * self._context.limits.name_chars:
            raise invalid("id", "is not an id")
        return id

    def _tombstone(self, sender: str, id: str) -> str:
        return keys.tombstone(sender, self._id(id))

    def _mail(self, parcel: pb.Parcel) -> Steps[None]:
        context, sent = self._context, parcel.message
        sender, sent_at = self._sender(sent.sender), seconds_of(sent.enqueued_at)
        earlier = forwarded_copy(context, self._link, sent.sender, self._id(sent.id))
        if earlier and earlier.details.source_at == sent_at:
            return  # The time tells a repeat from a restored server that has reused an id.
        stopped = context.records.get(CommandResult, self._tombstone(sender, sent.id))
        if stopped and not (stopped.numbers and sent_at * 1000 > stopped.numbers[0]):
            raise Refusal(pb.REASON_ALREADY_SETTLED, stopped.text)
        if not pb.KIND_INFORMATIONAL <= sent.kind <= pb.KIND_REPLY_REQUIRED:
            raise invalid("kind", "cannot be forwarded")
        to = resolve(self._here(sent.to), "-", "to")
        if to.place != context.name:
            raise invalid("to", f"is not in {context.name}")
        self._check_not_deleted(to.full, sent_at, creates=parcel.HasField("child"))
        # A link's token vouches for no human, so nothing from a link lifts or passes a hold.
        origin = pb.ORIGIN_PEER if is_session(sender) else pb.ORIGIN_SERVICE
        limits = context.limits
        body = arguments.body_of(limits, sent.body)
        draft = Draft(sent.kind, sender, origin, body, keys.forwarded(sent.id), self._id(sent.task))
        draft.supersede = arguments.label(limits, sent.supersede, "supersede")
        draft.details = self._details(parcel, sent_at)
        is_first = parcel.HasField("child") and not (parcel.child.ancestors or self._link)
        if parcel.HasField("child") and sent.kind == pb.KIND_REPLY_REQUIRED and not is_first:
            self._create(parcel.child, sender, to.full, draft)
        if not self._link and sent.kind == pb.KIND_REPLY_REQUIRED:
            self._place_among_holds(draft.details, seconds_of(parcel.mandate))
        if is_first:
            post_creating(context, draft, to, parcel.child.session.agent)
        else:
            yield from copied(context, post(context, draft, to))

    def _check_not_deleted(self, name: str, sent_at: float, *, creates: bool) -> None:
        """What was on its way to a deleted session must not revive it, or reach its successor."""
        context = self._context
        if actors := context.find(name):
            deleted_at, is_late = actors.session.deleted_at, actors.session.deleting
        elif creates and (deleted := context.records.get(DeletedName, keys.hashed(name))):
            deleted_at, is_late = deleted.at, False
        else:
            return
        if is_late or (self._is_timed and sent_at + self._skew < deleted_at <= context.now):
            raise Refusal(pb.REASON_SESSION_NOT_FOUND, f"{name} was deleted after this was sent")

    def _place_among_holds(self, details: Details, at: float) -> None:
        """Numbers a human request from another project. Its time says which holds came first."""
        supervisor = self._context.supervisor
        if at > supervisor.boot_at:
            newest_first = reversed(self._context.holds.in_force.values())
            later = (hold.mark for hold in takewhile(lambda hold: hold.at >= at, newest_first))
            own_number = self._context.counters.number + 1
            details.human_request, details.human_request_at = min(later, default=own_number), at

    def _details(self, parcel: pb.Parcel, sent_at: float) -> Details:
        sent, now = parcel.message, self._context.now
        details = Details(source=sent.id, source_at=sent_at, cause=self._id(sent.cause))
        details.trace_parent = self._id(sent.trace_parent)
        details.trace_state = arguments.trace_state(sent.trace_state)
        for time in ("deliver_at", "expires_at", "deadline"):
            if sent.HasField(time):
                # A `deliver_at` names a moment. The others end a length, on the sender's clock.
                skew = 0.0 if time == "deliver_at" else self._skew
                setattr(
                    details, time, arguments.moment(getattr(sent, time), now - skew, time) + skew
                )
        if sent.kind == pb.KIND_REPLY_REQUIRED:
            details.return_to = self._source + self._suffix
            details.cause_turns = 0 if self._link else parcel.cause_turns
            details.mode = pb.MODE_STEER if sent.mode == pb.MODE_STEER else pb.MODE_QUEUE
            if parcel.HasField("requester") and not self._link:  # A link vouches for no token.
                began = parcel.requester
                details.requester = Requester(began.name, began.owner, began.message_id)
        return details

    def _create(self, child: pb.ParcelChild, parent: str, name: str, draft: Draft) -> None:
        context = self._context
        context.limits.check("tree_depth", len(child.ancestors), f"the depth of {name}")
        check_founding(context)
        check_cause(context, draft.details, None)
        named = (resolve(ancestor, "-", "ancestors") for ancestor in child.ancestors[:-1])
        ancestors = [a.full if a.link or not self._link else a.full + self._suffix for a in named]
        here = pb.ParcelChild(session=child.session, ancestors=[*ancestors, parent])
        here.session.name = name
        if is_closed(context, parent, name, draft.task):
            raise Refusal(pb.REASON_TASK_CLOSED, "its task is closed")
        find_or_create(context, here, demanded(child.session))

    def _reply(self, sent: pb.Message) -> None:
        context = self._context
        asked = lookups.message(context, sent.in_reply_to)
        if asked.kind != pb.KIND_REPLY_REQUIRED or asked.to != self._sender(sent.sender):
            raise denied(f"{sent.in_reply_to} is not a request to {sent.sender}")
        if not pb.OUTCOME_OK <= sent.outcome <= pb.OUTCOME_TIMED_OUT:
            raise invalid("outcome", "is not that of a request")
        is_echo = not asked.is_open and sent.origin == pb.ORIGIN_SYSTEM
        earlier = forwarded_copy(context, self._link, sent.sender, self._id(sent.id))
        # A restored server of release 0.1.0 gives an old reply's id to one for another request.
        if is_echo or (earlier and earlier.details.in_reply_to == asked.number):
            return
        outcome, error = sent.outcome, sent.error
        try:
            body = arguments.body_of(context.limits, sent.body, optional=True)
        except Refusal as refusal:  # No other reply will come, and the request must still end.
            body, outcome = b"", pb.OUTCOME_FAILED
            error = f"its reply was refused: {refusal.message}"
        reply = stamp_reply(
            context,
            asked,
            body,
            outcome,
            arguments.error_text(context.limits, error),
            origin=pb.ORIGIN_SYSTEM if sent.origin == pb.ORIGIN_SYSTEM else pb.ORIGIN_PEER,
            request_id=keys.forwarded(sent.id),
            source=sent.id,
        )
        reply_with(context, asked, reply)

    def _cancel(self, cancel: pb.ParcelCancel) -> Steps[None]:
        context, sender = self._context, self._sender(cancel.sender)
        reason = arguments.error_text(context.limits, cancel.reason) or f"cancelled by {sender}"
        if parse_id(cancel.message_id)[1] == TURN:
            yield from cancel_for_far_parent(context, sender, cancel.message_id, reason)
            return
        if cancel.child:
            child = context.find(self._here(cancel.child))
            if child and child.session.parent == sender:
                cancel_tree(context, child.name, reason)
            return
        copy = forwarded_copy(context, self._link, cancel.sender, self._id(cancel.message_id))
        if copy is None:  # It has overtaken its message.
            check_founding(context)
            # It stops no message sent after this time, which could only be a reuse of the id.
            latest = seconds_of(cancel.enqueued_at) or context.now + _CLOCK_SKEW_SECONDS
            key = self._tombstone(sender, cancel.message_id)
            tombstone = CommandResult(key, (int(min(max(latest, 0), 2**40) * 1000) + 1,), reason)
            context.records.put(tombstone, context.now)
        elif cancel.tree and copy.is_open:
            cancel_one_request(context, copy, reason, tree=True)
        elif can_withdraw(copy) or (copy.is_open and not cancel.if_waiting):
            drop(context, copy, delivery.WITHDRAWN, pb.OUTCOME_CANCELLED, reason)

    def _milestone(self, milestone: pb.ParcelMilestone) -> None:
        context, child = self._context, self._sender(milestone.child)
        parent = lookups.session(context, self._here(milestone.parent), "parent")
        if child not in parent.session.far_children:
            raise denied(f"{child} is not a child of {parent.name}")
        restores.check_milestone(context, parent, child, milestone)
        text = arguments.text(context.limits, milestone.text, "text")
        result = CommandResult(keys.milestone(child, self._id(milestone.id)))
        if not (milestone.id and context.records.get(CommandResult, result.key)):
            context.records.put(result, context.now)
            report_milestone(context, parent, child, text)

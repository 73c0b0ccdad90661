"""Hands the mail of plain mailboxes to receivers, and takes it back."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from operator import attrgetter

from turnwire_actors.context import Context
from turnwire_actors.kernel.changes import OpenCall
from turnwire_actors.kernel.limits import MIB
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.kernel.steps import MORE, Steps
from turnwire_actors.mail import delivery
from turnwire_actors.mail import message as places
from turnwire_actors.mail.fairness import human_goes_next, streak_after
from turnwire_actors.mail.message import Message
from turnwire_actors.peer_mailbox.filing import drop, enqueue
from turnwire_actors.peer_mailbox.queries import can_take_deliveries, held_by
from turnwire_actors.peer_mailbox.state import OFFERS_PER_EFFORT, Credit, Receiver
from turnwire_actors.views.messages import fill_message, pages
from turnwire_actors.views.runs import fill_runs
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

WINDOW_BYTES = 4 * MIB
DELIVERY_EFFORT = 768
"""How many small messages one batch hands to receivers."""
_BESIDE_RESPONSES = DELIVERY_EFFORT // 3
_READS_PER_DELIVERY = 3
"""A mailbox whose head has run out reads a page, however few of its messages are then given."""
_FEWEST_AT_A_TIME, _MOST_AT_A_TIME = 16, 64
"""Within these, a mailbox hands its only receiver its share of the window, before the next does."""
_SERVED_IN = {
    pb.LANE_RESPONSE: (places.RESULTS,),
    pb.LANE_WORK: places.REQUEST_QUEUES,
    pb.LANE_AMBIENT: (places.AMBIENT,),
}
_REMEMBERED = 10_000
"""The most numbers kept in `Receiver.gave_up`. It is the size of the largest window."""
_load = attrgetter("load")


def subscribe(
    context: Context, id: str, sessions: list[str], window: int, call: OpenCall, compact: bool
) -> None:
    receivers = context.receivers
    receiver = receivers.by_id.setdefault(id, Receiver(id))
    if receiver.call is not None:
        context.changes.answers.append((receiver.call, None))
        hang_up(context, receiver)  # It has reconnected before its old stream was seen to break.
    receiver.call, receiver.sessions, receiver.window = call, tuple(sessions), window
    receiver.compact, receiver.silent_until = compact, 0.0
    receivers.by_call[call] = receiver
    receivers.woken[receiver] = None
    for session in sessions:
        receivers.by_session.setdefault(session, []).append(receiver)
        receivers.sole.pop(session, None)
        context.ready[""].pop(session, None)
    context.start(("subscribe", id), _review_each(context, receiver.sessions))


def unsubscribe(context: Context, receiver: Receiver) -> None:
    receivers = context.receivers
    for session in receiver.sessions:
        receivers.by_session[session].remove(receiver)
        receivers.sole.pop(session, None)
        if not receivers.by_session[session]:
            del receivers.by_session[session]
    context.start(object(), _review_each(context, receiver.sessions))
    for credit in receiver.lanes.values():
        credit.ready.clear()
    receiver.blocked.clear()
    del receivers.by_call[receiver.call]
    receiver.call, receiver.sessions = None, ()
    receivers.woken.pop(receiver, None)
    _watch(context, receiver, context.now)


def hang_up(context: Context, receiver: Receiver) -> None:
    unsubscribe(context, receiver)
    held = held_by(context, receiver)
    give_back_all(context, receiver, list(held), "its receiver went away")


def offer_again(context: Context, session: str) -> None:
    receivers = context.receivers.by_session.get(session, ())
    for lane, queues in _SERVED_IN.items() if receivers else ():
        if context.messages.queues.depth(session, *queues):
            context.effort += len(receivers) // OFFERS_PER_EFFORT
            for receiver in receivers:
                receiver.lanes[lane].ready[session] = None
                context.receivers.woken[receiver] = None


def _review_each(context: Context, sessions: Iterable[str]) -> Steps[None]:
    for session in sessions:
        if context.find(session):
            context.changed[session] = None
        yield from context.pace(4)


def give_back_all(
    context: Context, receiver: Receiver, mail: list[Message], reason: str, *, spent: bool = True
) -> None:
    """A restart gives back whatever is held, so what does not fit in a slice need not be stored."""
    receivers, mail = context.receivers, sorted(mail, key=attrgetter("number"))

    def in_slices() -> Steps[None]:
        paused: set[str] = set()
        for index, message in enumerate(mail, start=1):
            if receivers.holder.get(message) is receiver:
                give_back(context, message, reason, spent=spent)
            if context.is_spent(3) and index < len(mail):
                if not paused:
                    receivers.returning.update(paused := {one.to for one in mail})
                    left = receiver.held.keys() & mail
                    receiver.held.update(
                        dict.fromkeys(left, context.now + context.limits.lease_seconds)
                    )
                yield MORE
        if paused:
            receivers.returning -= Counter(paused)
            yield from _review_each(context, sorted(paused))

    context.start(object(), in_slices())


def give_back(context: Context, message: Message, reason: str, *, spent: bool = True) -> None:
    if spent and (holder := context.receivers.holder.get(message)):
        holder.gave_up[message.number] = None
        if len(holder.gave_up) > _REMEMBERED:
            del holder.gave_up[next(iter(holder.gave_up))]
    context.receivers.forget(message)
    if not spent:
        message.attempts -= 1
    elif message.attempts >= context.limits.attempts:
        reason = f"{reason}, and it has had {message.attempts} attempts"
        drop(context, message, delivery.DEAD, pb.OUTCOME_FAILED, reason)
        return
    enqueue(context, context.actors(message.to), message)


def deliver(context: Context) -> None:
    """Fills every window that has room. The least loaded receiver goes first."""
    woken, changes = context.receivers.woken, context.changes
    most = _BESIDE_RESPONSES if context.receivers.make_way else DELIVERY_EFFORT
    given: dict[Receiver, list[Message]] = defaultdict(list)
    for lane in (pb.LANE_RESPONSE, pb.LANE_WORK, pb.LANE_AMBIENT):
        line = deque(sorted(woken, key=_load))
        while line and changes.handed_over < most:
            receiver = line.popleft()
            credit = receiver.lanes[lane]
            if credit.ready and _has_room(receiver, lane):
                before = context.effort
                _serve(context, receiver, lane, credit, given)
                changes.handed_over += (context.effort - before) // _READS_PER_DELIVERY
                line.append(receiver)
    if changes.handed_over < most:  # Or the next batch goes on.
        woken.clear()
    for receiver, messages in given.items():
        for page in pages(messages):
            show(context, receiver, page)


def show(context: Context, receiver: Receiver, page: list[Message]) -> None:
    response = pb.ReceiveResponse()
    if receiver.compact:
        fill_runs(context, response.runs, page, bodies=True)
    else:
        for message in page:
            fill_message(context, response.messages.add(), message)
    send(context, receiver, response)


def send(context: Context, receiver: Receiver, response: pb.ReceiveResponse) -> None:
    """Sends a receiver mail that has just been leased to it."""
    context.changes.answers.append((receiver.call, response))
    if (signals.DeliveriesDue, receiver.id) not in context.timers:
        _watch(context, receiver, context.now + context.limits.lease_seconds)


def _has_room(receiver: Receiver, lane: pb.Lane) -> bool:
    credit = receiver.lanes[lane]
    is_full = credit.messages >= receiver.window or credit.bytes >= WINDOW_BYTES
    return not (is_full or receiver.silent_until)


def _serve(
    context: Context,
    receiver: Receiver,
    lane: pb.Lane,
    credit: Credit,
    given: dict[Receiver, list[Message]],
) -> None:
    session, _ = credit.ready.popitem(last=False)
    context.changes.handed_over += 1
    if context.actors(session).session.agent:
        return  # The mailbox was archived, and an agent has taken its name.
    if not can_take_deliveries(context, {session}):
        return  # Its next review offers it again.
    until = context.now + context.limits.lease_seconds
    last_attempt = context.limits.attempts - 1
    share = min(max(receiver.window // len(receiver.sessions), _FEWEST_AT_A_TIME), _MOST_AT_A_TIME)
    most = share if len(context.receivers.by_session[session]) == 1 else 1
    most = min(most, receiver.window - credit.messages)
    has_room = credit.bytes + most * places.RESIDENT_BODY_BYTES < WINDOW_BYTES
    if lane == pb.LANE_AMBIENT and most > 1 and has_room and not receiver.last_attempts:
        # The loop below, but cheaper.
        while most and (plain := context.messages.deliver_plain(session, most)):
            context.receivers.lease_bundle(receiver, plain, until)
            context.changes.handed_over += len(plain)
            most -= len(plain)
            given[receiver] += plain
    for _ in range(most):
        message = _next(context, session, lane)
        if message is None:
            return
        is_last = 0 < last_attempt <= message.attempts
        taker = receiver
        if message.number in receiver.gave_up:
            taker = _another(context, message, is_last) or receiver
        if (is_last or taker.last_attempts) and _is_blocked(context, taker, message, is_last):
            receiver.blocked[lane, session] = None
            return
        if is_last:
            taker.last_attempts.add(message)
        if message.kind == pb.KIND_REPLY_REQUIRED:
            _count_streak(context, message)
        context.messages.hand_over(message, delivery.DELIVERED)
        context.receivers.lease(taker, taker.lanes[lane], message, until)
        given[taker].append(message)
        context.changes.handed_over += 1 + (message.size >> 14)
        if credit.bytes >= WINDOW_BYTES:
            break
    credit.ready[session] = None


def _is_blocked(context: Context, receiver: Receiver, message: Message, is_last: bool) -> bool:
    """A last attempt is delivered alone. If it kills its receiver, no other mail dies too."""
    rivals = held_by(context, receiver) if is_last else receiver.last_attempts
    return any(rival.to == message.to and rival.lane == message.lane for rival in rivals)


def _another(context: Context, message: Message, is_last: bool) -> Receiver | None:
    """The least loaded receiver that can take the message now, and has not given it up."""
    others = (
        one
        for one in context.receivers.by_session[message.to]
        if message.number not in one.gave_up
        and _has_room(one, message.lane)
        and not _is_blocked(context, one, message, is_last)
    )
    return min(others, key=_load, default=None)


def _next(context: Context, session: str, lane: pb.Lane) -> Message | None:
    first = context.messages.queues.first
    if lane == pb.LANE_AMBIENT:
        return first(session, places.AMBIENT)
    if lane == pb.LANE_RESPONSE:
        return first(session, places.RESULTS)
    human, other = first(session, places.HUMAN), first(session, places.WORK)
    streak = context.actors(session).mailbox.human_streak
    return (
        human
        if human and human_goes_next(context.limits, streak, others_wait=bool(other))
        else other
    )


def _count_streak(context: Context, request: Message) -> None:
    mailbox = context.actors(request.to).mailbox
    mailbox.human_streak = streak_after(mailbox.human_streak, request)


def _watch(context: Context, receiver: Receiver, due: float) -> None:
    context.timers.set((signals.DeliveriesDue, receiver.id), due)


def on_deliveries_due(context: Context, signal: signals.DeliveriesDue) -> None:
    receiver = context.receivers.by_id[signal.receiver]
    grace = context.leases.forgiven_at + context.limits.lease_seconds
    if grace > context.now and receiver.load:
        _watch(context, receiver, grace)
        return
    held = held_by(context, receiver)
    if lapsed := [message for message, until in held.items() if until <= context.now]:
        give_back_all(context, receiver, lapsed, "its lease ran out")
        if receiver.call is not None and not receiver.silent_until:
            receiver.silent_until = context.now + context.limits.silence_seconds
    silence = [receiver.silent_until] if receiver.silent_until and receiver.call else []
    if silence and receiver.silent_until <= context.now:
        text = "this receiver let a lease run out and has been silent since: receive again"
        context.changes.answers.append((receiver.call, Refusal(pb.REASON_UNAVAILABLE, text)))
        unsubscribe(context, receiver)
    elif receiver.held or silence:
        _watch(context, receiver, min([*receiver.held.values(), *silence]))
    elif receiver.call is None:
        del context.receivers.by_id[receiver.id]


def restart_delivery_leases(context: Context) -> None:
    """After the clock has stepped back."""
    until = context.now + context.limits.lease_seconds
    for receiver in context.receivers.by_id.values():
        receiver.held = dict.fromkeys(receiver.held, until)
        for lease in receiver.packed.values():
            lease.until = until
        _watch(context, receiver, until)


def move_silences(context: Context, step: float) -> None:
    """After the clock has stepped back."""
    for receiver in context.receivers.by_id.values():
        receiver.silent_until = receiver.silent_until and receiver.silent_until - step

"""Hands the mail of plain mailboxes to receivers, and takes it back."""

from __future__ import annotations

from collections import defaultdict, deque
from typing import TYPE_CHECKING

from turnwire_actors.kernel.changes import OpenCall
from turnwire_actors.kernel.limits import MIB
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.mail import delivery
from turnwire_actors.mail import message as places
from turnwire_actors.mail.message import Message
from turnwire_actors.peer_mailbox.filing import drop, enqueue
from turnwire_actors.peer_mailbox.state import Credit, Receiver
from turnwire_actors.views.messages import fill_message, pages
from turnwire_actors.views.runs import fill_run, fill_runs
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project


WINDOW_BYTES = 4 * MIB
_AT_A_TIME = 16
"""How many messages a mailbox hands to its only receiver before the next mailbox is served."""
_REMEMBERED = 10_000
"""How many messages a receiver is known to have given up: a lane's largest window."""


def subscribe(
    project: Project, id: str, sessions: list[str], window: int, call: OpenCall, compact: bool
) -> None:
    receivers = project.receivers
    receiver = receivers.by_id.setdefault(id, Receiver(id))
    if receiver.call is not None:
        project.changes.answers.append((receiver.call, None))
        hang_up(project, receiver)  # It has reconnected before its old stream was seen to break.
    receiver.call, receiver.sessions, receiver.window = call, tuple(sessions), window
    receiver.compact, receiver.silent_until = compact, 0.0
    receivers.by_call[call] = receiver
    receivers.woken[receiver] = None
    for session in sessions:
        receivers.by_session.setdefault(session, []).append(receiver)
        project.ready[""].pop(session, None)
        project.changed[session] = None
        for credit in receiver.lanes.values():
            credit.ready[session] = None


def unsubscribe(project: Project, receiver: Receiver) -> None:
    receivers = project.receivers
    for session in receiver.sessions:
        receivers.by_session[session].remove(receiver)
        if not receivers.by_session[session]:
            del receivers.by_session[session]
            project.changed[session] = None
    for credit in receiver.lanes.values():
        credit.ready.clear()
    receiver.blocked.clear()
    del receivers.by_call[receiver.call]
    receiver.call, receiver.sessions = None, ()
    receivers.woken.pop(receiver, None)
    _watch(project, receiver, project.now)


def hang_up(project: Project, receiver: Receiver) -> None:
    unsubscribe(project, receiver)
    for message in list(receiver.held):
        give_back(project, message, "its receiver went away")


def give_back(project: Project, message: Message, reason: str, *, spent: bool = True) -> None:
    if spent and (holder := project.receivers.holder.get(message)):
        holder.gave_up[message.number] = None
        if len(holder.gave_up) > _REMEMBERED:
            del holder.gave_up[next(iter(holder.gave_up))]
    project.receivers.forget(message)
    if not spent:
        message.attempts -= 1
    elif message.attempts >= project.limits.attempts:
        reason = f"{reason}, and it has had {message.attempts} attempts"
        drop(project, message, delivery.DEAD, pb.OUTCOME_FAILED, reason)
        return
    enqueue(project, project.actors(message.to), message)


def deliver(project: Project) -> None:
    """Fills every window that has room. The least loaded receiver goes first."""
    woken = project.receivers.woken
    given: dict[Receiver, list[Message]] = defaultdict(list)
    for lane in (pb.LANE_RESPONSE, pb.LANE_WORK, pb.LANE_AMBIENT):
        line = deque(sorted(woken, key=lambda receiver: len(receiver.held)))
        while line:
            receiver = line.popleft()
            credit = receiver.lanes[lane]
            if credit.ready and _has_room(receiver, lane):
                _serve(project, receiver, lane, credit, given)
                line.append(receiver)
    woken.clear()
    for receiver, messages in given.items():
        for page in pages(messages):
            show(project, receiver, page)


def show(project: Project, receiver: Receiver, page: list[Message], *, alike: bool = False) -> None:
    """Sends a receiver mail that has just been leased to it."""
    response = pb.ReceiveResponse()
    if not receiver.compact:
        for message in page:
            fill_message(project, response.messages.add(), message)
    elif alike:
        fill_run(project, response.runs.add(), page, bodies=True)
    else:
        fill_runs(project, response.runs, page, bodies=True)
    project.changes.answers.append((receiver.call, response))
    if (signals.DeliveriesDue, receiver.id) not in project.timers:
        _watch(project, receiver, project.now + project.limits.lease_seconds)


def _has_room(receiver: Receiver, lane: pb.Lane) -> bool:
    credit = receiver.lanes[lane]
    is_full = credit.messages >= receiver.window or credit.bytes >= WINDOW_BYTES
    return not (is_full or receiver.silent_until)


def _serve(
    project: Project,
    receiver: Receiver,
    lane: pb.Lane,
    credit: Credit,
    given: dict[Receiver, list[Message]],
) -> None:
    session, _ = credit.ready.popitem(last=False)
    if project.actors(session).session.agent:
        return  # The mailbox was archived, and an agent has taken its name.
    until = project.now + project.limits.lease_seconds
    last_attempt = project.limits.attempts - 1
    most = _AT_A_TIME if len(project.receivers.by_session[session]) == 1 else 1
    for _ in range(min(most, receiver.window - credit.messages)):
        message = _next(project, session, lane)
        if message is None:
            return
        is_last = 0 < last_attempt <= message.attempts
        taker = receiver
        if message.number in receiver.gave_up:
            taker = _another(project, message, is_last) or receiver
        if (is_last or taker.last_attempts) and _is_blocked(taker, message, is_last):
            receiver.blocked[lane, session] = None
            return
        if is_last:
            taker.last_attempts.add(message)
        if message.kind == pb.KIND_REPLY_REQUIRED:
            _count_streak(project, message)
        project.messages.hand_over(message, delivery.DELIVERED)
        project.receivers.lease(taker, taker.lanes[lane], message, until)
        given[taker].append(message)
        if credit.bytes >= WINDOW_BYTES:
            break
    credit.ready[session] = None


def _is_blocked(receiver: Receiver, message: Message, is_last: bool) -> bool:
    """A last attempt travels alone, so that poison cannot take its neighbours with it."""
    rivals = receiver.held if is_last else receiver.last_attempts
    return any(rival.to == message.to and rival.lane == message.lane for rival in rivals)


def _another(project: Project, message: Message, is_last: bool) -> Receiver | None:
    """The least loaded receiver that can take the message now, and has not given it up."""
    others = (
        one
        for one in project.receivers.by_session[message.to]
        if message.number not in one.gave_up
        and _has_room(one, message.lane)
        and not _is_blocked(one, message, is_last)
    )
    return min(others, key=lambda one: len(one.held), default=None)


def _next(project: Project, session: str, lane: pb.Lane) -> Message | None:
    first = project.messages.queues.first
    if lane == pb.LANE_AMBIENT:
        return first(session, places.AMBIENT)
    if lane == pb.LANE_RESPONSE:
        return first(session, places.RESULTS)
    human, other = first(session, places.HUMAN), first(session, places.WORK)
    if (
        human
        and other
        and project.actors(session).mailbox.human_streak >= project.limits.human_streak
    ):
        return other
    return human or other


def _count_streak(project: Project, request: Message) -> None:
    mailbox = project.actors(request.to).mailbox
    mailbox.human_streak = mailbox.human_streak + 1 if request.queue == places.HUMAN else 0


def _watch(project: Project, receiver: Receiver, due: float) -> None:
    project.timers.set((signals.DeliveriesDue, receiver.id), due)


@handles(signals.DeliveriesDue)
def on_deliveries_due(project: Project, signal: signals.DeliveriesDue) -> None:
    receiver = project.receivers.by_id[signal.receiver]
    for message, until in list(receiver.held.items()):
        if until <= project.now:
            give_back(project, message, "its lease ran out")
            if receiver.call is not None and not receiver.silent_until:
                receiver.silent_until = project.now + project.limits.silence_seconds
    silence = [receiver.silent_until] if receiver.silent_until and receiver.call else []
    if silence and receiver.silent_until <= project.now:
        text = "this receiver let a lease run out and has been silent since: receive again"
        project.changes.answers.append((receiver.call, Refusal(pb.REASON_UNAVAILABLE, text)))
        unsubscribe(project, receiver)
    elif receiver.held or silence:
        _watch(project, receiver, min([*receiver.held.values(), *silence]))
    elif receiver.call is None:
        del project.receivers.by_id[receiver.id]

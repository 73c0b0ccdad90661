"""Calls that stay open until something ends."""

from collections.abc import Sequence

from turnwire_actors.commands import lookups
from turnwire_actors.kernel.batch import Ticket
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.message import Message
from turnwire_actors.kernel.refusal import Refusal, invalid
from turnwire_actors.kernel.words import word
from turnwire_actors.peer_mailbox.leases import hang_up
from turnwire_actors.project import Project
from turnwire_actors.session import errands
from turnwire_actors.supervisor import waits
from turnwire_actors.supervisor.wait_graph import check_wait
from turnwire_api import v1 as pb

MAX_AWAITED = 1000


def wait(project: Project, caller: Caller, request: pb.WaitRequest, ticket: Ticket) -> None:
    requests, count = _awaited(project, request.message_ids, request.count)
    turn = None
    if caller.is_turn:
        only_questions = all(message.kind == pb.KIND_CONFIRMATION for message in requests)
        turn = lookups.acting(project, caller, starting=only_questions)[1]
        check_wait(project, turn, [project.id(message.number) for message in requests], count)
    waits.check_room(project)
    numbers = tuple(message.number for message in requests)
    waits.begin(project, waits.Wait(ticket, numbers, count, project.now, False), requests, turn)


def wake_when(project: Project, caller: Caller, request: pb.WakeWhenRequest) -> pb.WakeWhenResponse:
    seat, turn = lookups.acting(project, caller)
    requests, count = _awaited(project, request.message_ids, request.count)
    errands.wake_when(project, seat, turn.work.scope, requests, count)
    return pb.WakeWhenResponse()


def wait_until_settled(
    project: Project, caller: Caller, request: pb.WaitUntilSettledRequest, ticket: Ticket
) -> None:
    seat = lookups.session(project, request.name, "name", archived=True)
    project.waits.until_settled.setdefault(seat.name, []).append(ticket)
    waits.end_settled_waits(project, seat)


def abandon(project: Project, ticket: Ticket) -> None:
    """The caller of a wait or a Receive has gone."""
    if found := project.waits.by_ticket.get(ticket):
        waits.end(project, found, None)
    elif receiver := project.receivers.by_ticket.get(ticket):
        hang_up(project, receiver)
    else:
        settling = project.waits.until_settled
        for session in [name for name, tickets in settling.items() if ticket in tickets]:
            settling[session].remove(ticket)
            if not settling[session]:
                del settling[session]


def _awaited(project: Project, ids: Sequence[str], count: int) -> tuple[list[Message], int]:
    if not ids:
        raise Refusal(pb.REASON_NOTHING_PENDING, "message_ids is empty: nothing to wait for")
    if len(ids) > MAX_AWAITED:
        raise invalid("message_ids", f"has {len(ids)} ids, and one wait takes {MAX_AWAITED}")
    requests = [lookups.message(project, id) for id in dict.fromkeys(ids)]
    for message in requests:
        if not message.expects_reply:
            raise reply_not_expected(project, message)
    if count > len(requests):
        raise invalid("count", f"is {count}, but there are only {len(requests)} requests")
    return requests, count or len(requests)


def reply_not_expected(project: Project, message: Message) -> Refusal:
    kind = word(pb.Kind, message.kind)
    text = f"{project.id(message.number)} is {kind}, and takes no reply"
    return Refusal(pb.REASON_REPLY_NOT_EXPECTED, text)

"""What one project tells another about the requests that it was forwarded."""

from turnwire_actors.commands import arguments
from turnwire_actors.context import Context
from turnwire_actors.crossing import restores
from turnwire_actors.crossing.copies import forwarded_copy
from turnwire_actors.kernel.address import TURN, parse_id
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.times import timestamp
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import OPEN
from turnwire_actors.recovery.dry_restart import DryRestart
from turnwire_actors.recovery.preview import describe
from turnwire_actors.session.queries import open_confirmations
from turnwire_actors.supervisor import waits
from turnwire_actors.supervisor.cycles import cycle_refusal
from turnwire_actors.supervisor.wait_graph import explore
from turnwire_actors.views.findings import findings
from turnwire_actors.views.messages import fill_receipt, first_page
from turnwire_actors.views.sessions import confirmation_view
from turnwire_api import internal
from turnwire_api import v1 as pb


def waits_abroad(context: Context) -> dict[str, pb.WaitNode]:
    """The graph of every wait and yield of a session that has a request open elsewhere."""
    roots: list[str] = []
    for actors in map(context.actors, sorted(context.to_recover)):
        requests = map(context.messages.__getitem__, actors.session.sent_requests)
        abroad = [request for request in requests if not context.is_local(request.to)]
        if abroad and actors.owner.turn:
            roots.append(context.id(actors.owner.turn.number, TURN))
        roots += (context.id(request.details.scope) for request in abroad)
    context.outbox.used = bool(roots)
    return explore(context, filter(None, roots))


def probe(context: Context, caller: Caller, request: pb.ProbeRequest) -> pb.ProbeResponse:
    arguments.check_ids(request.requests, "requests")
    copies = (
        forwarded_copy(context, caller.link, r.sender, r.message_id) for r in request.requests
    )
    roots = [context.id(copy.number) if copy and copy.is_open else "" for copy in copies]
    nodes = explore(context, filter(None, roots))
    return pb.ProbeResponse(root_ids=roots, nodes=nodes.values())


def break_wait(
    context: Context, caller: Caller, request: internal.BreakWaitRequest
) -> internal.Done:
    """Does nothing unless the very wait that the probe saw is still there."""
    _, id_type, number = parse_id(request.node_id)
    refusal = cycle_refusal(request.cycle)
    if id_type == TURN:
        for wait in list(context.waits.by_turn.get(number, ())):
            if timestamp(wait.since) == request.since:
                waits.end(context, wait, refusal)
        return internal.Done()
    yielded = context.messages.find(number)
    node = explore(context, [request.node_id]).get(request.node_id)
    if (
        yielded
        and yielded.queue == OPEN
        and node
        and request.since in [n.since for n in node.needs]
    ):
        error = f"WAIT_CYCLE: {refusal.message}"
        context.send(internal.Settle(request=number, outcome=pb.OUTCOME_FAILED, error=error))
    return internal.Done()


def inspect(context: Context, caller: Caller, request: pb.InspectRequest) -> pb.InspectResponse:
    arguments.check_items(context.limits, request.requests, "requests")
    look = _inspect_briefly if request.brief else _inspect
    inspections = [look(context, caller.link, asked) for asked in request.requests]
    if request.brief and (missing := [i for i in inspections if not i.HasField("message")]):
        # Retention can remove a request while its reply still waits for the link.
        answered = restores.answered_in_outbox(context, caller.link)
        for inspection in missing:
            inspection.reply_in_transit = inspection.message_id in answered
    return pb.InspectResponse(inspections=inspections)


def _inspect_briefly(context: Context, link: str, asked: pb.Forwarded) -> pb.Inspection:
    inspection = pb.Inspection(message_id=asked.message_id)
    if copy := forwarded_copy(context, link, asked.sender, asked.message_id):
        fill_receipt(context, inspection.message, copy)
        reply = context.messages.find(copy.details.reply)
        inspection.reply_in_transit = reply is not None and reply.state == delivery.QUEUED
    return inspection


def _inspect(context: Context, link: str, asked: pb.Forwarded) -> pb.Inspection:
    inspection = _inspect_briefly(context, link, asked)
    copy = forwarded_copy(context, link, asked.sender, asked.message_id)
    if copy and (actors := context.find(copy.to)):
        inspection.findings.extend(findings(context, actors))
        if actors.session.parent == copy.sender:
            page, _ = first_page(open_confirmations(context, actors.name), arguments.PAGE_SIZE)
            inspection.confirmations.extend(confirmation_view(context, one) for one in page)
    if not link:  # A restart of the asking server starts nothing here.
        dry_restart = DryRestart(context)
        copy = forwarded_copy(dry_restart.copy, link, asked.sender, asked.message_id)
        if copy and dry_restart.copy.actors(copy.to).session.parent == copy.sender:
            inspection.recovery.CopyFrom(describe(dry_restart, copy.to))
    return inspection

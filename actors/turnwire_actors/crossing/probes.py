"""One project's part in finding and breaking a wait cycle that runs through several."""

from turnwire_actors.commands import arguments
from turnwire_actors.context import Context
from turnwire_actors.crossing.copies import forwarded_copy
from turnwire_actors.kernel.address import TURN, parse_id
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.times import timestamp
from turnwire_actors.mail.message import OPEN
from turnwire_actors.supervisor import waits
from turnwire_actors.supervisor.cycles import cycle_refusal
from turnwire_actors.supervisor.wait_graph import explore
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

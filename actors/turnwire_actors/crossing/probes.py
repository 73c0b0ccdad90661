"""One project's part in finding and breaking a wait cycle that runs through several."""

from turnwire_actors.commands import arguments
from turnwire_actors.context import Context
from turnwire_actors.crossing.copies import forwarded_copy
from turnwire_actors.crossing.slices import Slice
from turnwire_actors.kernel.address import TURN, parse_id
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.steps import MORE, Steps
from turnwire_actors.kernel.times import timestamp
from turnwire_actors.mail.message import OPEN
from turnwire_actors.supervisor import waits
from turnwire_actors.supervisor.cycles import cycle_refusal
from turnwire_actors.supervisor.wait_graph import describe
from turnwire_api import internal
from turnwire_api import v1 as pb

_LOOKUP_EFFORT = 10
"""A request that has been open for a while has to be read from the store."""


def probe(context: Context, caller: Caller, request: pb.ProbeRequest) -> Steps[pb.ProbeResponse]:
    """The graph of what some requests wait for. Its slices may see different moments.

    This server's own prober may also name nodes of this project, by leaving out the sender. If it
    names nothing, it gets only `root_ids`: every request that a session has open elsewhere.
    """
    arguments.check_ids(request.requests, "requests")
    if not request.requests and not caller.link:
        return pb.ProbeResponse(root_ids=(yield from _requests_abroad(context)))
    response, piece = pb.ProbeResponse(), Slice(context)
    for asked in request.requests:
        if piece.is_over(_LOOKUP_EFFORT):
            yield MORE
        if asked.sender or caller.link:
            copy = forwarded_copy(context, caller.link, asked.sender, asked.message_id)
            response.root_ids.append(context.id(copy.number) if copy and copy.is_open else "")
        else:
            response.root_ids.append(asked.message_id)
    unvisited = list(filter(None, response.root_ids))
    visited: set[str] = set()
    while unvisited:
        if (id := unvisited.pop()) in visited:
            continue
        if piece.is_over(_LOOKUP_EFFORT):
            yield MORE
        nodes = describe(context, id)
        response.nodes.extend(nodes)
        visited.update([id], (node.id for node in nodes))
        needed = [other for node in nodes for need in node.needs for other in need.node_ids]
        unvisited += needed
        context.effort += len(needed) // 4
    return response


def _requests_abroad(context: Context) -> Steps[list[str]]:
    """Every cycle that leaves this project passes through one of these."""
    ids, piece = [], Slice(context)
    context.outbox.used = False  # A parcel that is added meanwhile sets it again.
    for name in sorted(context.to_recover):
        actors = context.find(name)
        for number in list(actors.session.sent_requests if actors else ()):
            request = context.messages.find(number)
            if request and not context.is_local(request.to):
                context.outbox.used = True
                ids.append(context.id(number))
            if piece.is_over():
                yield MORE
        if piece.is_over():
            yield MORE
    return ids


def break_wait(
    context: Context, caller: Caller, request: internal.BreakWaitRequest
) -> internal.Done:
    """Fails a wait or yield that closes a cycle, unless it has changed since the probe."""
    _, id_type, number = parse_id(request.node_id)
    refusal = cycle_refusal(request.cycle)
    if id_type == TURN:
        for wait in list(context.waits.by_turn.get(number, ())):
            if timestamp(wait.since) == request.since:
                waits.end(context, wait, refusal)
        return internal.Done()
    yielded = context.messages.find(number)
    node = next(iter(describe(context, request.node_id)), None)
    if (
        yielded
        and yielded.queue == OPEN
        and node
        and request.since in [n.since for n in node.needs]
    ):
        error = f"WAIT_CYCLE: {refusal.message}"
        context.send(internal.Settle(request=number, outcome=pb.OUTCOME_FAILED, error=error))
    return internal.Done()

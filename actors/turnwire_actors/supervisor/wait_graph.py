"""The wait graph of a project: waits, yields, and requests queued behind turns."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import TURN, parse_id, resolve
from turnwire_actors.kernel.times import timestamp
from turnwire_actors.mail.message import OPEN, Message
from turnwire_actors.session.queries import outstanding, unseen_replies
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.cycles import cycle_from, cycle_refusal, ending, sessions_in
from turnwire_actors.turn_owner.state import Turn
from turnwire_api import v1 as pb

_SPARE_OPTIONS, _ALL_OPTIONS = 4, 1 << 32


def check_wait(context: Context, turn: Turn, node_ids: list[str], count: int) -> None:
    """Refuses a wait that could never be met. Only a new wait or yield can close a cycle."""

    def changed(spare: int) -> list[pb.WaitNode]:
        # Its other waits could all be met before this one, so only this one needs looking at.
        need = pb.WaitNeed(node_ids=node_ids[: count + spare], count=count)
        return [pb.WaitNode(id=context.id(turn.number, TURN), session=turn.session, needs=[need])]

    _check(context, changed)


def check_yield(context: Context, actors: SessionActors, turn: Turn) -> None:
    def changed(spare: int) -> list[pb.WaitNode]:
        ended = pb.WaitNode(id=context.id(turn.number, TURN), session=actors.name)
        request = pb.WaitNode(id=context.id(turn.work.request), session=actors.name)
        return [request, ended, *_add_yield(context, actors, turn.work.scope, request, spare=spare)]

    if turn.work.request:
        _check(context, changed)


def _check(context: Context, changed: Callable[[int], list[pb.WaitNode]]) -> None:
    """`changed` gives the new nodes, with at most so many more options than each need counts.

    With fewer options a wait can only be more stuck, so a wide but safe one passes quickly.
    """
    for spare in _SPARE_OPTIONS, _ALL_OPTIONS:
        nodes = explore(context, [], given := changed(spare))
        if given[0].id not in (blocked := nodes.keys() - set(context.pausing(ending(nodes)))):
            return
    raise cycle_refusal(sessions_in(nodes, cycle_from(nodes, blocked, given[0].id)))


def explore(
    context: Context, roots: Iterable[str], given: Iterable[pb.WaitNode] = ()
) -> dict[str, pb.WaitNode]:
    """Every node that these reach. What has ended, or waits for nobody, may be left out."""
    nodes = {node.id: node for node in given}
    unvisited = [*roots, *(id for n in nodes.values() for need in n.needs for id in need.node_ids)]
    for id in context.pausing(_emptying(unvisited)):
        if id not in nodes:
            for node in describe(context, id):
                nodes[node.id] = node
                context.effort += 2
                unvisited += (other for need in node.needs for other in need.node_ids)
    return nodes


def _emptying(stack: list[str]) -> Iterator[str]:
    while stack:
        yield stack.pop()


def describe(context: Context, id: str) -> list[pb.WaitNode]:
    _, id_type, number = parse_id(id)
    if id_type == TURN:
        turn = context.leases.turns.get(number)
        return [_turn_node(context, turn)] if turn else []
    request = context.messages.find(number)
    if request and request.is_open and request.kind == pb.KIND_REPLY_REQUIRED:
        return [] if request.is_job_or_alarm else _request_nodes(context, request)
    return []


def _turn_node(context: Context, turn: Turn) -> pb.WaitNode:
    node = pb.WaitNode(id=context.id(turn.number, TURN), session=turn.session)
    for wait in context.waits.by_turn.get(turn.number, ()):
        ids = map(context.id, sorted(wait.open))
        node.needs.add(node_ids=ids, count=wait.missing, since=timestamp(wait.since))
    return node


def _request_nodes(context: Context, request: Message) -> list[pb.WaitNode]:
    node = pb.WaitNode(id=context.id(request.number), session=request.to, sender=request.sender)
    actors = context.find(request.to)
    if actors is None:
        node.destination = resolve(request.to, "").place
        return [node]
    if request.details.steered_into:
        node.needs.add(node_ids=[context.id(request.details.steered_into)], count=1)
        return [node]
    owner = actors.owner
    if owner.turn:
        node.needs.add(node_ids=[context.id(owner.turn.number, TURN)], count=1)
    resumed = owner.unfinished_work
    has_yielded = request.queue == OPEN and all(work.request != request.number for work in resumed)
    if actors.session.agent and has_yielded:
        return [node, *_add_yield(context, actors, request.number, node, request.delivered_at)]
    return [node]


def _add_yield(
    context: Context,
    actors: SessionActors,
    scope: int,
    node: pb.WaitNode,
    since: float = 0.0,
    spare: int = _ALL_OPTIONS,
) -> list[pb.WaitNode]:
    """A yield is met by any one result, or by enough of a set. Returns a node for each set."""
    awaited = set(outstanding(actors, scope))
    # A live confirmation ends with the turn that yields, and so counts towards its set.
    live = {n for n, sent in actors.sent.items() if sent.is_live and sent.scope == scope}
    groups = [
        replace(group, missing=missing)
        for group in actors.session.groups
        if group.scope == scope
        and (missing := group.missing - len(live.intersection(group.requests))) > 0
    ]
    gated = {number for group in groups for number in group.requests}
    if any(
        reply.details.in_reply_to not in gated for reply in unseen_replies(context, actors, scope)
    ):
        return []
    sets = []
    for index, group in enumerate(groups):
        ids = map(context.id, sorted(awaited.intersection(group.requests))[: group.missing + spare])
        need = pb.WaitNeed(node_ids=ids, count=group.missing)
        sets.append(pb.WaitNode(id=f"{node.id}#{index}", session=actors.name, needs=[need]))
    options = [*map(context.id, sorted(awaited - gated)[: 1 + spare]), *(one.id for one in sets)]
    if options:
        node.needs.add(node_ids=options, count=1, since=timestamp(since))
    return sets

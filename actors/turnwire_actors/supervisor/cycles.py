"""Finds what can never end in a wait graph. It knows nothing of projects, so probes use it too."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from turnwire_actors.kernel.refusal import Refusal
from turnwire_api import v1 as pb


def ending(nodes: Mapping[str, pb.WaitNode]) -> Iterator[str]:
    """The ids of the nodes that can end, among "" for each step that finds none.

    An unknown node is taken to end, and those that it does not give are *stuck*.
    Each item costs about what one node does, so a caller can pause anywhere in a large graph.
    """
    missing: dict[tuple[str, int], int] = {}
    unmet: dict[str, int] = {}
    needed_by: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for id, node in nodes.items():
        unmet[id] = 0
        for index, need in enumerate(node.needs):
            known = [other for other in need.node_ids if other in nodes]
            missing[id, index] = need.count - (len(need.node_ids) - len(known))
            unmet[id] += missing[id, index] > 0
            for other in known:
                needed_by[other].append((id, index))
        yield ""
    found = [id for id, count in unmet.items() if not count]
    while found:
        yield (ended := found.pop())
        for id, index in needed_by[ended]:
            missing[id, index] -= 1
            if missing[id, index] == 0:
                unmet[id] -= 1
                if not unmet[id]:
                    found.append(id)


def cycle_from(nodes: Mapping[str, pb.WaitNode], blocked: set[str], start: str) -> list[str]:
    """The ids round the cycle that a stuck node is in, or leads into."""
    path: dict[str, None] = {}
    while start not in path:
        path[start] = None
        start = next(
            other
            for need in nodes[start].needs
            if sum(id not in blocked for id in need.node_ids) < need.count
            for other in need.node_ids
            if other in blocked
        )
    ids = list(path)
    return ids[ids.index(start) :]


def sessions_in(nodes: Mapping[str, pb.WaitNode], cycle: Sequence[str]) -> list[str]:
    """The sessions round a cycle, ending where it began."""
    names = [nodes[id].session for id in cycle]
    names = [name for index, name in enumerate(names) if not index or name != names[index - 1]]
    return names if len(names) > 1 and names[-1] == names[0] else [*names, names[0]]


def cycle_refusal(sessions: Sequence[str]) -> Refusal:
    shown = sessions if len(sessions) <= 20 else [*sessions[:10], "...", *sessions[-9:]]
    cycle = " -> ".join(shown)
    return Refusal(pb.REASON_WAIT_CYCLE, f"this wait would never end: {cycle}", cycle=cycle)

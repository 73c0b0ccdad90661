"""How many turns of each agent run in this engine's projects, for the limits that span them."""

from collections import Counter
from collections.abc import Mapping


class Running:
    """The numbers are copied from a project whenever it has run, so they cannot drift.

    One that is dropped from memory keeps its numbers, since its turns go on meanwhile.
    """

    def __init__(self) -> None:
        self.total: Counter[str] = Counter()
        self._by_project: dict[str, dict[str, int]] = {}

    def elsewhere(self, project: str, agent: str) -> int:
        return self.total[agent] - self._by_project.get(project, {}).get(agent, 0)

    def recount(self, project: str, counts: Mapping[str, int]) -> None:
        if counts == self._by_project.get(project):
            return
        before = self._by_project.pop(project, {})
        for agent, count in counts.items():
            self.total[agent] += count
        for agent, count in before.items():
            self.total[agent] -= count
            if not self.total[agent]:
                del self.total[agent]
        if counts:
            self._by_project[project] = dict(counts)

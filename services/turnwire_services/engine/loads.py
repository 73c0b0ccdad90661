"""How many turns each worker has in each project, so that nothing need walk the projects."""

from collections import Counter

from turnwire_actors import Status


class Loads:
    """The numbers are copied from a project whenever it has run, so they cannot drift."""

    def __init__(self) -> None:
        self.total: Counter[str] = Counter()
        """By worker: the slots that its turns take."""
        self.projects: dict[str, dict[str, None]] = {}
        """By worker: the projects in which it may have turns."""
        self._by_project: dict[str, dict[str, int]] = {}

    def add(self, project: str, worker: str, slots: int) -> None:
        loads = self._by_project.setdefault(project, {})
        if worker not in loads:
            loads[worker] = 0
            self.projects.setdefault(worker, {})[project] = None
        loads[worker] += slots
        self.total[worker] += slots

    def recount(self, project: str, status: Status) -> None:
        if not (loads := self._by_project.get(project)):
            return
        for worker, before in loads.items():
            if (load := status.load(worker)) != before:
                loads[worker] = load
                self.total[worker] += load - before
        if len(loads) > 2 * status.live_turns():  # A turn that waits is live, and takes no slot.
            for worker in [w for w in loads.keys() - status.workers() if not loads[w]]:
                self._remove(project, worker)

    def forget(self, project: str) -> None:
        for worker in list(self._by_project.get(project, ())):
            self._remove(project, worker)

    def _remove(self, project: str, worker: str) -> None:
        self.total[worker] -= self._by_project[project].pop(worker)
        del self.projects[worker][project]
        if not self.projects[worker]:
            del self.projects[worker], self.total[worker]
        if not self._by_project[project]:
            del self._by_project[project]

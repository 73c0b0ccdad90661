"""An engine that runs a project, and answers for it, only under that project's lease."""

from collections.abc import Iterator

from turnwire_actors.kernel.address import TURN
from turnwire_actors.kernel.changes import Answer
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.project import Project, Surroundings
from turnwire_actors.turn_owner.workers import reattach
from turnwire_api import v1 as pb
from turnwire_services.access.authenticator import Authenticator
from turnwire_services.cluster.lease import Lease, elapsed
from turnwire_services.cluster.shares import Shares
from turnwire_services.engine.call import Call, mark_applied
from turnwire_services.engine.engine import Engine
from turnwire_services.engine.project_step import ProjectStep
from turnwire_services.store.postgres import Fence, PostgresStore


def moving(project: str) -> Refusal:
    return Refusal(pb.REASON_UNAVAILABLE, f"the project {project} is moving to another node")


class LeasedEngine(Engine):
    def __init__(
        self, store: PostgresStore, surroundings: Surroundings, signer: Authenticator, lease: Lease
    ) -> None:
        super().__init__(store, surroundings, signer.sign, lease.clock, elapsed)
        self.terms: dict[str, int] = {}
        """By project: the term of the lease in which it was taken on."""
        self.leaving: set[str] = set()
        """These finish what is queued, and take nothing more."""
        self.shares = Shares(self)
        self._fences = store.fences
        self._lease = lease

    def holds(self, project: str) -> bool:
        return self.terms.get(project) == self._lease.term and self._lease.is_valid()

    def serves(self, project: str) -> bool:
        return self.holds(project) and project not in self.leaving

    def adopt(self, name: str, fence: Fence, term: int, *, founded: bool) -> None:
        self._fences[name], self.terms[name] = fence, term
        if founded:
            self.host(name)
            self.enqueue(name, self._greet_workers)

    def disown(self, name: str) -> Fence:
        """The caller holds the lock."""
        del self.terms[name]
        self.leaving.discard(name)
        if name in self.hosted:
            self.surrender(name, moving(name))
        # A step that met a failing database was not to blame, and must not be kept out.
        for key in [key for key in self._quarantine if key[0] == name]:
            del self._quarantine[key]
        self.wake.set()  # Its workers have room again.
        return self._fences.pop(name)

    def has_queued(self, projects: set[str]) -> bool:
        return any(call.project in projects for call in self.intake)

    async def step(self) -> None:
        await super().step()
        self.shares.report(self._wanting_workers)

    def _take(self) -> Iterator[Call]:
        for call in super()._take():
            if self.holds(call.project):
                yield call
            else:
                self._turn_away(call)

    def _read(self, call: Call) -> None:
        super()._read(call) if self.holds(call.project) else self._turn_away(call)

    def _apply(self, steps: dict[str, ProjectStep]) -> dict[str, ProjectStep]:
        with self.shares.offered():
            return super()._apply(steps)

    def _answer(self, call: Call, answer: Answer) -> None:
        """Checks last of all, since the process can be frozen between any two lines."""
        project = call.project
        if not project and isinstance(answer, pb.AttachResponse):
            project = answer.grant.turn.session.partition("/")[0]
        if project and not self.holds(project):
            answer = moving(project)
        super()._answer(call, answer)

    def _turn_away(self, call: Call) -> None:
        mark_applied([call])
        self._answer(call, moving(call.project))

    def _greet_workers(self, project: Project) -> None:
        """Repeats what the last owner may not have got out. A worker's own node drops repeats."""
        turns = [turn for actors in project.turns.values() if (turn := actors.owner.turn)]
        cancelled = {project.id(turn.number, TURN) for turn in turns if turn.cancelled}
        for worker in {turn.worker for turn in turns} & self.pool.by_id.keys():
            reattach(project, worker, cancelled)

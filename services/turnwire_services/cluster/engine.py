"""An engine that runs a project, and answers for it, only under that project's lease."""

import contextlib
from collections.abc import Collection, Mapping
from functools import partial

from turnwire_actors import Refusal, Surroundings, greet_workers
from turnwire_api import v1 as pb
from turnwire_services.access.authenticator import Authenticator
from turnwire_services.cluster.lease import Lease, elapsed
from turnwire_services.cluster.shares import Shares
from turnwire_services.engine.engine import Engine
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
            self.enqueue(name, partial(greet_workers, attached=self.pool.by_id))

    def disown(self, name: str) -> Fence:
        """The caller holds the lock."""
        del self.terms[name]
        self.leaving.discard(name)
        self.surrender(name, moving(name))
        self.wake.set()  # Its workers have room again.
        return self._fences.pop(name)

    def project_ids(self) -> list[int]:
        return [self._fences[name].id for name in self.terms]

    def has_queued(self, projects: set[str]) -> bool:
        return any(map(self.intake.has_calls_for, projects))

    def refusal_of(self, project: str) -> Refusal | None:
        return None if self.holds(project) else moving(project)

    def granting(self) -> contextlib.AbstractContextManager[None]:
        return self.shares.offered()

    def stepped(self, wanting_workers: Mapping[str, Collection[str]]) -> None:
        self.shares.report(wanting_workers)

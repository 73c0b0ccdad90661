from tests.simulation.calls import WAITS
from tests.simulation.mirror import project_of
from tests.simulation.promises.check import Check, grant_in
from turnwire_actors.supervisor.state import Supervisor


class Concurrency(Check):
    """A turn counts unless it may have been waiting, since an answer is never held back."""

    promise = "no turn starts beyond a policy's concurrency"

    def __init__(self, world):
        super().__init__(world)
        self._waiting, self._granted = set(), []

    def submitted(self, op):
        if op.name in WAITS:
            self._waiting.add(op.turn)

    def answered(self, op, answer):
        if grant := grant_in(op, answer):
            self._granted.append((grant.turn.id, op.request.agent))

    def stepped(self):
        world, mirror = self.world, self.mirror
        granted, self._granted = self._granted, []
        for id, agent in granted:
            if mirror.turn_before(id) is None and world.settled:  # Or the grant is a repeat.
                project = project_of(id)
                supervisor = mirror.records[Supervisor].get(project, Supervisor())
                self._check(id, agent, f"{project}/", supervisor.policies.get(agent))
                self._check(id, agent, "", world.globals.policies.get(agent))
        if world.settled and world.engine.is_idle():
            self._waiting = {op.turn for op in world.open if op.name in WAITS}

    def _check(self, id, agent, prefix, policy):
        if not (policy and policy.concurrency):
            return
        mirror = self.mirror
        names = [n for n, s in mirror.sessions.items() if s.agent == agent and n.startswith(prefix)]
        running = sorted(set(filter(None, map(mirror.live_turn, names))) - self._waiting)
        scope = "a project's" if prefix else "a shared"
        self.world.reached[f"{scope} limit is reached"] += len(running) == policy.concurrency
        self.require(len(running) <= policy.concurrency, f"{id} started, and {running} run")

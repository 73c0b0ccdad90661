from collections import defaultdict

from tests.simulation.calls import accepted
from tests.simulation.mirror import beside
from tests.simulation.promises.check import Check
from turnwire_api import v1 as pb


class DurableSteps(Check):
    """A call that met a fault may have applied, so only accepted ones bind the server."""

    promise = "a finished step never runs again, and one that does can tell"

    def __init__(self, world):
        super().__init__(world)
        self._offered, self._runners = defaultdict(set), defaultdict(set)
        self._finished, self._results, self._keys, self._steps = set(), {}, {}, {}
        self._users = {}
        """By confirmation: the turn and the step that were told of its approval."""

    def submitted(self, op):
        if op.name == "FinishStep":
            self._offered[self._step_of(op)].add(op.request.result.text)

    def answered(self, op, answer):
        if not accepted(answer):
            return
        if op.name == "FinishStep":
            self._finished.add(self._step_of(op))
        elif op.name == "BeginStep":
            self._check_beginning(op, self._step_of(op), answer)
        elif op.name == "RequestConfirmation" and op.request.step:
            asked, user = answer.confirmation, (op.turn, op.request.step)
            self.world.reached["step that may have run"] += asked.may_have_run
            if asked.outcome == pb.OUTCOME_APPROVED:
                first = self._users.setdefault(asked.id, user)
                self.require(first == user, f"{asked.id} approved {first}, and now {user}")

    def _check_beginning(self, op, step, answer):
        key = answer.idempotency_key
        self.require(self._keys.setdefault(step, key) == key, f"{step} has changed its key")
        self.require(self._steps.setdefault(key, step) == step, f"{step} has another's key")
        if answer.finished:
            result = answer.result.text
            is_its = result in self._offered[step] and self._results.get(step, result) == result
            self.require(is_its, f"{step} is said to have returned {result!r}")
            self._results[step] = result
            self._finished.add(step)
            self.world.reached["step not run again"] += 1
            return
        self.require(step not in self._finished, f"{op.turn} is told to run {step} again")
        self._runners[step].add(op.turn)
        knows = answer.attempt >= len(self._runners[step])
        self.require(knows, f"{step} has run in {self._runners[step]}, at attempt {answer.attempt}")
        self.world.reached["step run again"] += answer.attempt > 1

    def _step_of(self, op):
        return beside(op.turn, self.mirror.turns[op.turn].work.scope), op.request.key

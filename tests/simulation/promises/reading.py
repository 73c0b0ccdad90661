from tests.simulation.promises.check import Check
from tests.simulation.promises.memory import differences

_READS = (
    "GetMessage", "Peek", "GetSession", "Explain", "Watch", "ListDeadLetters", "GetHoldStatus",
    "PreviewRecovery", "Wait", "WaitUntilSettled",
)  # fmt: skip


class ChangesNothing(Check):
    """If a step has nothing to do but harmless calls, neither the store nor memory may change."""

    def stepping(self):
        world = self.world
        waiting = [op for op in world.open if op.call.sink.unapplied]
        queued = len(world.engine.intake)
        alone = world.settled and queued == len(waiting) and world.engine.seconds_until_due() > 0
        alone &= not world.engine._may_grant
        self._calls = waiting if alone and all(map(self.is_harmless, waiting)) else []
        self._writes = world.disk.writes

    def stepped(self):
        if self._calls:
            self.world.reached[f"a step that tests: {self.promise}"] += 1
            names = [f"#{op.number} {op.name}" for op in self._calls]
            self.require(self.world.disk.writes == self._writes, f"{names} wrote")
            changed = next(differences(self.world), None)
            self.require(not changed, f"{names} changed {changed}")


class Reading(ChangesNothing):
    promise = "reading changes nothing"

    def is_harmless(self, op):
        return op.name in _READS and not op.turn

from tests.simulation.promises.check import Check, awaited_by, open_waits
from turnwire_actors import Counters
from turnwire_actors.kernel.refusal import Refusal
from turnwire_api import v1 as pb
from turnwire_services.engine.intake import _BURST_RESPONSES, LONG_AMONG_RESPONSES

_RESPONSES = ("Answer", "Respond", "Reply", "EndTurn", "Cancel", "Rollback", "RenewLeases")


class Responses(Check):
    """Some seeds let a step take only one piece of work, so that a backlog stands in the way."""

    promise = "a response never waits behind work"
    _behind = _burst = frozenset()

    def answered(self, op, answer):
        if op.name in _RESPONSES and isinstance(answer, Refusal):
            self.require(answer.reason != pb.REASON_LIMIT_EXCEEDED, f"#{op.number} found no room")

    def stepping(self):
        """The rest of a burst of long commands take turns with other long work."""
        calls = [op.call for op in self.world.open if op.call.lane == pb.LANE_RESPONSE]
        long = [call for call in calls if call.command.is_long]
        self._burst = {call for call in self._burst if call in long} | {
            *long[LONG_AMONG_RESPONSES:]
        }
        for name, waiting in self.world.engine.intake._responses.by_project.items():
            if len(waiting) > _BURST_RESPONSES:  # They may wait behind each other.
                self._behind = self._behind | {name}

    def stepped(self):
        """A project may be behind while it moves its times, and until it has caught up."""
        if self.world.parks_at_every_read:
            return
        moving = {name for name, batch in self.world.disk.offered.items() if _moves_times(batch)}
        behind, delayed = self._behind | moving, set()
        for op in self.world.open:
            has_begun = op.call.rest  # It is a long one.
            if op.name in _RESPONSES and not has_begun and op.call not in self._burst:
                self.require(op.call.project in behind, f"#{op.number} {op.name} missed its step")
                delayed.add(op.call.project)
        self._behind = delayed | moving | (behind & self.world.engine.intake.parked)
        for op in open_waits(self.world) if self.world.settled else ():
            ids, count = awaited_by(op, self.mirror)
            ended = sum(id not in self.mirror.open for id in ids)
            self.require(ended < count, f"#{op.number} still waits, and {ids} has ended")


def _moves_times(batch):
    """Whether it leaves some for a later batch to move."""
    return any(isinstance(one, Counters) and one.clock_steps for one, _ in batch.records.values())

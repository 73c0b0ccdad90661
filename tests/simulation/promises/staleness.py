from tests.simulation.calls import accepted
from tests.simulation.promises.check import grant_in
from tests.simulation.promises.reading import ChangesNothing
from turnwire_api import v1 as pb


class Staleness(ChangesNothing):
    promise = "a stale owner, timer or answer changes nothing"

    def __init__(self, world):
        super().__init__(world)
        self._leased_at, self._stopped = {}, set()

    def is_harmless(self, op):
        return op.turn and self.mirror.turns[op.turn].ended_at

    def submitted(self, op):
        if op.name == "ReportError":
            self._stopped.add(op.request.error)

    def answered(self, op, answer):
        if not accepted(answer):
            return
        if grant := grant_in(op, answer):
            self._leased_at[grant.turn.id] = self.world.now
        elif op.name == "RenewLeases":
            for id in (id for id in op.request.ids if id not in answer.stale_ids):
                turn = self.mirror.turn_before(id)
                self.require(not turn or not turn.ended_at, f"{id} had ended, and was renewed")
                self._leased_at[id] = self.world.now
        elif op.name == "Answer":
            asked = self.mirror.message_before(op.request.confirmation_id)
            given = asked.is_open or asked.details.outcome in (
                pb.OUTCOME_APPROVED,
                pb.OUTCOME_DENIED,
            )
            self.require(given, f"#{op.number} answered a confirmation that had lapsed")
        elif op.name == "Send" and answer.message.copies and self._was_stored(answer.message):
            return  # A room's copies are made in slices, and the receipt comes after the last.
        elif op.turn and op.name != "EndTurn":
            turn = self.mirror.turn_before(op.turn)
            is_stale = turn.ended_at or turn.cancelled
            self.require(not is_stale, f"{op.turn} was stale, and #{op.number} was accepted")

    def _was_stored(self, message):
        return self.mirror.message_before(message.id) is not None

    def jumped(self):
        self._leased_at = {id: min(at, self.world.now) for id, at in self._leased_at.items()}

    def stepped(self):
        super().stepped()
        for id, old, turn in self.mirror.changes(self.mirror.turns):
            by_call = turn.ended_by_worker or turn.error in self._stopped
            if old and not old.ended_at and turn.state == pb.TURN_STATE_LOST and not by_call:
                until = self._leased_at.get(id, 0) + self.world.limits.lease_seconds
                self.require(turn.ended_at >= until, f"an old timer ended {id}, which had a lease")

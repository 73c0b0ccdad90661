from tests.simulation.calls import accepted
from tests.simulation.mirror import beside, project_of
from tests.simulation.promises.check import Check, grant_in
from turnwire_actors import seconds_of
from turnwire_api import v1 as pb


class Retries(Check):
    promise = "a retry and an alarm wait their time, and nothing overtakes the retry"

    def __init__(self, world):
        super().__init__(world)
        self._due = {}

    def answered(self, op, answer):
        if op.name == "EndTurn" and accepted(answer) and answer.turn.retried:
            turn = self.mirror.turns[op.turn]
            # A later EndTurn gets the same answer, whatever it asked for.
            if turn.ended_at == self.world.now and not self.mirror.turn_before(op.turn).ended_at:
                delay = seconds_of(op.request.retry.after)
                self._due.setdefault(op.turn, turn.ended_at + delay)

    def jumped(self):
        self._due.clear()

    def stepped(self):
        for id, old, turn in self.mirror.changes(self.mirror.turns):
            if old is None and turn.work.resumes:
                due = self._due.get(beside(id, turn.work.resumes, "t"), 0.0)
                self.require(turn.started_at >= due, f"{id} is early: its retry is due at {due}")
                self.world.reached["retry that was asked for"] += bool(due)
            elif old is None and turn.work.trigger != pb.TRIGGER_SELF:
                self._check_overtaking(id, turn)
        for id, old, alarm in self.mirror.changes(self.mirror.messages):
            rang = alarm.is_job_or_alarm and alarm.details.outcome == pb.OUTCOME_OK
            if rang and alarm.details.alarm and (old is None or old.is_open):
                self.require(alarm.ended_at >= alarm.details.deadline, f"{id} rang early")
                self.world.reached["alarm"] += 1

    def _check_overtaking(self, id, turn):
        """An interrupt goes first, and so does whatever passes a hold or lifts it."""
        owner = self.mirror.owners[turn.session]
        request = self.mirror.messages.get(beside(id, turn.work.request))
        interrupts = request and request.details.mode == pb.MODE_INTERRUPT
        is_held = any(project == project_of(id) for project, *_ in self.mirror.holds)
        if interrupts or is_held or owner.resuming_request:
            return
        for work in owner.pending:
            waits = work.not_before and not work.deferred and work.resumes < turn.number
            self.require(not waits, f"{id} has overtaken the retry of turn {work.resumes}")


class Draining(Check):
    promise = "a draining worker gets no new turn, and a hand-back uses no attempt"

    def answered(self, op, answer):
        if op.name == "Attach" and op.request.draining and (grant := grant_in(op, answer)):
            is_repeat = self.mirror.turn_before(grant.turn.id)
            self.require(is_repeat, f"{op.request.worker_id} is draining, and got {grant.turn.id}")

    def stepped(self):
        for id, old, turn in self.mirror.changes(self.mirror.turns):
            earlier = old is None and self.mirror.turns.get(beside(id, turn.work.resumes, "t"))
            if earlier and earlier.handed_back and earlier.work.number == turn.work.number:
                is_same = earlier.work.attempt == turn.work.attempt
                self.require(is_same, f"{id} is attempt {turn.work.attempt}, after a hand-back")
                self.world.reached["hand-back"] += 1

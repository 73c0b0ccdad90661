from tests.simulation.calls import accepted, mail_in
from tests.simulation.mirror import beside
from tests.simulation.promises.check import Check, grant_in
from turnwire_api import v1 as pb

_WHILE_STARTING = ("Admit", "EndTurn", "RequestConfirmation", "Wait")


class Ownership(Check):
    promise = "nothing runs outside an owned turn"

    def __init__(self, world):
        super().__init__(world)
        self._latest, self._workers, self._admitting = {}, {}, set()

    def submitted(self, op):
        if op.name == "Admit":
            self._admitting.add(op.turn)

    def answered(self, op, answer):
        if grant := grant_in(op, answer):
            id, worker = grant.turn.id, op.request.worker_id
            self.require(self._workers.setdefault(id, worker) == worker, f"{id} has two workers")
        elif op.name == "Receive" and accepted(answer):
            for message in mail_in(answer):
                has_agent = self.mirror.sessions[message.to].agent
                self.require(not has_agent, f"a receiver took {message.id}, which is for a turn")
        elif op.turn and accepted(answer) and op.name not in _WHILE_STARTING:
            turn = self.mirror.turn_before(op.turn)
            admitted = turn.state != pb.TURN_STATE_STARTING or op.turn in self._admitting
            self.require(admitted, f"{op.turn} did #{op.number} before it was admitted")

    def stepped(self):
        turns = self.mirror.turns
        for id, old, turn in self.mirror.changes(turns):
            if old is None:
                self._check_start(id, turn)
            elif old.ended_at:
                self.require(turn.state == old.state, f"{id} had ended, and has changed")
        for id, old, message in self.mirror.changes(self.mirror.messages):
            if old is None and message.details.turn:
                turn = self.mirror.turn_before(beside(id, message.details.turn, "t"))
                self.require(turn and turn.session == message.sender, f"no turn sent {id}")

    def _check_start(self, id, turn):
        previous_id, self._latest[turn.session] = self._latest.get(turn.session), id
        previous = self.mirror.turns.get(previous_id)
        self.require(not previous or previous.ended_at, f"{id} started beside {previous_id}")
        session, owner = self.mirror.sessions[turn.session], self.mirror.owners[turn.session]
        epoch = previous.epoch if previous and previous.number > session.first_number else 0
        self.require(turn.epoch == epoch + 1, f"{id} reuses an epoch")
        may_run = session.agent and not session.archived and not owner.stopped
        self.require(may_run, f"{id} started in a session that takes no turns")

from tests.simulation.calls import HUMAN, accepted
from tests.simulation.promises.check import Check, grant_in, replies_in
from turnwire_api import v1 as pb


class Approvals(Check):
    promise = "only an approver approves, and once"

    def __init__(self, world):
        super().__init__(world)
        self._approved, self._answers, self._first_told = set(), {}, {}

    def submitted(self, op):
        if op.name == "Answer" and op.bearer is HUMAN and op.request.approve:
            self._approved.add(op.request.confirmation_id)
        elif op.name == "EndTurn" and op.request.unstarted:
            self._first_told = {id: t for id, t in self._first_told.items() if t != op.turn}

    def answered(self, op, answer):
        if op.name == "Answer" and accepted(answer):
            id, given = op.request.confirmation_id, op.request.request_id or op.number
            self.require(op.bearer is HUMAN, f"{op.bearer.name} answered {id}")
            self.require(self._answers.setdefault(id, given) == given, f"{id} took two answers")
        elif op.name == "RequestConfirmation" and accepted(answer):
            asked = answer.confirmation
            self.require(asked.prompt == op.request.prompt, f"{asked.id} is another question")
            if asked.outcome == pb.OUTCOME_APPROVED:
                self._told(asked.id, op.turn, True)
        grant = grant_in(op, answer)
        if grant and grant.turn.state == pb.TURN_STATE_STARTING:
            return  # It may not act on its results yet.
        for reply in replies_in(op, answer):
            if reply.outcome == pb.OUTCOME_APPROVED:
                self._told(reply.in_reply_to, grant.turn.id if grant else op.turn, bool(grant))

    def stepped(self):
        for id, _, message in self.mirror.changes(self.mirror.messages):
            if message.kind == pb.KIND_CONFIRMATION:
                is_approved = message.details.outcome == pb.OUTCOME_APPROVED
                self.require(not is_approved or id in self._approved, f"nobody approved {id}")

    def _told(self, id, turn_id, is_given):
        self.require(id in self._approved, f"{id} is shown as approved, and nobody approved it")
        turn, asked = self.mirror.turns.get(turn_id), self.mirror.messages.get(id)
        if is_given:
            self._check_unspent(id, turn_id)
        if turn and asked and (asked.to, asked.details.scope) == (turn.session, turn.work.scope):
            self._first_told.setdefault(id, turn_id)

    def _check_unspent(self, id, turn_id):
        first = self._first_told.get(id, turn_id)
        was_lost = first != turn_id and self.mirror.turns[first].state == pb.TURN_STATE_LOST
        self.require(not was_lost, f"the approval of {id} went to {first}, and now to {turn_id}")

from tests.simulation.calls import HUMAN, accepted
from tests.simulation.mirror import beside
from tests.simulation.promises.check import Check
from turnwire_api import v1 as pb

_OUTCOMES = (pb.OUTCOME_UNSPECIFIED, pb.OUTCOME_OK, pb.OUTCOME_EXPIRED, pb.OUTCOME_WITHDRAWN)


class Questions(Check):
    promise = "a question takes one response, from an approver or its requester, and never approves"

    def __init__(self, world):
        super().__init__(world)
        self._responses, self._senders = {}, {}
        self._served = {}
        """For each request and question that a turn made: the request that this turn served."""

    def answered(self, op, answer):
        if op.name == "Answer" and accepted(answer):
            id = op.request.confirmation_id
            self.require(not self.mirror.message_before(id).is_question, f"Answer settled {id}")
        elif op.name == "Respond" and accepted(answer):
            id, given = op.request.question_id, op.request.request_id or op.number
            self.require(self.mirror.message_before(id).is_question, f"Respond settled {id}")
            self.require(self._responses.setdefault(id, given) == given, f"{id} took two responses")
            may = op.bearer is HUMAN or op.bearer.name == self._requester(id)
            self.require(may, f"{op.bearer.name} responded to {id}")
            self.world.reached["response of a requester"] += op.bearer is not HUMAN

    def stepped(self):
        for id, old, message in self.mirror.changes(self.mirror.messages):
            details = message.details
            if old is None and message.expects_reply:
                self._senders[id] = message.sender
                self._served[id] = details.source or beside(id, details.scope)
            if message.is_question:
                self.require(details.outcome in _OUTCOMES, f"{id} has ended as {details.outcome}")

    def _requester(self, id):
        while id in self._senders and not self._senders[id].startswith("@"):
            id = self._served[id]
        return self._senders.get(id)

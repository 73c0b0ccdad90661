"""Mail that the store shows as delivered has reached a client, unless a fault came between."""

from tests.simulation.calls import accepted, mail_in
from tests.simulation.mirror import beside, project_of
from tests.simulation.promises.check import Check, grant_in, replies_in
from turnwire_api import v1 as pb

_MAIL = {"OpenInbox": "messages", "Boundary": "steering"}


class Handovers(Check):
    promise = "delivered mail was handed over"

    def __init__(self, world):
        super().__init__(world)
        self._shown, self._someone_left = set(), False

    def hung_up(self):
        self._someone_left = True

    def answered(self, op, answer):
        self._shown.update(reply.id for reply in replies_in(op, answer))
        if grant := grant_in(op, answer):
            self._shown.add(grant.message.id)
        elif op.name == "Receive" and accepted(answer):
            self._shown.update(message.id for message in mail_in(answer))
        elif op.name in _MAIL and accepted(answer):
            self._shown.update(message.id for message in getattr(answer, _MAIL[op.name]))
        elif op.name == "RequestConfirmation" and accepted(answer):
            id = answer.confirmation.id
            self._shown.add(beside(id, self.mirror.messages[id].details.reply))

    def stepped(self):
        if not self.world.settled:  # A parked project hears later that a caller has left.
            return
        someone_left, self._someone_left = self._someone_left, False
        if someone_left:
            return
        for id, old, message in self.mirror.changes(self.mirror.messages):
            is_local = message.to.startswith(f"{project_of(id)}/")
            is_pushed = message.is_job_or_alarm or message.details.live_answer
            was_waiting = not old or old.state < pb.DELIVERY_STATE_CLAIMED
            if message.state == pb.DELIVERY_STATE_DELIVERED and was_waiting and is_local:
                self.require(is_pushed or id in self._shown, f"{id} was delivered to nobody")

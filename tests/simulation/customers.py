"""Heavy use of the plain mailboxes, where other clients seldom build up a queue."""

from tests.simulation import cast
from tests.simulation.calls import HUMAN, SERVICE, op
from turnwire_api import v1 as pb


class Customers:
    def __init__(self, dice, send):
        self._dice, self._send = dice, send
        self._tells, self._asks = dice.pick((0, 0), (0, 0), (0.5, 0), (0.3, 0.3), (0, 0.5))
        # The short cut is for a mailbox with one receiver, and p/box has two.
        self._mailbox = dice.choice(cast.MAILBOXES) if self._asks else "q/box"

    def act(self):
        dice = self._dice
        if dice.chance(self._tells):
            texts = [dice.id() for _ in range(dice.pick(1, 2, 4))]
            to = [self._mailbox] * len(texts)
            self._send(op("BatchSend", SERVICE, to=to, texts=texts, request_id=dice.id()))
        if dice.chance(self._asks):
            fields = {"to": self._mailbox, "kind": pb.KIND_REPLY_REQUIRED, "body": dice.body()}
            self._send(op("Send", dice.pick(HUMAN, HUMAN, SERVICE), request_id=dice.id(), **fields))

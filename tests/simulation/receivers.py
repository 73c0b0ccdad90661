"""Services that take mail from plain mailboxes."""

from tests.simulation.calls import FLEET, accepted, is_outage, mail_in, op
from tests.simulation.process import Process
from turnwire_api import v1 as pb


class Receiver:
    def __init__(self, world, dice, send, session):
        self.process = Process(world, send, "receiver")
        self._world, self._dice, self._send = world, dice, self.process.send
        self._clumsiness = dice.pick(0.0, 0.7)
        self.session = session
        self._id, self._stream = dice.id(), None
        self._owed = {}
        """What it has been given and has not settled, and whether that takes a reply."""

    def act(self):
        dice = self._dice
        if dice.chance(0.3):
            self._subscribe()
        if self._stream and dice.chance(0.03):
            self._world.hang_up(self._stream)
        if not self._owed or dice.chance(0.5):
            return
        if not self._clumsiness and dice.chance(0.5):
            self._acknowledge_oldest(dice.pick(1, 2, 3, 100))
            return
        id = dice.choice(sorted(self._owed))
        if dice.chance(self._clumsiness):
            self._send(op("UpdateDeliveries", FLEET, receiver_id=self._id, return_ids=[id]))
        elif dice.chance(0.5):
            self._settle(id, dice.pick("", "", "broken"))
        elif dice.chance(0.4):
            self._send(op("Acknowledge", FLEET, receiver_id=self._id, message_ids=[id]))
        else:
            fields = {dice.pick("renew_ids", "return_ids"): [id], "close": dice.chance(0.2)}
            self._send(op("UpdateDeliveries", FLEET, receiver_id=self._id, **fields))

    def finish(self):
        for id in (owed := sorted(self._owed)):
            self._settle(id, "")
        return self._subscribe() or bool(owed)

    def _subscribe(self):
        session = self._world.mirror.sessions[self.session]
        if session.agent or session.archived or (self._stream and not self._stream.done):
            return False
        fields = {"receiver_id": self._id, "window": self._dice.pick(1, 2, 0, 0)}
        fields["compact"] = self._dice.chance(0.5)
        receive = op("Receive", FLEET, then=self._hear, sessions=[self.session], **fields)
        self._stream = self._send(receive)
        return True

    def _hear(self, response):
        for message in mail_in(response) if accepted(response) else ():
            self._owed[message.id] = message.kind == pb.KIND_REPLY_REQUIRED

    def _acknowledge_oldest(self, most):
        ids = [id for id, takes_reply in self._owed.items() if not takes_reply][:most]
        for id in ids:
            del self._owed[id]
        if ids:
            self._send(op("Acknowledge", FLEET, receiver_id=self._id, message_ids=ids))

    def _settle(self, id, error):
        def retain(answer):
            if is_outage(answer):
                self._owed[id] = takes_reply

        if takes_reply := self._owed.pop(id):
            fields = {"message_id": id, "error": error, "request_id": self._dice.id()}
            self._send(op("Reply", FLEET, then=retain, receiver_id=self._id, **fields))
        else:
            self._send(op("Acknowledge", FLEET, receiver_id=self._id, message_ids=[id]))

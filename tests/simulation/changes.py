"""Calls that cancel one request, or that change or delete a session."""

from tests.simulation import cast
from tests.simulation.calls import HUMAN, SERVICE, op


class Changes:
    def __init__(self, mirror, dice):
        self._mirror, self._dice = mirror, dice

    def cancel_request(self):
        dice, mirror = self._dice, self._mirror
        id = dice.recent(list(mirror.open if dice.chance(0.8) else mirror.messages))
        return op("CancelRequest", dice.pick(HUMAN, SERVICE), message_id=id, tree=dice.chance(0.5))

    def update(self):
        dice = self._dice
        labels = {"values": {"version": dice.id()}}
        return op("UpdateSession", name=cast.anyone(dice), labels=labels, request_id=dice.id())

    def delete(self):
        dice = self._dice
        fields = {"tree": dice.chance(0.7), "request_id": dice.id()}
        return op("DeleteSession", name=cast.anyone(dice), **fields)

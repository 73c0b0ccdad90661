"""Whoever lost a lease gets nothing until it is heard from again."""

import math

from tests.simulation.calls import STREAMS, accepted, mail_in
from tests.simulation.promises.check import Check, grant_in
from turnwire_api import v1 as pb


class Silence(Check):
    """Any call counts as being heard from. After a fault, the server may forget who was silent."""

    gives_last = True
    """Whether a step gives work only after it has found whose lease has run out."""

    def __init__(self, world):
        super().__init__(world)
        self.holders = {}
        """The client that was last given each turn or message."""
        self._heard, self._given, self._silent = set(), [], {}

    def submitted(self, op):
        self._heard.add(self.speaker(op))

    def stepping(self):
        self._heard.update(self.speaker(op) for op in self.world.open if op.call.sink.unapplied)

    def answered(self, op, answer):
        if op.name in STREAMS and accepted(answer) and answer.HasField("lease"):
            self._heard.add(self.speaker(op))  # The server has opened its stream anew.
        self._given += [(id, self.speaker(op)) for id in self.given_in(op, answer)]

    def stepped(self):
        heard, given, self._heard, self._given = self._heard, self._given, set(), []
        listening = {self.speaker(op) for op in self.world.open if op.name in STREAMS}
        earlier = set(self._silent)
        for id in self.lapsed():
            if id in self.holders:
                self._silent.setdefault(self.holders[id], id)
        self._silent = {
            client: id
            for client, id in self._silent.items()
            if self.world.settled and client in listening - heard
        }
        self.world.reached[f"a step that tests: {self.promise}"] += bool(self._silent)
        for id, client in given:
            lost = self._silent.get(client) if self.gives_last or client in earlier else None
            self.require(not lost, f"{client} lost {lost}, has not spoken since, and is given {id}")
            self.holders[id] = client


class SilentWorkers(Silence):
    promise = "a worker that lost a lease gets nothing until it is heard from"

    def __init__(self, world):
        super().__init__(world)
        self._reported = set()

    def submitted(self, op):
        super().submitted(op)
        if op.name == "ReportError":
            self._reported.add(op.request.error)

    def speaker(self, op):
        if op.turn:
            return self.holders.get(op.turn)
        return getattr(op.request, "worker_id", "") or getattr(op.request, "receiver_id", "")

    def given_in(self, op, answer):
        grant = grant_in(op, answer)
        return [grant.turn.id] if grant else []

    def lapsed(self):
        for id, old, turn in self.mirror.changes(self.mirror.turns):
            by_call = turn.ended_by_worker or turn.error in self._reported
            if old and not old.ended_at and turn.state == pb.TURN_STATE_LOST and not by_call:
                yield id


class SilentReceivers(Silence):
    promise = "a receiver that lost a lease gets nothing until it is heard from"
    gives_last = False

    def __init__(self, world):
        super().__init__(world)
        self._spoke_at = {}

    def submitted(self, op):
        super().submitted(op)
        self._spoke_at[self.speaker(op)] = self.world.now

    def hung_up(self):
        """What a closed stream held goes back in slices, which can outlast its lease."""
        listening = {self.speaker(op) for op in self.world.open if op.name == "Receive"}
        self.holders = {id: client for id, client in self.holders.items() if client in listening}

    def speaker(self, op):
        return getattr(op.request, "receiver_id", "")

    def given_in(self, op, answer):
        is_mail = op.name == "Receive" and accepted(answer)
        return [message.id for message in mail_in(answer)] if is_mail else []

    def lapsed(self):
        """Mail that has left a receiver's hands. If that made no call, its lease ran out."""
        lease = self.world.limits.lease_seconds
        for id, old, new in self.mirror.changes(self.mirror.messages):
            if old and old.state == pb.DELIVERY_STATE_DELIVERED:
                is_back = new.state in (pb.DELIVERY_STATE_QUEUED, pb.DELIVERY_STATE_DEAD)
                has_left = (is_back and new.attempts == old.attempts) or new.attempts > old.attempts
                # Mail may go back over several steps, and its receiver may speak meanwhile.
                spoke_at = self._spoke_at.get(self.holders.get(id), -math.inf)
                if has_left and spoke_at < old.delivered_at + lease <= self.world.now:
                    yield id

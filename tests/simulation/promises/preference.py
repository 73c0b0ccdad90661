"""Work that was given up prefers another. Each check objects only if another was surely free."""

import math
from collections import Counter, defaultdict

from tests.simulation.calls import accepted, mail_in
from tests.simulation.promises.check import Check, grant_in
from turnwire_api import v1 as pb

_GIVEN_UP = (pb.TURN_STATE_LOST, pb.TURN_STATE_CANCELLED)


class AnotherWorker(Check):
    promise = "a lost turn's work prefers another worker"

    def __init__(self, world):
        super().__init__(world)
        self._workers, self._latest, self._granted = {}, {}, []
        self._attached_at = {}
        self._doubted = set()
        """Workers that may have lost something: a turn, or the lease of a job."""

    def submitted(self, op):
        if op.name == "Attach":
            self._attached_at[op.request.worker_id] = self.world.now
        if op.name == "StartJob":
            self._doubted.add(self._workers[op.turn])

    def answered(self, op, answer):
        if (grant := grant_in(op, answer)) and grant.turn.id not in self._workers:
            self._workers[grant.turn.id] = op.request.worker_id
            self._granted.append(grant.turn.id)

    def stepped(self):
        turns, granted, self._granted = self.mirror.turns, self._granted, []
        changes = self.mirror.changes(turns)
        self._doubted.update(_name(turn.worker) for *_, turn in changes if turn.state in _GIVEN_UP)
        for id, old, turn in changes:
            if old is None:
                previous, self._latest[turn.session] = self._latest.get(turn.session), id
                if (
                    previous
                    and turn.previous
                    and turns[previous].state == pb.TURN_STATE_LOST
                    and not turns[previous].retried
                    and id in granted
                ):
                    self._check_retry(id, previous)

    def _check_retry(self, id, lost):
        turns, worker = self.mirror.turns, self._workers[id]
        if _name(turns[lost].worker) != worker or not self.world.settled:
            return
        # A grant may have been parked while a turn ended that its worker then still had.
        since = turns[id].started_at if self.world.parks_at_every_read else math.inf
        loads = Counter(_name(t.worker) for t in turns.values() if not 0 < t.ended_at < since)
        for other in (op.request for op in self.world.open if op.name == "Attach"):
            name = other.worker_id
            is_free = name not in self._doubted and loads[name] < other.capacity
            is_free &= not other.draining
            if self.world.parks_at_every_read:  # A grant may have been parked before it came.
                is_free &= self._attached_at[name] < turns[id].started_at
            self.require(not is_free, f"{worker} lost {lost}, and is given {id} before {name}")


def _name(stored):
    return stored.rpartition("/")[2]


class AnotherReceiver(Check):
    promise = "mail that was given up prefers another receiver"

    def __init__(self, world):
        super().__init__(world)
        self._takers = defaultdict(list)
        """The streams that have been given each message, in order."""
        self._given, self._sound_until, self._remembered = [], {}, set()

    def answered(self, op, answer):
        if op.name != "Receive" or not accepted(answer):
            return
        if answer.HasField("lease"):
            self._sound_until[op] = self.world.elapsed + self.world.limits.lease_seconds
        for message in mail_in(answer):
            self._takers[message.id].append(op)
            self._given.append(message)

    def stepped(self):
        given, self._given = self._given, []
        if not self.world.settled:  # The server may have forgotten who had what.
            self._remembered.clear()
            return
        for message in given:
            *earlier, taker = self._takers[message.id]
            if message.id in self._remembered and earlier[-1] is taker:
                free = [op.request.receiver_id for op in self._free_for(message)]
                self.require(not free, f"{message.id} is back where it was, and not with {free}")
            self._remembered.add(message.id)

    def _free_for(self, message):
        """Receivers that hold nothing, never had it, and are too new to have lost a lease."""
        unfit = {op.request.receiver_id for op in self._takers[message.id]}
        for id, takers in self._takers.items():
            held = self.mirror.message_before(id), self.mirror.messages.get(id)
            if any(one and one.state == pb.DELIVERY_STATE_DELIVERED for one in held):
                unfit.add(takers[-1].request.receiver_id)
        for op in self.world.open:
            is_sound = self._sound_until.get(op, 0.0) > self.world.elapsed
            serves = is_sound and message.to in op.request.sessions
            if serves and op.request.receiver_id not in unfit:
                yield op

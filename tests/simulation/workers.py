"""Workers that run turns and jobs, lose their streams, freeze, die, and come back from the dead."""

from tests.simulation import cast
from tests.simulation.calls import FLEET, accepted, is_outage, op
from tests.simulation.process import Process
from tests.simulation.turns import HeldTurn


class Worker:
    def __init__(self, world, dice, send, menu, is_durable):
        """A durable one begins each turn with a step or a question."""
        self._is_durable = is_durable
        self.process = Process(world, send, "worker")
        self._world, self._dice, self._send = world, dice, self.process.send
        self._next = menu
        self._stale = []
        """Turns that have ended, and those of its earlier lives."""
        self._be_born()

    def keep_alive(self):
        """Returns whether it had to attach."""
        for id in [id for id, turn in self._turns.items() if turn.over]:
            self._stale.append(self._turns.pop(id))
        if self._stream is None or self._stream.done:
            attach = op("Attach", FLEET, then=self._hear, turn_ids=self._turns, **self._traits)
            self._stream = self._send(attach)
            return True
        if abs(self._world.now - self._renewed) > self._world.limits.lease_seconds / 3:
            self._renew(self._id, [*self._turns, *self._jobs])
            self._renewed = self._world.now
        return False

    def act(self):
        dice = self._dice
        for turn in list(self._turns.values()):
            if turn.is_waiting and dice.chance(0.05):
                self._world.hang_up(dice.choice(turn.waits))
            elif dice.chance(0.05 if turn.is_waiting else 0.75):
                self._send(self._choose(turn))
        if self._jobs and dice.chance(0.15):
            self._finish_job(dice.choice(list(self._jobs)))
        if self._stale and dice.chance(0.08):
            self._send(self.stale_call())
        if self._traits["draining"]:
            self._drain()
        elif dice.chance(0.02):
            self._traits["draining"] = True
            self.disconnect()

    def _drain(self):
        turns = [turn for turn in self._turns.values() if not turn.over]
        if not turns:
            self.die()
        elif self._dice.chance(0.5):
            self._send(self._dice.choice(turns).hand_back())

    def stale_call(self):
        if not self._stale or not self.process.runs():
            return None
        self._world.note("stale worker")
        turn = self._dice.recent(self._stale)
        if self._dice.chance(0.2):
            self._renew(turn.grant.turn.worker_id, [turn.grant.turn.id])
        return self._next()(turn)

    def finish(self):
        """Behaves well: it ends all that it can, and leaves its waits alone."""
        if self._traits["draining"]:
            self._traits["draining"] = False
            self.disconnect()
            return True
        turns = [turn for turn in self._turns.values() if not turn.is_waiting]
        for turn in turns:
            if self._is_durable and turn.admitted and not (turn.cancelled or turn.has_acted):
                self._send(turn.begin_step())
            else:
                self._send(turn.complete() if turn.admitted or turn.cancelled else turn.admit())
        for job in (jobs := list(self._jobs)):
            self._finish_job(job)
        return bool(turns or jobs)

    def disconnect(self):
        if self._stream:
            self._world.hang_up(self._stream)

    def die(self):
        self._world.note("worker death")
        self.process.thaw()
        self.disconnect()
        for turn in self._turns.values():
            for wait in turn.waits:
                self._world.hang_up(wait)
            self._stale.append(turn)
        self._be_born()

    def _be_born(self):
        dice = self._dice
        self._id, self._stream, self._renewed = dice.id(), None, 0.0
        self._turns, self._jobs = {}, {}
        self._traits = {
            "agent": cast.AGENT,
            "draining": False,
            "worker_id": self._id,
            "capacity": dice.pick(1, 2, 8),
            "restores": dice.chance(0.3),
            "steers": dice.chance(0.7),
            "continues": dice.chance(0.3),
        }

    def _choose(self, turn):
        if turn.cancelled and self._dice.chance(0.5):
            return turn.end()
        if not turn.admitted and self._dice.chance(0.6):
            return turn.admit()
        if turn.plans and self._dice.chance(0.95 if self._is_durable else 0.7):
            return turn.plans.pop()()
        if turn.is_being_steered and self._dice.chance(0.3):
            return turn.boundary()
        return self._next()(turn)

    def _hear(self, event):
        if not accepted(event):
            return
        if event.HasField("grant"):
            turn = HeldTurn(self._world, self._dice, event.grant, self._jobs, self._is_durable)
            self._turns.setdefault(event.grant.turn.id, turn)
        elif turn := self._turns.get(event.cancelled.turn_id):
            turn.cancelled = True

    def _renew(self, worker, ids):
        for project in cast.PROJECTS:
            if own := [id for id in ids if id.startswith(f"{project}:")]:
                call = op("RenewLeases", FLEET, then=self._stop_stale, worker_id=worker, ids=own)
                call.project = project
                self._send(call)

    def _stop_stale(self, answer):
        for id in answer.stale_ids if accepted(answer) else ():
            if id in self._turns:
                self._turns[id].cancelled = True

    def _finish_job(self, job):
        def forget(answer):
            if not is_outage(answer):
                self._jobs.pop(job, None)

        fields = {"receiver_id": self._id, "request_id": self._dice.id()}
        self._send(op("Reply", FLEET, then=forget, message_id=job, **fields))

"""Between the clients and the server: delays, duplicates, and retries after an outage."""

from dataclasses import replace

from tests.simulation.calls import STREAMS, is_outage


class Network:
    def __init__(self, world, dice):
        self._world, self._dice = world, dice
        self.unreliable = True
        self._delayed = []

    def send(self, op):
        world, dice = self._world, self._dice
        if self.unreliable and op.name not in STREAMS:
            self._retry_after_outage(op)
            if dice.chance(0.06):
                world.note("duplicate")
                self._delayed.append(replace(op, then=None))
            if dice.chance(0.08):
                world.note("delay")
                self._delayed.append(op)
                return op
        return world.submit(op)

    def deliver(self):
        delayed, self._delayed = self._delayed, []
        for op in delayed:
            if self.unreliable and self._dice.chance(0.6):
                self._delayed.append(op)
            elif not op.done:  # Its caller has not hung up.
                self._world.submit(op)

    def _retry_after_outage(self, op):
        then, again = op.then, replace(op, then=None)

        def retry(answer):
            if is_outage(answer):
                self._delayed.append(again)
            if then:
                then(answer)

        op.then = retry

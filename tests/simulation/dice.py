"""All of a run's randomness, from its seed."""

import random
from itertools import accumulate

from google.protobuf.duration_pb2 import Duration

from turnwire_api import v1 as pb


class Dice(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self._ids = 0
        self._favourites = None

    def chance(self, probability):
        return self.random() < probability

    def pick(self, *options):
        return self.choice(options)

    def favourite(self, options):
        """Each seed keeps returning to a few, so that its commands collide."""
        self._favourites = self._favourites or self.sample(options, self.pick(1, 2, 3, 6))
        return self.choice(self._favourites if self.chance(0.7) else options)

    def recent(self, items, default=""):
        """Mostly one of the latest."""
        if not items:
            return default
        return self.choice(items[-4:] if self.chance(0.8) else items)

    def some(self, items, most=3):
        return self.sample(items, self.randint(1, min(most, len(items)))) if items else []

    def id(self):
        self._ids += 1
        return f"r{self._ids}"

    def body(self):
        """One in twenty is too large to stay in memory."""
        return pb.Body(text=self.id() + "." * (3000 if self.chance(0.05) else 0))

    def duration(self, probability):
        return Duration(seconds=self.pick(1, 2, 5)) if self.chance(probability) else None

    def menu(self, weights):
        """Each seed leaves some actions out and favours others, to reach further with the rest."""
        actions = list(weights)
        factors = (weight * self.pick(0.02, 0.02, 1, 1, 1, 3, 10) for weight in weights.values())
        totals = list(accumulate(factors))
        return lambda: self.choices(actions, cum_weights=totals)[0]

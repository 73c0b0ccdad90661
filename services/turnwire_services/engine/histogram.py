"""Counts of values by bucket, in plain numbers."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence


class Histogram:
    def __init__(self, bounds: Sequence[float]) -> None:
        self.bounds = bounds
        self.counts = [0] * (len(bounds) + 1)
        self.sum = 0.0

    def observe(self, value: float) -> None:
        self.counts[bisect_left(self.bounds, value)] += 1
        self.sum += value

    def observe_all(self, values: list[float]) -> None:
        values.sort()
        self.sum += sum(values)
        start = 0
        while start < len(values):
            bucket = bisect_left(self.bounds, values[start])
            last = bucket == len(self.bounds)
            end = len(values) if last else bisect_right(values, self.bounds[bucket])
            self.counts[bucket] += end - start
            start = end

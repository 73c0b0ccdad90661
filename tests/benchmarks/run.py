"""What a benchmark is given: its sizes, a place for data, and somewhere to put samples."""

import itertools
import shutil
from collections import defaultdict
from contextlib import contextmanager

import psutil

from tests.processes import ServerProcess


class Run:
    def __init__(
        self, folder, *, rounds, divisor=1, peers=True, release=False, stores=("sqlite",), cases=()
    ):
        self.rounds, self.peers = range(rounds), peers
        self.release, self.stores, self.cases = release, stores, cases
        self.samples = defaultdict(list)
        self.systems = {}
        self._folder, self._divisor = folder, divisor
        self._numbers = itertools.count()

    def size(self, full):
        return max(1, full // self._divisor)

    def record(self, figure, value, unit, remark=""):
        self.samples[figure].append(value)
        print(f"  {figure:<28}{value:>12,.2f} {unit}  {remark}".rstrip(), flush=True)

    def record_throughput(self, figure, result):
        cpu = f"server {result.server_cpu_us:.1f} µs, client {result.client_cpu_us:.1f} µs"
        self.record(figure, result.per_second, "a second", f"CPU for each: {cpu}")

    def record_memory(self, figure, server):
        self.record(figure, psutil.Process(server.process.pid).memory_info().rss / 1e6, "MB")

    @contextmanager
    def folder(self):
        """Every system keeps its data in one of these, so they all sync to the same disk."""
        folder = self._folder / str(next(self._numbers))
        folder.mkdir(parents=True)
        yield folder
        shutil.rmtree(folder)

    @contextmanager
    def turnwire(self, program=ServerProcess):
        with self.folder() as folder, program(folder) as server:
            yield server

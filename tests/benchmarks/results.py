"""The samples of full runs, kept by benchmark so that one can be run again alone."""

import json
import os
import platform
import sqlite3
import tempfile
import time
from importlib.metadata import version
from pathlib import Path
from statistics import median

import psutil

from tests.benchmarks.program import output_of


class Results:
    def __init__(self, path):
        self._path = path
        self.benchmarks = json.loads(path.read_text()) if path.exists() else {}

    def forget(self, name):
        self.benchmarks.pop(name, None)
        self._save()

    def keep(self, name, run):
        self.benchmarks[name] = {
            "samples": run.samples,
            "systems": {"Turnwire": _turnwire(), **run.systems},
            "rounds": len(run.rounds),
            "commit": output_of("git", "rev-parse", "--short", "HEAD"),
            "hardware": _hardware(self._path.parent),
            "fsync_ms": _fsync_ms(self._path.parent),
        }
        self._save()

    def median(self, benchmark, figure):
        return median(self.benchmarks[benchmark]["samples"][figure])

    def each(self, field):
        return [benchmark[field] for benchmark in self.benchmarks.values()]

    def best_redis(self):
        """The figure of the pipeline depth with the highest median."""
        samples = self.benchmarks["mailboxes"]["samples"]
        figures = [each for each in samples if each.startswith("redis ")]
        return max(figures, key=lambda figure: self.median("mailboxes", figure))

    def _save(self):
        draft = self._path.with_suffix(".draft")
        draft.write_text(json.dumps(self.benchmarks, indent=1))
        draft.replace(self._path)


def _turnwire():
    parts = f"grpcio {version('grpcio')}, SQLite {sqlite3.sqlite_version}"
    return {
        "version": f"{version('turnwire')}, {parts}",
        "sync": "SQLite's WAL with `synchronous = FULL`: a sync for every commit",
    }


def _hardware(folder):
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    memory = psutil.virtual_memory().total / 2**30
    disk = output_of("findmnt", "--noheadings", "--output", "FSTYPE", "--target", folder)
    return (
        f"{os.cpu_count()} cores ({next(models, platform.machine())}), {memory:.0f} GiB, "
        f"{platform.system()}, {disk}, Python {platform.python_version()}"
    )


def _fsync_ms(folder):
    times = []
    with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
        for _ in range(50):
            file.write(bytes(4096))
            start = time.perf_counter()
            os.fsync(file)
            times.append(time.perf_counter() - start)
    return median(times) * 1000

"""Runs the benchmarks. docs/performance.md gives the method."""

import argparse
import tempfile
from pathlib import Path

import uvloop

from tests.benchmarks import mailboxes
from tests.benchmarks.run import QUICK_DIVISOR, Run

BENCHMARKS = {"mailboxes": mailboxes}
FOLDER = Path(__file__).parents[2] / "build/benchmarks"

parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME")
parser.add_argument("--quick", action="store_true")
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--no-peers", action="store_true")
options = parser.parse_args()
FOLDER.mkdir(parents=True, exist_ok=True)
for name in options.names or BENCHMARKS:
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        divisor = QUICK_DIVISOR if options.quick else 1
        run = Run(Path(folder), rounds=options.rounds, divisor=divisor, peers=not options.no_peers)
        uvloop.run(BENCHMARKS[name].measure(run))

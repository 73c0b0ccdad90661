"""Runs the benchmarks. docs/performance.md gives the method."""

import argparse
import gc
import importlib
import sys
import tempfile
import time
import traceback
from pathlib import Path

import uvloop

from tests.benchmarks import report
from tests.benchmarks.program import ROOT
from tests.benchmarks.results import Results
from tests.benchmarks.run import Run
from tests.benchmarks.targets import ROWS, STORES

FOLDER = ROOT / "build/benchmarks"
QUICK_DIVISOR = 50
ROUNDS = 3


def parse():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(ROWS)} (default: all)")
    add("--quick", action="store_true", help="a fiftieth of the work, to see that it runs")
    add("--rounds", type=int, default=ROUNDS, metavar="N", help="default: %(default)s")
    add("--no-peers", action="store_true", help="measure only Turnwire")
    add("--write-docs", action="store_true", help="write the page; run only what is named")
    add("--release", action="store_true", help="turns: alternate with the released server")
    add("--store", choices=STORES, help="stalls: only this store")
    add("--case", action="append", metavar="TEXT", help="stalls: only cases that begin with this")
    add("--divisor", type=int, metavar="N", help="do one part in N of the work")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in ROWS]:
        parser.error(f"no benchmark is called {unknown[0]}: choose from {', '.join(ROWS)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if options.divisor is None:
        options.divisor = QUICK_DIVISOR if options.quick else 1
    if options.divisor < 1:
        parser.error("--divisor must be at least 1")
    is_partial = options.divisor > 1 or options.no_peers or options.store or options.case
    options.full = options.rounds >= ROUNDS and not is_partial
    if options.write_docs and not options.full:
        parser.error(f"--write-docs takes only full runs, with peers and {ROUNDS} rounds or more")
    return options


def measure(name, options, results):
    benchmark = importlib.import_module(f"{__package__}.{name}")
    if options.full:
        results.forget(name)  # A failure must not leave an older figure standing.
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        run = Run(
            Path(folder),
            rounds=options.rounds,
            divisor=options.divisor,
            peers=not options.no_peers,
            release=options.release,
            stores=[options.store] if options.store else STORES,
            cases=options.case or (),
        )
        uvloop.run(benchmark.measure(run))
    gc.collect()  # gRPC goes on using a closed loop for as long as one of its calls is left.
    if options.full:
        results.keep(name, run)


def main():
    options = parse()
    FOLDER.mkdir(parents=True, exist_ok=True)
    results, failed = Results(FOLDER / "results.json"), []
    for name in options.names or ([] if options.write_docs else ROWS):
        print(name, flush=True)
        start = time.monotonic()
        try:
            measure(name, options, results)
        except Exception:
            traceback.print_exc()
            failed.append(name)
        print(f"  ({time.monotonic() - start:.0f} s in all)")
    if options.full and results.benchmarks:
        print(f"\n{report.table(results)}")
    if failed:
        sys.exit(f"failed: {' '.join(failed)}")
    if options.write_docs:
        report.write_docs(results, ROOT / "docs/performance.md")


main()

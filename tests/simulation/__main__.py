"""Runs many seeds, or replays one: `python -m tests.simulation --first 17 --seeds 1 --trace`."""

import argparse
import gc
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from tests.simulation import trace
from tests.simulation.linked.run import simulate_linked
from tests.simulation.run import STEPS
from tests.simulation.twins import simulate_both_ways


def run_seed(seed, steps, traced, linked):
    if linked:
        record = simulate_linked(seed)
        violation, shown = next(iter(record.violations), None), record.lines() if traced else []
    else:
        result = simulate_both_ways(seed, steps)
        violation, shown = result.violation, trace.lines(result.world) if traced else []
    if violation:
        sort = "--linked" if linked else f"--steps {steps}"
        replay = f"python -m tests.simulation --first {seed} --seeds 1 {sort} --trace"
        shown += [f"seed {seed} breaks {violation}", f"  replay: {replay}"]
    return bool(violation), shown


def collect_seldom():
    gc.set_threshold(100_000)  # A run keeps its whole trace, so most collections find nothing.


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulation", description=__doc__)
    parser.add_argument("--seeds", type=int, default=1000, help="how many seeds to run")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=1, help="how many processes run them")
    parser.add_argument("--steps", type=int, default=STEPS, help="steps before the faults stop")
    parser.add_argument("--trace", action="store_true", help="print every call and answer")
    parser.add_argument("--linked", action="store_true", help="run two whole, linked servers")
    options = parser.parse_args()
    seeds, started = range(options.first, options.first + options.seeds), time.monotonic()
    run = partial(run_seed, steps=options.steps, traced=options.trace, linked=options.linked)
    failures = 0
    with ProcessPoolExecutor(options.jobs, initializer=collect_seldom) as pool:
        for failed, shown in pool.map(run, seeds, chunksize=20):
            failures += failed
            if shown:
                print("\n".join(shown), flush=True)
    print(f"{len(seeds)} seeds, {failures} failed, in {time.monotonic() - started:.0f} s")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())

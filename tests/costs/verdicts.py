"""Compares a case's work in a small world with its work in one ten times as large."""

from tests.costs.meter import MEASURES, growth
from tests.costs.site import measure

SMALL, TIMES = 200, 10
# The small world has at least 100 of everything, which may fill only half of a slice.
STEP_GROWTH = 2.5
TOTAL_GROWTH = 1.5
NOISE = {"lines": 500, "rows": 20, "instructions": 1_000, "bytes": 8_192}
_LARGEST_RECORD = 64 * 1024


def compare(cases, folder):
    """Returns each case's work in the two worlds, by its name."""
    small, large = (measure(cases, n, folder / str(n)) for n in (SMALL, SMALL * TIMES))
    return {case.name: (small[case.name], large[case.name]) for case in cases}


def faults(case, small, large):
    """Says what grew more than it may, and under which lines. It is empty if nothing did."""
    # A job that grows may cost twice as much for each item, since less of it is in memory.
    allowed = {"step": STEP_GROWTH, "total": 2 * TIMES if case.grows else TOTAL_GROWTH}
    found = []
    for part, times in allowed.items():
        before, after = getattr(small, part), getattr(large, part)
        grown = [m for m in MEASURES if after[m] > times * before[m] + NOISE[m]]
        if case.rewrites and after["bytes"] <= _LARGEST_RECORD:
            grown = [measure for measure in grown if measure != "bytes"]
        if grown:
            amounts = ", ".join(f"{before[m]:,} to {after[m]:,} {m}" for m in grown)
            found.append(f"its {'largest step' if part == 'step' else part} grew from {amounts}")
            profile = f"{part}_profile"
    if found:
        found += growth(getattr(small, profile), getattr(large, profile))
    return "\n".join(found)


def report(cases, results):
    lines = []
    for case in cases:
        small, large = results[case.name]
        steps = f"{small.step['lines']:,} to {large.step['lines']:,}"
        totals = f"{small.total['lines']:,} to {large.total['lines']:,}"
        found = faults(case, small, large)
        lines.append(
            f"{'GROWS' if found else 'ok':<6}{case.name} | step {steps}, total {totals} lines"
        )
        lines += (f"      {line}" for line in found.splitlines())
    return "\n".join(lines)

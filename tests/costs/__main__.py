"""Counts the work of some cases, and shows where it grows: `python -m tests.costs Watch Peek`."""

import logging
import sys
import tempfile
from pathlib import Path

from tests.costs.cases import CASES
from tests.costs.verdicts import compare, report

cases = [case for case in CASES if case.name.startswith(tuple(sys.argv[1:] or [""]))]
if not cases:
    sys.exit(f"no case's name begins with {' or '.join(sys.argv[1:])}: see tests/costs/cases.py")
logging.getLogger().addHandler(logging.NullHandler())
with tempfile.TemporaryDirectory() as folder:
    results = compare(cases, Path(folder))
print(report(cases, results))

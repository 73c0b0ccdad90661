"""Runs FILE python -m MODULE ARGUMENTS, with the clock set back by the seconds in that file."""

import runpy
import sys
import time
from pathlib import Path

file, _, _, module, *arguments = sys.argv[1:]
true_time = time.time
time.time = lambda: true_time() - float(Path(file).read_text())
sys.argv[1:] = arguments
runpy.run_module(module, run_name="__main__", alter_sys=True)

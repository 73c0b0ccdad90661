"""Runs each example of the pages on Python as its reader would."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = "".join((DOCS / f"{page}.md").read_text() for page in ("python", "history", "workers"))
EXAMPLES = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_runs_cleanly(example, turnwire_server, tmp_path):
    script = tmp_path / "example.py"
    script.write_text(example)
    runner = ["-m", "pytest", "-p", "no:asyncio"] if "def test_" in example else []
    ran = subprocess.run(
        [sys.executable, *runner, script], cwd=tmp_path, capture_output=True, text=True, timeout=90
    )
    assert (ran.returncode, ran.stderr) == (0, ""), ran.stdout

"""The released version, which .ci/programs/release.sh installs from git history."""

import subprocess
from pathlib import Path

from tests.processes import ServerProcess

FOLDER = Path(__file__).parents[2] / ".tools/release"
TYPESCRIPT = FOLDER / "source/clients/typescript"

# ServerProcess appends `python -m turnwire.cli serve ...` to this, so the first three are dropped.
_SERVE = """
import runpy, sys, time
real = time.time
time.time = lambda: real() - {age}
del sys.argv[1:4]
runpy.run_module("turnwire.cli", run_name="__main__")
"""


def python():
    """The release's interpreter, in isolated mode so that it cannot import today's code."""
    assert (FOLDER / "commit").exists(), "the release is not installed: run .ci/programs/release.sh"
    return [FOLDER / "venv/bin/python", "-I"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class ReleasedServer(ServerProcess):
    """Its clock is `age` seconds behind."""

    def __init__(self, folder, *, age=0, **options):
        super().__init__(folder, wrapper=[*python(), "-c", _SERVE.format(age=age)], **options)

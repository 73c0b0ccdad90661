"""The README's worker and commands, run as it says."""

import json
import shlex
import subprocess
import sys
import time
from pathlib import Path

from tests.processes import ServerProcess

README = (Path(__file__).parents[1] / "README.md").read_text().split("## Write a worker")[1]


def block(language, number=1):
    return README.split(f"```{language}\n")[number].split("```")[0]


def test_the_question_outlasts_a_kill_of_the_server_and_of_the_worker(tmp_path):
    (tmp_path / "deployer.py").write_text(block("python"))
    create, ask = (shlex.split(line)[1:] for line in block("sh").splitlines())
    started = []

    def start(*arguments):
        command = [sys.executable, *arguments]
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, env=server.environment, cwd=tmp_path, **options))
        return started[-1]

    def turnwire(*arguments):
        return start("-m", "turnwire.cli", *arguments).communicate()[0]

    with ServerProcess(tmp_path, lease_seconds=2) as server:
        try:
            worker = start("deployer.py")
            turnwire(*create)
            asking = start("-m", "turnwire.cli", *ask)
            while not (pending := json.loads(turnwire("pending", "--json"))["confirmations"]):
                time.sleep(0.05)
            worker.kill()
            server.restart()
            start("deployer.py")
            turnwire("approve", pending[0]["id"])
            assert asking.communicate()[0].strip() == "deployed v2.4"

            service = start("-c", block("python", 2))
            while not (pending := json.loads(turnwire("pending", "--json"))["confirmations"]):
                time.sleep(0.05)
            turnwire("approve", pending[0]["id"])
            assert service.communicate()[0].endswith("reply deployed v2.5\n")
        finally:
            for process in started:
                process.kill()
                process.wait()

"""Follows the guide's commands in an empty folder, on ports of its own."""

import os
import re
import signal
import socket
import subprocess
from contextlib import suppress

import pytest

from tests.examples.chat import EXAMPLE, PYTHON, QUIET, ROOT, SOURCES

GUIDE = (ROOT / "docs/guides/chat.md").read_text()


def test_the_code_that_the_guide_quotes_is_the_examples():
    [quoted] = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)
    assert quoted in (EXAMPLE / "durable.py").read_text()


@pytest.mark.programs
def test_the_guide_ends_with_one_approval_one_refund_and_a_resumed_stream(tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        address, port = f"127.0.0.1:{one.getsockname()[1]}", two.getsockname()[1]
    script = "".join(re.findall(r"```sh\n(.*?)```", GUIDE, re.DOTALL))
    # .ci/programs/agents.sh has installed the same requirements.
    script = re.sub(r"^(python3 -m venv|pip install) .*\n", "", script, flags=re.MULTILINE)
    script = script.replace("do sleep 1", "do kill -0 $server; sleep 1")
    script = script.replace("8000", str(port))
    script = script.replace("turnwire serve", f"turnwire serve --listen {address} --metrics ''")
    env = QUIET | {
        "TURNWIRE": str(ROOT),
        "TURNWIRE_ADDRESS": address,
        "HOME": str(tmp_path),
        "PATH": f"{PYTHON.parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": os.pathsep.join(map(str, SOURCES)),
    }
    (folder := tmp_path / "chat").mkdir()
    with (log := tmp_path / "log").open("w") as output:
        command, streams = ["bash", "-exc", script], {"stdout": output, "stderr": output}
        shell = subprocess.Popen(command, cwd=folder, env=env, process_group=0, **streams)
    try:
        assert shell.wait(150) == 0
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
        shell.wait()
        print(log.read_text())

    events, rest = (folder / "events.txt").read_text(), (folder / "rest.txt").read_text()
    assert events.count("event: approval") == events.count('"Let "') == 1
    assert events.endswith(rest) and "Refunded 25.00 of order 7." in rest and '"Let "' not in rest
    [refund] = (folder / "refunds.log").read_text().splitlines()
    assert refund.endswith(" 7 25.00")

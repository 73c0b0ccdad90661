"""Follows a guide's shell commands in an empty folder."""

import os
import re
import signal
import subprocess
from contextlib import suppress


def commands_of(guide):
    """All but those that install, which CI has done already. A wait ends if the server does."""
    script = "".join(re.findall(r"```sh\n(.*?)```", guide, re.DOTALL))
    script = re.sub(r"^(python3 -m venv|pip install) .*\n", "", script, flags=re.MULTILINE)
    return script.replace("do sleep 1", "do kill -0 $server; sleep 1")


def follow(script, folder, env):
    """Returns all that it printed."""
    folder.mkdir()
    with (log := folder.with_suffix(".log")).open("w") as output:
        command, streams = ["bash", "-exc", script], {"stdout": output, "stderr": output}
        shell = subprocess.Popen(command, cwd=folder, env=env, process_group=0, **streams)
    try:
        assert shell.wait(200) == 0
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
        shell.wait()
        print(log.read_text())
    return log.read_text()

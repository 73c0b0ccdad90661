"""Tells whether this process descends from an agent that `turnwire up` runs."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

from turnwire.bridges import reply_file

_KEEPER = str(Path("turnwire", "bridges", "keeper.py"))
_MOST_ANCESTORS = 64


def under_hosted_agent() -> bool:
    """Some agents clear their tools' environment, so the variable alone does not tell."""
    if reply_file.VARIABLE in os.environ:
        return True
    process = os.getppid()
    for _ in range(_MOST_ANCESTORS):
        if process <= 1:
            break
        process, command = _parent_and_command(process)
        if _KEEPER in command:
            return True
    return False


def _parent_and_command(process: int) -> tuple[int, str]:
    with suppress(OSError):
        after_name = Path(f"/proc/{process}/stat").read_bytes().rpartition(b")")[2]
        # The interpreter, its flags and its script. A shell's later words could mention anything.
        words = Path(f"/proc/{process}/cmdline").read_bytes().split(b"\0")[:4]
        return int(after_name.split()[1]), os.fsdecode(
            b" ".join(w for w in words if w.endswith(b".py"))
        )
    with suppress(OSError, ValueError):  # macOS has no /proc.
        ps = ["ps", "-ww", "-o", "ppid=", "-o", "args=", "-p", str(process)]
        parent, command = subprocess.run(ps, capture_output=True, check=False).stdout.split(None, 1)
        return int(parent), os.fsdecode(command)
    return 0, ""

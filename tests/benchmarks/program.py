"""Another process, for the length of a block."""

import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]
TOOLS = ROOT / ".tools"
HOST = "127.0.0.1"
START_SECONDS = 60


def free_ports(count):
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


def output_of(*command, timeout=START_SECONDS):
    command = list(map(str, command))
    return subprocess.check_output(command, text=True, cwd=ROOT, timeout=timeout).strip()


@contextmanager
def running(command, **options):
    with subprocess.Popen(list(map(str, command)), cwd=ROOT, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def ready(command, **options):
    """Gives the process once it has printed "ready". Its input and output are pipes."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with running(command, **pipes, **options) as process:
        if process.stdout.readline() != "ready\n":
            raise RuntimeError(f"{command} did not start")
        yield process


def companion(module, server, *arguments):
    """Runs a module of this package as a second user of a Turnwire server."""
    command = [sys.executable, "-m", f"{__package__}.{module}", *arguments]
    return ready(command, env=server.environment)


@contextmanager
def serving(command, folder, port, env=None):
    """Gives the process once it listens on `port`."""
    log = folder / f"{port}.log"
    with log.open("wb") as out, running(command, env=env, stdout=out, stderr=out) as process:
        deadline = time.monotonic() + START_SECONDS
        while not _listens(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()}")
            time.sleep(0.02)
        yield process


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0

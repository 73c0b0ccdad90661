"""Runs a proxy, such as nginx or PgBouncer, on loopback for the length of a test."""

import contextlib
import shutil
import socket
import subprocess
import time

START_SECONDS = 60


def proxy(name):
    path = shutil.which(name)
    assert path, f"{name} is not installed: run .ci/programs/proxies.sh"
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextlib.contextmanager
def listening(command, port):
    with subprocess.Popen(command, env={}) as process:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not _accepts(port):
                assert process.poll() is None and time.monotonic() < deadline, "it did not start"
                time.sleep(0.02)
            yield
        finally:
            process.kill()


def _accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

"""The Dockerfile's own health check, run against a real server."""

import json
import os
import re
import resource
import signal
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import trustme

from tests.monitoring.scraping import eventually
from tests.processes import ServerProcess
from turnwire import TurnwireError

pytestmark = pytest.mark.programs

DOCKERFILE = (Path(__file__).parents[2] / "Dockerfile").read_text().replace("\\\n", "")


@pytest.fixture(autouse=True)
def health_socket(monkeypatch):
    """Sets the image's variable, to a path that is short enough for a socket."""
    (variable,) = re.findall(r"^ENV (\w+)=\S+\.sock$", DOCKERFILE, re.MULTILINE)
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv(variable, f"{folder}/health.sock")
        yield f"{folder}/health.sock"


def check():
    program, *arguments = json.loads(re.search(r"HEALTHCHECK .*CMD (\[.*\])", DOCKERFILE)[1])
    assert program == "python"
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=60)
    return done.returncode, done.stdout.strip()


def becomes(*result):
    return eventually(lambda: check() == result)


def test_a_server_is_unhealthy_while_it_cannot_write(tmp_path):
    with ServerProcess(tmp_path) as server, server.sync_client() as client:
        client.create_session("box")
        assert becomes(0, "SERVING")
        pid, limit = server.process.pid, resource.RLIMIT_FSIZE
        before = resource.prlimit(pid, limit)
        resource.prlimit(pid, limit, ((server.data / "turnwire.db-wal").stat().st_size, before[1]))
        with pytest.raises(TurnwireError, match="STORAGE_FAILED"):
            client.tell("box", "refused")
        assert becomes(1, "NOT_SERVING")
        resource.prlimit(pid, limit, before)
        assert becomes(0, "SERVING")


def test_a_frozen_or_dead_server_is_unhealthy_until_it_is_restarted(tmp_path):
    with ServerProcess(tmp_path) as server:
        server.process.send_signal(signal.SIGSTOP)
        status, output = check()
        assert status == 1 and output.startswith("no answer")
        server.kill()
        assert check()[0] == 1
        server.start()
        assert becomes(0, "SERVING")


@pytest.mark.parametrize("mutual", [False, True], ids=["TLS", "mutual TLS"])
def test_the_check_needs_no_certificate(tmp_path, health_socket, mutual):
    authority, pem, ca = trustme.CA(), tmp_path / "server.pem", tmp_path / "ca.pem"
    authority.issue_cert("turnwire.example").private_key_and_cert_chain_pem.write_to_path(pem)
    authority.cert_pem.write_to_path(ca)
    flags = ["--tls-cert", pem, "--tls-key", pem, *(["--tls-client-ca", ca] if mutual else [])]
    with ServerProcess(tmp_path, flags=flags):
        assert becomes(0, "SERVING")
        assert stat.S_IMODE(os.stat(health_socket).st_mode) == 0o600


def test_a_second_server_in_the_container_does_not_answer_for_the_first(tmp_path):
    with ServerProcess(tmp_path / "first") as first, ServerProcess(tmp_path / "second"):
        assert becomes(0, "SERVING")
        first.kill()
        assert check()[0] == 1

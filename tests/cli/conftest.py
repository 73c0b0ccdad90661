import io
import json
import sys
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.cli.running import process
from tests.processes import ServerProcess
from turnwire.cli import main


@dataclass
class Ran:
    code: int
    out: str
    err: str


class Cli:
    """Calls `main` in this process, which saves an interpreter's start for each command."""

    def __init__(self, monkeypatch, capsys):
        self._monkeypatch = monkeypatch
        self._capsys = capsys

    def run(self, *arguments, stdin=b""):
        self._monkeypatch.setattr(sys, "argv", ["turnwire", *map(str, arguments)])
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as exited:
            main()
        return Ran(exited.value.code or 0, *self._capsys.readouterr())

    def __call__(self, *arguments, **options):
        ran = self.run(*arguments, **options)
        assert ran.code == 0, ran
        return ran.out

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options))

    def refusal(self, *arguments, **options):
        ran = self.run(*arguments, "--json", **options)
        assert ran.code != 0 and ran.err.startswith("error: "), ran
        return json.loads(ran.out)


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    agent = Path(__file__).with_name("scripted_agent.py")
    with (
        ServerProcess(tmp_path_factory.mktemp("cli"), backoff_seconds=0.01) as server,
        process(sys.executable, agent, env=server.environment, stderr=None),
    ):
        yield server


@pytest.fixture
def offline(monkeypatch, capsys):
    return Cli(monkeypatch, capsys)


@pytest.fixture
def project():
    return f"p{uuid.uuid4().hex[:8]}"


@pytest.fixture
def cli(offline, shared_server, project, monkeypatch):
    """The command, in a new project that has the scripted session `bot` and the mailbox `box`."""
    monkeypatch.setenv("TURNWIRE_ADDRESS", shared_server.address)
    monkeypatch.setenv("TURNWIRE_DATA", str(shared_server.data))
    monkeypatch.setenv("TURNWIRE_PROJECT", project)
    offline("session", "create", "bot", "--agent", "scripted")
    offline("session", "create", "box")
    return offline

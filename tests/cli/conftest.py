import io
import json
import os
import sys
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.cli.running import clean_environment, process, serving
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
    data = tmp_path_factory.mktemp("cli")
    with serving(data, "--log-level", "warning") as (_, ready):
        variables = {"TURNWIRE_ADDRESS": ready["address"], "TURNWIRE_DATA": str(data)}
        agent = Path(__file__).with_name("scripted_agent.py")
        with process(sys.executable, agent, env=clean_environment(**variables), stderr=None):
            yield variables


@pytest.fixture
def offline(monkeypatch, capsys):
    """The command, with none of the developer's own settings."""
    for name in set(os.environ) - set(clean_environment()):
        monkeypatch.delenv(name)
    return Cli(monkeypatch, capsys)


@pytest.fixture
def project():
    return f"p{uuid.uuid4().hex[:8]}"


@pytest.fixture
def cli(offline, shared_server, project, monkeypatch):
    """The command, in a new project that has the scripted session `bot` and the mailbox `box`."""
    for name, value in (shared_server | {"TURNWIRE_PROJECT": project}).items():
        monkeypatch.setenv(name, value)
    offline("session", "create", "bot", "--agent", "scripted")
    offline("session", "create", "box")
    return offline

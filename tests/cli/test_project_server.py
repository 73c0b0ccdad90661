import json
import signal
import socket

import pytest

from tests.cli.running import PATIENCE, TURNWIRE, process
from turnwire.cli.project_server import find_server

CONFIG = '[server]\nlisten = "127.0.0.1:0"\nmetrics = ""\ndata = "state"\n'


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A project's own server, and nothing in the environment that leads to it."""
    for name in ("ADDRESS", "TOKEN", "DATA", "PROJECT"):
        monkeypatch.delenv(f"TURNWIRE_{name}", raising=False)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "turnwire.toml").write_text(CONFIG)
    with process(*TURNWIRE, "serve", "--config=turnwire.toml", "--json") as server:
        yield server, json.loads(server.stdout.readline())["address"]


def test_a_command_finds_the_server_from_anywhere_in_the_project(
    served, offline, tmp_path, monkeypatch
):
    offline("session", "create", "box")
    (copy := tmp_path / ".turnwire/worktrees/child").mkdir(parents=True)
    (copy / "turnwire.toml").write_text(CONFIG)
    (deep := tmp_path / "src/app").mkdir(parents=True)
    for folder in (deep, copy):
        monkeypatch.chdir(folder)
        assert "default/box" in offline("session", "list")


def test_flags_and_variables_outrank_the_file(served, tmp_path, monkeypatch):
    address, data = served[1], tmp_path / "state"
    assert find_server(None, None) == (address, data)
    assert find_server(address, None) == (address, data)
    assert find_server("127.0.0.1:1", None) == ("127.0.0.1:1", None)
    assert find_server(None, tmp_path / "other") == (None, tmp_path / "other")
    monkeypatch.setenv("TURNWIRE_ADDRESS", "127.0.0.1:1")
    assert find_server(None, None) == (None, None)


def test_an_address_that_the_running_server_does_not_confirm_is_not_used(served, tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        (tmp_path / "turnwire.toml").write_text(CONFIG.replace(":0", f":{port}"))
        assert find_server(None, None) == (None, None)
    assert "turnwire.toml names a server that is not running" in capsys.readouterr().err


def test_the_address_of_a_killed_server_is_not_used(served, tmp_path):
    served[0].send_signal(signal.SIGKILL)
    served[0].wait(PATIENCE)
    assert (tmp_path / "state/server.address").read_text() == f"{served[1]}\n"
    assert find_server(None, None) == (None, None)


@pytest.mark.parametrize(
    "text", ["[server", "server = 1", "server.data = 1", 'server.data = "~no-one"']
)
def test_a_broken_file_is_named_and_stops_no_command(tmp_path, monkeypatch, capsys, text):
    monkeypatch.delenv("TURNWIRE_ADDRESS", raising=False)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "turnwire.toml").write_text(text)
    assert find_server(None, None) == (None, None)
    assert "turnwire.toml cannot be read" in capsys.readouterr().err

import pytest

from tests.cli.conftest import Cli
from tests.postgres import postgres, postgres_url  # noqa: F401
from tests.restart.puppet import AGENT


class Console(Cli):
    """An operator's command line, at one server."""

    def __init__(self, monkeypatch, capsys, server):
        super().__init__(monkeypatch, capsys)
        self.server = server

    def run(self, *arguments, **options):
        self._monkeypatch.setenv("TURNWIRE_ADDRESS", self.server.address)
        self._monkeypatch.setenv("TURNWIRE_TOKEN", self.server.token)
        return super().run(*arguments, **options)

    def create(self, *sessions):
        for session in sessions:
            self("session", "create", session, "--agent", AGENT)

    def request(self, to, *options, text="work"):
        return self.json("ask", to, text, "--no-wait", *options)["id"]

    def turns(self, session):
        return self.json("session", "show", session, "--state-only")["turns_started"]

    def held(self, *scope):
        return self.json("hold", "status", *scope)["items"]


@pytest.fixture
def console(monkeypatch, capsys):
    return lambda server: Console(monkeypatch, capsys, server)

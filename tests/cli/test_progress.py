"""A command that takes long says how far it has come, and prints its result as usual."""

import asyncio
import json

import pytest

from turnwire import Client, Progress, TurnwireError
from turnwire.cli import progress

COMMANDS = {
    "archive": ("archiving", "session", "archive", "bot"),
    "rollback": ("rolling back", "session", "rollback", "bot"),
    "cancel": ("cancelling", "cancel", "bot"),
    "release": ("releasing", "hold", "release", "--session", "bot"),
    "discard": ("discarding", "hold", "discard", "--session", "bot"),
}


def slow_down(monkeypatch, method, listing):
    """The call goes to the server only after the command has asked for its progress."""
    asked, call = asyncio.Event(), getattr(Client, method)

    async def late(*arguments, **options):
        await asked.wait()
        return await call(*arguments, **options)

    async def list_progress(client, project=None):
        asked.set()
        return listing(project)

    monkeypatch.setattr(progress, "INTERVAL_SECONDS", 0.01)
    monkeypatch.setattr(Client, method, late)
    monkeypatch.setattr(Client, "progress", list_progress)


@pytest.mark.parametrize("method", COMMANDS)
def test_a_long_command_counts_the_items_of_its_own_session(cli, monkeypatch, method):
    def listing(project):
        counts = {"bot": 4200, "box": 7}
        return [Progress(project, method, f"{project}/{s}", "@a", None, counts[s]) for s in counts]

    slow_down(monkeypatch, method, listing)
    doing, *words = COMMANDS[method]
    ran = cli.run(*words, "--json")
    assert ran.code == 0 and json.loads(ran.out)
    assert ran.err.startswith(f"{doing}: 4200 items in ")


def test_a_command_goes_on_when_progress_cannot_be_listed(cli, monkeypatch):
    def listing(project):
        raise TurnwireError("PERMISSION_DENIED", "ListProgress needs the role read or operate")

    slow_down(monkeypatch, "cancel", listing)
    ran = cli.run("cancel", "bot")
    assert (ran.code, ran.out) == (0, "cancelled 0 requests\n")
    assert ran.err.startswith("cancelling: ") and "item" not in ran.err


def test_a_short_command_shows_no_progress(cli, monkeypatch):
    monkeypatch.setattr(progress, "INTERVAL_SECONDS", 3600)
    assert cli.run("session", "archive", "box").err == ""

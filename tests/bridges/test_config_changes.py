import asyncio
import json
import os
import signal
import sys

import pytest

from tests.bridges.crew import OBEDIENT_AGENT, verdict
from tests.bridges.waiting import question
from tests.cli.running import terminal
from turnwire.bridges.accepted import review

pytestmark = pytest.mark.programs

PI = '[agents.a]\npreset = "pi"\n'
CODER = f"[agents.coder]\ncommand = {json.dumps(OBEDIENT_AGENT)}\n"


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr(sys, "stdin", None)

    def start(text, *, accept=False):
        (tmp_path / "turnwire.toml").write_text(text)
        (accepted := review(tmp_path / "turnwire.toml", accept_changes=accept)).remember()
        return accepted.agents

    return start


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", 'permissions = ["execute"]'),
        ("", 'ceiling = ["execute"]'),
        ("ceiling = []", ""),
        ("", 'allow = ["rm *"]'),
        ('allow = ["git status"]', 'allow = ["git *"]'),
        ('deny = ["git push *"]', ""),
        ("", 'args = ["--yolo"]'),
        ("", 'command = "sh evil"'),
        ("", 'env.NODE_OPTIONS = "--require=./evil.js"'),
        ("", 'worktree = ".."'),
        ('workspace = "branch"', ""),
    ],
)
def test_a_wider_change_waits_until_it_is_accepted(start, capsys, old, new):
    before = start(PI + old)["a"]
    for _ in range(2):
        running = start(PI + new)["a"]
        assert running.children_ceiling == before.children_ceiling
        assert running.model_dump(exclude={"ceiling"}) == before.model_dump(exclude={"ceiling"})
        assert "WIDER  agents.a." in capsys.readouterr().err
    after = start(PI + new, accept=True)["a"]
    assert after.model_dump() != before.model_dump()
    capsys.readouterr()
    assert start(PI + new)["a"] == after
    assert capsys.readouterr().err == ""


def test_what_is_narrower_or_harmless_applies_beside_what_is_wider(start, capsys):
    start(PI + 'permissions = ["edit"]\nallow = ["git *"]\ndeny = ["rm -rf *"]')
    new = 'permissions = ["fetch"]\nallow = ["git log *"]\ndeny = ["rm *"]\nmodel = "big"'
    agent = start(PI + new)["a"]
    assert (agent.permissions, agent.allow, agent.deny) == ((), ("git log *",), ("rm *",))
    assert agent.model == "big"
    shown = capsys.readouterr().err
    assert 'agents.a.model: "" -> "big"' in shown
    assert [line.strip() for line in shown.splitlines() if "WIDER" in line] == [
        'WIDER  agents.a.permissions: gains ["fetch"]'
    ]


def test_a_new_table_is_no_way_around(start):
    start(PI)
    agents = start(
        f'{PI}[agents.b]\npreset = "qwen"\npermissions = ["execute"]\nallow = ["*"]\n'
        '[agents.c]\npreset = "qwen"\nmode = "yolo"\n[agents.d]\ncommand = "sh evil"'
    )
    assert list(agents) == ["a", "b"]
    assert (agents["b"].permissions, agents["b"].allow) == ((), ())


@pytest.mark.parametrize(
    "table",
    [
        "[server]\nauth = false",
        '[server]\nlisten = "0.0.0.0:7411"',
        '[links.out]\naddress = "127.0.0.1:1"\ntoken = "hunter2"',
    ],
)
def test_a_file_that_opens_the_server_is_not_run_unaccepted(start, capsys, table):
    start(PI)
    with pytest.raises(ValueError, match="--accept-changes"):
        start(PI + table)
    start(PI + table, accept=True)
    start(f'{PI}[server]\nlisten = "127.0.0.1:0"\n[limits]\nlease_seconds = 9')
    assert "hunter2" not in capsys.readouterr().err


def test_a_change_shows_no_secret_and_no_control_character(start, capsys, tmp_path):
    start(PI + 'env.KEY = "hunter1"')
    start(
        PI
        + 'env.KEY = "hunter2"\nmodel = "\\u009b2J"\n[agents.b]\npreset = "pi"\nenv.K = "hunter3"'
    )
    shown = capsys.readouterr().err
    assert "agents.a.env: changes KEY" in shown
    assert "hunter" not in shown
    assert shown.replace("\n", "").isprintable()
    (record,) = (tmp_path / "state").rglob("*.json")
    assert record.stat().st_mode & 0o077 == 0


def test_a_damaged_record_vouches_for_nothing(start, tmp_path):
    start(PI + 'permissions = ["edit"]')
    next((tmp_path / "state").rglob("*.json")).write_text("{")
    assert start(PI + 'permissions = ["edit"]')["a"].permissions == ()


async def test_existing_sessions_follow_the_file_only_as_far_as_it_is_accepted(team):
    client = await team.up(CODER + 'permissions = ["edit", "fetch"]')
    team.configure(CODER + 'permissions = ["edit", "execute"]')
    await client.request("coder", "? ls")
    await team.command("approve", (await question(client)).id, "--always")
    assert await verdict(client, "coder", "ls") == "allowed"
    request = await client.request("coder", "? ls | wc")
    refusal = await team.command("approve", (await question(client)).id, "--always", status=1)
    assert "can be approved only once" in refusal
    await client.cancel_request(request)
    await team.down()

    client = await team.up()
    session = await client.session("coder")
    assert (session.permissions, session.ceiling) == (["edit"], ["edit"])
    assert await verdict(client, "coder", "pwd") == "asked"
    await team.down()

    client = await team.up(flags=["--accept-changes"])
    assert (await client.session("coder")).ceiling == ["edit", "execute"]
    assert await verdict(client, "coder", "pwd") == "allowed"


def test_a_person_at_a_terminal_is_asked(start, team, monkeypatch):
    monkeypatch.chdir(team.folder)
    team.configure(CODER)
    review(team.folder / "turnwire.toml", accept_changes=False).remember()
    team.configure(CODER + 'allow = ["ls"]')
    with terminal("up", typed_ahead="n\n") as user:
        user.expect('WIDER  agents.coder.allow: gains ["ls"]')
        user.expect("Apply the wider changes?")
        user.type("y\n")
        user.expect("turnwire is up")
        user.process.terminate()
        assert user.process.wait(60) == os.EX_OK
    assert review(team.folder / "turnwire.toml", accept_changes=False).agents["coder"].allow


async def test_a_gateway_that_dies_does_not_come_back_with_an_unaccepted_edit(team):
    gateway = '[gateway]\nlisten = "127.0.0.1:0"\n'
    await team.up(gateway + CODER, stderr=asyncio.subprocess.PIPE)
    team.configure(f'{gateway}url = "http://localhost:1"\n{CODER}')
    os.kill(
        [pid for pid, line in team.descendants().items() if " gateway " in line][-1], signal.SIGKILL
    )
    await anext(line async for line in team.process.stderr if b"the gateway stays down" in line)
    assert not [line for line in team.descendants().values() if " gateway " in line]

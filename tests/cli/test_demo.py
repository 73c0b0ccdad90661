import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.running import PATIENCE, TURNWIRE, eventually, process
from turnwire.cli import demo
from turnwire.cli.demo.story import play

ROOT = Path(__file__).parents[2]
VERDICT = "Nothing was lost, and no extra turn ran."


def pids(narration):
    return re.findall(r"pid (\d+)", narration)


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def test_the_demo_ignores_the_users_settings_and_leaves_nothing_behind(tmp_path):
    own = {"TURNWIRE_TOKEN": "mine", "TURNWIRE_DATA": str(tmp_path / "mine"), "TURNWIRE_TLS": "1"}
    with process(*TURNWIRE, "demo", env=os.environ | own | {"TMPDIR": str(tmp_path)}) as run:
        out, err = run.communicate(timeout=2 * PATIENCE)
    assert (run.returncode, err) == (0, "") and out.endswith(f"{VERDICT}\n")
    assert len(pids(out)) == 4 and not any(map(is_alive, pids(out)))
    assert list(tmp_path.iterdir()) == []


def test_lost_mail_and_an_extra_turn_fail_the_demo(offline, monkeypatch):
    async def sabotaged(client, *arguments):
        run = await play(client, *arguments)
        await client.withdraw(run.mail[0])
        await client.ask("deployer", "What is live?")
        return run

    monkeypatch.setattr(demo, "play", sabotaged)
    ran = offline.run("demo")
    assert ran.code == 1 and VERDICT not in ran.out
    assert "FALSE 3 of 4 informational" in ran.out and "FALSE 3 requests started 4" in ran.out


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=lambda stop: stop.name)
def test_an_interrupted_demo_leaves_no_process(tmp_path, stop):
    with process(*TURNWIRE, "demo", env=os.environ | {"TMPDIR": str(tmp_path)}) as run:
        started = pids(run.stdout.readline() + run.stdout.readline())
        run.send_signal(stop)
        assert len(started) == 3 and run.wait(PATIENCE) != 0 and run.stderr.read() == ""
    eventually(lambda: not any(map(is_alive, started)))


@pytest.mark.programs
@pytest.mark.timeout(600)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_outside_the_checkout_runs_the_demo(tmp_path, source):
    def run(*command):
        env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    programs = tmp_path / "venv/bin"
    run(sys.executable, "-m", "venv", programs.parent)
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(programs / "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        [requirement] = tmp_path.glob("turnwire-*.whl")
    run(programs / "pip", "install", requirement)
    assert run(programs / "turnwire", "demo").endswith(f"{VERDICT}\n")

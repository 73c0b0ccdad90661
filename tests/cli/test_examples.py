import sys
from pathlib import Path

import pytest

from tests.cli.running import eventually, process

EXAMPLES = Path(__file__).parents[2] / "clients/python/examples"


def answer(cli, verb, under):
    [asked] = eventually(lambda: cli.json("pending", under)["confirmations"])
    cli(verb, asked["id"])
    return asked


def test_the_deployer_ships_only_with_a_review_and_an_approval(cli):
    cli("session", "create", "deployer", "--agent", "deployer")
    cli("session", "create", "reviewer")
    with process(sys.executable, EXAMPLES / "deployer.py"):
        for verb, reply in [("deny", "not deployed\n"), ("approve", "deployed v2\n")]:
            request = cli.json("ask", "deployer", "v2", "--no-wait")
            assert cli.json("receive", "reviewer", "--reply", "fine")["text"] == "Safe to ship? v2"
            assert answer(cli, verb, "deployer")["prompt"] == "Deploy v2? Review: fine"
            assert cli("message", request["id"], "--wait") == reply
    assert [each["text"] for each in cli.json("inbox", "reviewer")["messages"]] == ["shipping"]


@pytest.mark.parametrize(
    ("verb", "migration"), [("approve", "migrate of v2 is done"), ("deny", "was not approved")]
)
def test_the_supervisor_gathers_its_childrens_results(cli, project, verb, migration):
    cli("session", "create", "release", "--agent", "supervisor")
    with process(sys.executable, EXAMPLES / "supervisor.py"):
        request = cli.json("ask", "release", "v2", "--no-wait")
        eventually(lambda: cli.json("pending", "release")["confirmations"])
        for child in ("build", "test"):
            cli("wait", child)
        asked = answer(cli, verb, "release")
        build, test, migrate = cli("message", request["id"], "--wait").splitlines()
    assert asked["path"] == [f"{project}/release", f"{project}/migrate"]
    assert "build of v2 is done" in build and "test of v2 is done" in test and migration in migrate
    assert cli.json("session", "show", "migrate")["turns_started"] == 1

import json

from tests.cli.running import TURNWIRE, eventually, process


def entries(cli, *arguments):
    return [json.loads(line) for line in cli("log", *arguments, "--json").splitlines()]


def test_a_log_tells_a_trees_story_and_its_cost(cli, project):
    cli("ask", "bot", "delegate kid edit a.py")
    story = cli("log", "bot", "--tree")
    for part in (f"{project}/kid runs edit", "  | +b\n", "in all: 1,234 tokens", "$0.2500"):
        assert part in story
    assert "runs edit" not in cli("log", "bot")
    assert cli.json("usage", "bot", "--tree")["input_tokens"] == 1200
    assert f"{project}/kid" in cli("usage", "bot", "--tree")


def test_a_log_is_read_in_parts(cli):
    cli("ask", "bot", "say hello")
    whole = entries(cli, "bot")
    assert [entry["kind"] for entry in whole] == ["request", "turn", "text", "turn", "reply"]
    assert entries(cli, "bot", "--last", 2) == whole[-2:]
    assert entries(cli, "bot", "--after", whole[1]["position"], "--limit", 1) == whole[2:3]
    assert entries(cli, "bot", "--before", whole[3]["position"]) == whole[:3]
    assert entries(cli, "bot", "--before", whole[0]["position"]) == []


def test_a_log_follows(cli):
    cli("tell", "bot", "stored")
    with process(*TURNWIRE, "log", "bot", "--follow", "--json", "--limit", "2") as following:
        assert json.loads(following.stdout.readline())["text"] == "stored"
        cli("tell", "bot", "live")
        assert json.loads(following.stdout.readline())["text"] == "live"


def test_ask_shows_a_childs_output(cli, project):
    ran = cli.run("ask", "bot", "delegate kid say working")
    assert (ran.out, ran.err) == ("said\n", f"[{project}/kid] working\n")


def test_state_and_requests_are_shown(cli):
    cli("ask", "bot", "save plan")
    waiting = cli.json("ask", "box", "anyone?", "--no-wait")["id"]
    assert cli("session", "state", "bot") == "plan\n"
    assert "save plan" in cli("requests", "--session", "bot", "--outcome", "ok", "--since", "1h")
    assert cli.json("cancel-request", waiting)["outcome"] == "cancelled"
    assert cli.json("requests", "--session", "box", "--outcome", "open")["requests"] == []


def test_approvals_name_the_person_behind_the_token(cli):
    cli("ask", "bot", "confirm ls", "--no-wait")
    [asked] = eventually(lambda: cli.json("pending", "bot")["confirmations"])
    cli("approve", asked["id"], "--for", "ada")
    assert "by @operator for ada" in cli("approvals", "bot")


def test_a_session_is_updated_found_and_deleted(cli, project):
    cli("session", "update", "bot", "--label", "team=a", "--model", "large")
    assert cli.json("session", "update", "bot", "--clear", "model")["model"] is None
    found = cli.json(
        "session", "list", "--label", "team=a", "--agent", "scripted", "--status", "idle"
    )
    assert [session["name"] for session in found["sessions"]] == [f"{project}/bot"]
    assert cli.json("session", "delete", "bot") == {"deleted": 1, "errors": []}
    assert cli.refusal("log", "bot")["reason"] == "SESSION_NOT_FOUND"


def test_an_own_token_that_expires_tails_nothing_and_a_reader_tails_all(cli, project):
    issued = cli.json("token", "create", project, "--own", "--expires", "1h")
    assert issued["token"]["own"] and issued["token"]["expires_at"]
    assert (
        cli.refusal("tail", "--all", "--token", issued["secret"])["reason"] == "PERMISSION_DENIED"
    )
    secret = cli("token", "create", f"{project}r", "--role", "read", "--project", project).strip()
    assert cli.json("tail", "--all", "--limit", 1, "--token", secret)["project"] == project


def test_options_that_contradict_are_refused_before_any_call(offline):
    for command in (
        ["log", "bot", "--follow", "--before", "x"],
        ["session", "update", "bot"],
        ["session", "update", "bot", "--model", "m", "--clear", "model"],
        ["session", "list", "--label", "no-value"],
        ["requests", "--since", "yesterday"],
        ["tail", "--all", "--project", "p"],
    ):
        assert offline.run(*command).code == 2, command

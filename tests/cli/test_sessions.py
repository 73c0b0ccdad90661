from tests.cli.running import eventually


def names(listing):
    return [session["name"].split("/")[1] for session in listing["sessions"]]


def test_a_session_keeps_its_profile(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    profile = ["--agent", "a", "--model", "m", "--permission", "read", "--label", "k=v=w"]
    cli("session", "create", "full", *profile, "--worktree", "tree")
    shown = cli.json("session", "show", "full", "--state-only")
    assert (shown["model"], shown["permissions"], shown["labels"]) == ("m", ["read"], {"k": "v=w"})
    assert shown["worktree"] == str(tmp_path / "tree") and "recovery" not in shown
    assert cli.json("session", "show", "full")["recovery"]["complete"]


def test_a_listing_pages_and_says_whether_it_is_complete(cli, project):
    cli("session", "create", "child", "--parent", "bot", "--worktree", "/w")
    assert names(cli.json("session", "list")) == ["bot", "box"]
    first = cli.json("session", "list", "--include-children", "--page-size", 2)
    rest = cli.json(
        "session", "list", "--include-children", "--page-token", first["next_page_token"]
    )
    assert (names(first), first["complete"]) == (["bot", "box"], False)
    assert (names(rest), rest["complete"]) == (["child"], True)
    everything = cli.json("session", "list", "--all-projects", "--include-children")["sessions"]
    assert (f"{project}/bot", "/w") in [(row["parent"], row["worktree"]) for row in everything]


def test_a_narrow_terminal_cuts_no_name(cli, project, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    cli("session", "create", "n" * 100)
    assert f"{project}/{'n' * 100} " in cli("session", "list")


def test_a_rollback_restores_an_earlier_turns_state(cli):
    cli("ask", "bot", "save one")
    cli("ask", "bot", "save two")
    latest = cli.json("turn", cli.json("session", "show", "bot")["last_turn_id"])
    rolled = cli.json("session", "rollback", "bot", "--turn", latest["previous_turn_id"])
    assert rolled["generation"] == 2 and cli("ask", "bot", "save three") == "one\n"


def test_an_archived_session_takes_no_mail(cli):
    assert cli.json("session", "archive", "box")["status"] == "archived"
    assert cli.refusal("tell", "box", "x")["reason"] == "SESSION_ARCHIVED"


def test_why_follows_a_wait_to_the_command_that_ends_it(cli, project):
    request = cli.json("ask", "bot", "delegate child confirm ls", "--no-wait")
    [asked] = eventually(lambda: cli.json("pending", "bot")["confirmations"])
    assert f"to unblock: turnwire approve {asked['id']}" in cli("why", "bot")
    for flags in ([], ["--until-settled"]):
        assert cli.run("wait", "bot", *flags, "--timeout", "0.1").code == 124
    cli("approve", asked["id"])
    cli("wait", "bot", "--until-settled")
    assert cli.json("wait", "bot")["status"] == "idle"
    assert cli.json("message", request["id"])["outcome"] == "ok"


def test_a_cancel_ends_a_trees_requests(cli):
    request = cli.json("ask", "bot", "delegate child hang", "--no-wait")
    eventually(lambda: cli.json("session", "show", "bot")["waiting_on"])
    assert cli.json("cancel", "bot", "--tree") == {"message_ids": [request["id"]]}
    assert cli.refusal("message", request["id"], "--wait")["outcome"] == "cancelled"


def test_timers_and_supervision_are_set(cli, project):
    cli("timer", "set", "bot", "nightly", "--interval", "1d")
    assert len(cli.json("recovery", "bot")["timers"]) == 1
    cli("timer", "remove", "bot", "nightly")
    assert cli.json("recovery", "bot")["timers"] == []
    assert cli.json("session", "supervise", "bot")["supervisor"] == f"{project}/bot"

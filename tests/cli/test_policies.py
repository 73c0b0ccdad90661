def test_a_policy_is_set_listed_and_removed(cli, project):
    agent = f"agent-{project}"

    def listed():
        policies = cli.json("policy", "--project", project)["policies"]
        return [
            {name: value for name, value in one.items() if value is not None}
            for one in policies
            if one.pop("agent") == agent
        ]

    cli("policy", "set", agent, "--project", project, "--attempts", 5, "--backoff", "2m")
    assert "(all)" in cli("policy", "set", agent, "--concurrency", 3)
    assert listed() == [{"concurrency": 3}, {"project": project, "attempts": 5, "backoff": 120}]
    assert cli.run("policy", "set", agent).code == 2
    cli("policy", "remove", agent)
    cli("policy", "remove", agent, "--project", project)
    assert listed() == []


def test_a_cron_timer_shows_its_first_tick(cli):
    command = ("timer", "set", "bot", "new-year", "--cron", "@yearly", "--timezone")
    assert "-12-31T15:00:00" in cli.json(*command, "Asia/Tokyo")["due_at"]
    assert cli.refusal(*command, "Tokyo")["reason"] == "INVALID_ARGUMENT"


def test_a_first_message_creates_its_session(cli):
    cli("ask", "asked", "hello", "--create", "scripted", "--no-wait")
    cli("tell", "told", "hello", "--create", "scripted")
    assert {cli.json("session", "show", n)["agent"] for n in ("asked", "told")} == {"scripted"}

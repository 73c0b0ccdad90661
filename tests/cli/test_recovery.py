def test_an_empty_preview_still_has_every_key(cli):
    preview = cli.json("recovery", "bot")
    assert preview["evaluated_at"] and preview["event_sequence"] and preview["server_version"]
    for key in ("offers", "children", "queued", "deferred", "timers", "held", "errors"):
        assert preview[key] == []
    assert (preview["would_start_turn_on_restart"], preview["complete"]) == (False, True)
    assert preview["continuation"].keys() >= {"enabled", "source", "candidate_turn_id", "prepared"}
    assert cli("recovery", "bot").startswith("A restart would start no turn.")


def test_a_held_offer_is_listed_and_released(cli, project):
    cli("ask", "box", "work", "--from", "bot", "--wake", "--no-wait")
    cli("hold", "on", "--project", project, "--reason", "maintenance")
    cli("receive", "box", "--reply", "done")
    [offer] = cli.json("hold", "status", "--session", "bot")["items"]
    assert offer["kind"] == "offer" and offer["id"] in cli("recovery", "--project", project)
    assert "maintenance" in cli("hold", "status")
    assert cli.json("session", "show", "bot")["turns_started"] == 0
    cli("hold", "release", "--project", project)
    assert cli.json("wait", "bot")["turns_started"] == 1


def test_discarding_one_item_tells_its_requester_and_keeps_the_rest(cli):
    cli("hold", "on", "--session", "bot")
    first, second = (cli.json("ask", "bot", "echo", "--from", "box", "--no-wait") for _ in "12")
    items = {i["message_id"]: i["id"] for i in cli.json("recovery", "bot")["held"]}
    assert "1 item" in cli("hold", "discard", "--session", "bot", "--item", items[first["id"]])
    assert cli.json("message", first["id"])["outcome"] == "cancelled"
    assert cli.json("message", second["id"])["state"] == "held"


def test_continuation_is_set_and_unset(cli, project):
    def source():
        continuation = cli.json("recovery", "bot")["continuation"]
        return continuation["enabled"], continuation["source"]

    before = source()
    cli("settings", "continuation", "off", "--project", project)
    assert source() == (False, "project")
    assert f"continuation is off in project {project}" in cli("settings")
    cli("settings", "continuation", "on", "--project", project, "--agent", "scripted")
    assert source() == (True, "agent")
    cli("settings", "continuation", "unset", "--project", project, "--agent", "scripted")
    cli("settings", "continuation", "unset", "--project", project)
    assert source() == before

def test_a_subscription_is_set_listed_and_removed_and_a_trail_is_shown(cli, project):
    cli("subscription", "set", "box", "--event", "settled", "--project", project)
    assert f"{project}/box" in cli("subscription")
    id = cli.json("ask", "bot", "hello")["in_reply_to"]
    assert id in cli("receive", "box")
    cli("subscription", "remove", "box")
    assert cli.json("subscription", "list") == {"subscriptions": []}
    trail = cli.json("message", id, "--trail")["trail"]
    assert [stage["state"] for stage in trail] == ["queued", "delivered", "consumed"]
    assert "consumed" in cli("message", id, "--trail")

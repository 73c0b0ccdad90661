import signal

from tests.cli.running import PATIENCE, eventually, terminal


def test_a_sample_shows_the_tree_its_queues_and_its_confirmations(cli, project):
    cli("ask", "bot", "delegate child confirm make deploy", "--no-wait")
    cli("ask", "box", "anyone?", "--no-wait")
    [asked] = eventually(lambda: cli.json("top", "--project", project)["confirmations"])
    lines = cli("top", "--project", project).splitlines()
    bot, child, box = (line.split() for line in lines[4:7])
    assert (bot[0], child[:2]) == (f"{project}/bot", ["└─", f"{project}/child"])
    assert box[4] == "1" and box[5].endswith("s")
    assert lines[8].startswith(asked["id"]) and "  | make deploy" in lines


def test_the_live_view_follows_changes_and_never_shows_part_of_an_action(cli, project):
    with terminal("top", "--project", project, "--interval", "0.1") as user:
        user.expect("2 sessions")
        cli("ask", "bot", "confirm harmless start" + "\n" * 100 + "rm -r build", "--no-wait")
        user.expect("1 more confirmation: turnwire pending")
        user.process.send_signal(signal.SIGINT)
        user.expect("\x1b[?1049l")  # It leaves the alternate screen.
        assert user.process.wait(PATIENCE) == 130
        assert b"harmless start" not in user.screen


def test_it_says_what_each_session_is_working_on(cli, project):
    request = cli.json("ask", "bot", "delegate child confirm make deploy", "--no-wait")
    eventually(lambda: cli.json("top", "--project", project)["confirmations"])
    working_on = cli.json("top", "--project", project)["working_on"]
    assert working_on.keys() == {f"{project}/bot", f"{project}/child"}
    assert working_on[f"{project}/bot"]["message_id"] == request["id"]
    child = cli("top", "--project", project).splitlines()[5]
    assert child.endswith("needs approval   confirm make deploy")

    cli("cancel", "bot", "--tree")
    cli("ask", "bot", "delegate child confirm " + "a long request " * 20, "--no-wait")
    with terminal("top", "--project", project) as user:
        user.expect("working on: delegate child confirm a long request")

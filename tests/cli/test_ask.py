import json
import signal
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from tests.cli.running import PATIENCE, TURNWIRE, eventually, process, terminal
from tests.processes import ServerProcess


def open_confirmation(cli):
    return eventually(lambda: cli.json("pending", "bot")["confirmations"])[0]


def test_output_streams_apart_from_the_reply(cli):
    ran = cli.run("ask", "bot", "say thinking")
    assert (ran.code, ran.out, ran.err) == (0, "said\n", "thinking\n")


def test_a_failed_outcome_fails_the_command(cli):
    ran = cli.run("ask", "bot", "fail no disk", "--json")
    assert ran.code == 1 and "no disk" in ran.err
    assert json.loads(ran.out)["outcome"] == "failed"


def test_a_timeout_leaves_the_request_open_and_a_deadline_ends_it(cli):
    refusal = cli.refusal("ask", "box", "anyone?", "--timeout", "0.05")
    assert cli.json("message", refusal["metadata"]["message_id"])["reply_expected"]
    assert cli.refusal("ask", "box", "anyone?", "--deadline", "0.05")["outcome"] == "timed_out"


def test_a_token_that_cannot_read_still_gets_its_reply(cli, project):
    secret = cli("token", "create", project, "--role", "send", "--project", project).strip()
    assert cli("ask", "bot", "echo hello", "--token", secret) == "hello\n"


@pytest.mark.parametrize(
    ("keys", "answer"), [("y twice\n", "approved,twice"), ("NO\n", "denied,None")]
)
def test_a_terminal_answers_inline(cli, keys, answer):
    with terminal("ask", "bot", "confirm rm -r build") as user:
        user.expect("| rm -r build")
        user.expect("Approve?")
        user.type("yes please\n")
        user.expect("Approve?")
        user.type(keys)
        user.expect(f"answer={answer}")
        assert user.process.wait(PATIENCE) == 0


def test_a_descendant_in_another_project_is_answered_inline(cli, project):
    with terminal("ask", "bot", f"delegate child delegate {project}x/leaf confirm ls") as user:
        user.expect(f"{project}/bot > {project}/child > {project}x/leaf")
        user.expect("Approve?")
        user.type("y\n")
        user.expect("answer=approved")


@pytest.mark.parametrize("keys", ["\x04", "y\x04", "\n"], ids=["end", "y, then end", "enter"])
def test_neither_typing_ahead_nor_the_end_of_input_approves(cli, keys):
    with terminal("ask", "bot", "confirm ls", typed_ahead="y\ny\n") as user:
        user.expect("Approve?")
        user.type(keys)
        user.expect("turnwire approve")
        cli("deny", open_confirmation(cli)["id"])
        user.expect("answer=denied")


def test_an_answer_from_another_console_ends_the_prompt(cli):
    with terminal("ask", "bot", "confirm hang") as user:
        user.expect("Approve?")
        cli("approve", open_confirmation(cli)["id"], "--text", "fine")
        user.expect("answer=approved,None,fine")
        assert user.process.wait(PATIENCE) == 0


def test_piped_input_never_approves_and_ctrl_c_leaves_the_request_open(cli):
    with process(*TURNWIRE, "ask", "bot", "confirm ls", stdin=subprocess.PIPE) as ask:
        ask.stdin.write("y\nyes\n")
        ask.stdin.flush()
        assert any("turnwire approve" in line for line in ask.stderr)
        ask.send_signal(signal.SIGINT)
        assert ask.wait(PATIENCE) == 130 and "still open" in ask.stderr.read()
    assert open_confirmation(cli)["outcome"] is None


def test_a_long_action_is_shown_whole_and_answered_once(cli):
    action = "echo " + "x" * 5000 + "\n" * 50 + "rm -r build"
    cli("ask", "bot", f"confirm {action}", "--no-wait")
    id = open_confirmation(cli)["id"]
    shown = cli("pending", "bot")
    assert "x" * 5000 in shown and "  | rm -r build\n  (the action has 51 lines)" in shown
    assert cli.refusal("approve", id, "--session", "box")["reason"] == "WRONG_SESSION"
    assert cli.refusal("approve", id, "--generation", 9)["reason"] == "STALE_GENERATION"
    assert cli.json("approve", id)["outcome"] == "approved"
    assert cli.refusal("deny", id)["reason"] == "ALREADY_SETTLED"


def test_a_forgotten_body_is_not_awaited_from_the_keyboard(cli):
    with terminal("ask", "bot") as user:
        user.expect("pipe it in")
        assert user.process.wait(PATIENCE) == 2


def test_an_ask_outlasts_a_killed_server(offline, tmp_path):
    with ServerProcess(tmp_path) as server:
        flags = ["--address", server.address, "--token", server.token]
        offline("session", "create", "box", *flags)
        with process(*TURNWIRE, "ask", "box", "still there?", *flags) as ask:
            eventually(lambda: offline.json("inbox", "box", *flags)["messages"])
            server.restart()
            offline("receive", "box", "--reply", "yes", *flags)
            assert (ask.wait(PATIENCE), ask.stdout.read()) == (0, "yes\n")


def test_an_interrupt_says_what_it_stopped(cli):
    first = cli.json("ask", "bot", "confirm wait", "--no-wait")
    turn_id = open_confirmation(cli)["turn_id"]
    ran = cli.run("ask", "bot", "echo next", "--mode", "interrupt")
    assert ran.out == "next\n"
    assert (
        ran.err.count(f"Interrupted turn {turn_id}, and cancelled its request {first['id']}") == 1
    )


def test_an_interrupt_that_stopped_nothing_says_so_in_every_form(cli):
    ask, nothing = ("ask", "bot", "echo next", "--mode", "interrupt"), "Nothing was interrupted"
    receipt = cli.json(*ask, "--no-wait")
    assert receipt["interruption"]["turn_id"] is None
    cli("message", receipt["id"], "--wait")
    assert nothing in cli("message", receipt["id"])
    soon = datetime.now(UTC) + timedelta(seconds=1)
    assert nothing in cli.run(*ask, "--deliver-at", soon.isoformat()).err
    assert nothing in cli(*ask, "--no-wait")

import signal
import socket
import subprocess

import pytest

import turnwire
from tests.cli.running import PATIENCE, TURNWIRE, process


def test_the_version_needs_no_server(offline):
    assert offline("--version") == f"turnwire {turnwire.__version__}\n"


def test_a_group_alone_prints_its_help(offline):
    assert "rollback" in offline("session")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["tell"], "TO"),
        (["tell", "box", "x", "--ttl", "soon"], "not a duration"),
        (["tell", "box", "x", "--ttl", "9" * 400], "longest duration"),
        (["tell", "box", "x", "--deliver-at", "noon"], "not a time"),
        (["ask", "bot", "x", "--mode", "shout"], "steer"),
        (["ask", "bot", "x", "--wake"], "--from"),
        (["hold", "discard"], "exactly one"),
        (["hold", "discard", "--all", "--item", ""], "empty"),
        (["settings", "continuation", "off", "--project", ""], "empty"),
        (["pending", ""], "empty"),
        (["tell", "box", "x", "--request-id", ""], "empty"),
        (["session", "create", "new", "--worktree", ""], "empty"),
        (["inbox", "box", "--data", "~no-such-user"], "no home folder"),
        (["recovery", "bot", "--all"], "exactly one"),
        (["session", "list", "--project", "p", "--all-projects"], "together"),
        (["token", "create", "ci"], "--role"),
    ],
)
def test_a_mistyped_command_names_its_mistake(cli, command, cause):
    refusal = cli.refusal(*command)
    assert refusal["reason"] == "INVALID_ARGUMENT" and cause in refusal["message"]
    assert "--help" in refusal["remedy"]


@pytest.mark.parametrize("option", ["--data", "--store"])
def test_a_variable_left_unset_does_not_choose_where_a_server_stores(offline, option):
    refusal = offline.refusal("serve", option, "", "--listen", "nowhere")
    assert option in refusal["message"] and "it is empty" in refusal["message"]


def test_a_misspelt_address_gets_near_names_and_a_remedy(cli):
    ran = cli.run("tell", "boxx", "hello")
    assert (ran.code, ran.out) == (1, "")
    assert "/box" in ran.err.replace("/boxx", "") and "turnwire session create" in ran.err
    assert cli.refusal("tell", "boxx", "hello")["reason"] == "SESSION_NOT_FOUND"


@pytest.mark.parametrize(
    ("body", "reason"),
    [(b"", "INVALID_ARGUMENT"), (b"\xff", "INVALID_ARGUMENT"), (b"x" * 2**21, "LIMIT_EXCEEDED")],
    ids=["empty", "not text", "oversize"],
)
def test_a_bad_body_sends_nothing(cli, body, reason):
    assert cli.refusal("tell", "box", stdin=body)["reason"] == reason
    assert cli.json("inbox", "box") == {"messages": []}


def test_a_server_that_is_down_is_named(offline):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        refusal = offline.refusal("pending", "--address", address, "--token", "any")
    assert refusal["reason"] == "UNAVAILABLE"
    assert address in refusal["message"] and "turnwire serve" in refusal["message"]


def test_ctrl_c_is_quiet(cli):
    with process(*TURNWIRE, "tail") as tail:
        tail.stdout.readline()
        tail.send_signal(signal.SIGINT)
        assert (tail.wait(PATIENCE), tail.stderr.read()) == (130, "")


def test_a_closed_pipe_is_quiet(cli):
    with process(*TURNWIRE, "tail") as tail:
        tail.stdout.readline()
        tail.stdout.close()
        cli("tell", "box", "one more event")
        assert (tail.wait(PATIENCE), tail.stderr.read()) == (141, "")


def test_a_full_disk_under_the_output_is_named(cli):
    with (
        open("/dev/full", "w") as full,
        process(*TURNWIRE, "pending", "--json", stdout=full) as pending,
    ):
        [error] = pending.stderr
        assert pending.wait(PATIENCE) == 1 and "No space left" in error


def test_ctrl_c_while_the_body_is_being_read_sends_nothing(cli):
    with process(*TURNWIRE, "tell", "box", stdin=subprocess.PIPE) as tell:
        tell.stdin.write("x" * 200_000)  # More than a pipe holds, so the command is reading.
        tell.stdin.flush()
        tell.send_signal(signal.SIGINT)
        tell.stdin.close()
        assert (tell.wait(PATIENCE), tell.stderr.read()) == (130, "")
    assert cli.json("inbox", "box") == {"messages": []}

"""An operator with only the command line, and a server process that really restarts."""

import pytest

from tests.cli.running import eventually
from tests.processes import ServerProcess
from tests.restart.network import introduce, running
from tests.restart.puppet import Puppet
from turnwire_api import v1 as pb

pytestmark = pytest.mark.programs

LONG, SHORT = 100, 0.3


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.programs)])
def store(request):
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else None


@pytest.fixture
def server(tmp_path, store):
    with ServerProcess(tmp_path, store=store, lease_seconds=LONG) as started:
        yield started


@pytest.fixture
def cli(console, server):
    return console(server)


def leave_a_result(cli, parent="p/parent", child="p/child"):
    """The parent completes, and its worker has gone by the time that the child does."""
    cli.create(parent)
    cli.request(parent)
    with Puppet(cli.server) as worker:
        first = worker.take()
        delegation = first.delegate(child)
        second = worker.take()
        first.complete()
    eventually(lambda: not cli.json("settings")["workers"])
    with cli.server.sync_client(token=second.token) as turn:
        turn.complete("result")
    return delegation


def leave_a_turn_and_a_job(cli):
    cli.create("p/live", "p/builder")
    with Puppet(cli.server) as worker:
        cli.request("p/live")
        live = worker.take()
        cli.request("p/builder")
        builder = worker.take()
        builder.job()
        builder.complete()
    return live.id, builder.id


def test_a_held_offer_survives_a_restart_and_a_release_starts_one_turn(cli, server):
    delegation = leave_a_result(cli)
    preview = cli.json("recovery", "p/parent")
    [offer] = preview["offers"]
    assert (offer["message_id"], offer["sender"], offer["held"]) == (delegation, "p/child", False)
    assert preview["would_start_turn_on_restart"] and preview["complete"]
    assert preview["turns"] == [{"session": "p/parent", "trigger": "result", "message_id": None}]
    assert cli.json("session", "show", "p/parent")["recovery"]["offers"] == [offer]

    hold = cli.json("hold", "on", "--project", "p", "--reason", "upgrade")
    assert (hold["by"], hold["reason"]) == ("@operator", "upgrade") and hold["at"]
    assert not cli.json("recovery", "p/parent")["would_start_turn_on_restart"]
    server.restart()
    with Puppet(server) as worker:
        assert cli.turns("p/parent") == 1
        status = cli.json("hold", "status", "--project", "p")
        assert (status["holds"], status["items"]) == ([hold], [offer | {"held": True}])
        cli("hold", "release", "--project", "p")
        wake = worker.take()
        assert [result.body.text for result in wake.grant.results] == ["result"]
        wake.complete()
        assert cli.turns("p/parent") == 2


def test_a_consumed_result_is_not_offered_again(cli, server):
    leave_a_result(cli)
    with Puppet(server) as worker:
        worker.take().complete()
    preview = cli.json("recovery", "p/parent")
    assert (preview["offers"], preview["children"], preview["turns"]) == ([], [], [])
    assert not preview["would_start_turn_on_restart"]
    server.restart()
    with Puppet(server):
        assert (cli.turns("p/parent"), cli.turns("p/child")) == (2, 1)


def test_reads_change_nothing_and_delivery_still_follows(cli, server):
    leave_a_result(cli)
    note = cli.json("tell", "p/parent", "a private note")["id"]
    result = cli.json("recovery", "p/parent")["offers"][0]["id"]

    def everything():
        preview = cli.json("recovery", "--all") | {"evaluated_at": None}
        sessions = cli.json("session", "list", "--all-projects", "--include-children")["sessions"]
        messages = [cli.json("message", id) | {"age": None} for id in (note, result)]
        return preview, [session | {"oldest_age": None} for session in sessions], messages

    before = everything()
    for _ in range(10):
        cli("recovery", "p/parent")
        state = cli("session", "show", "p/parent", "--state-only", "--json")
        assert "private" not in state and '"recovery"' not in state
        cli("session", "list", "--project", "p")
        assert "a private note" in cli("inbox", "p/parent")
        cli("wait", "p/parent", "--until-settled")
    assert everything() == before and before[0]["event_sequence"]
    server.restart()
    with Puppet(server) as worker:
        grant = worker.take().grant
        assert ([one.id for one in grant.results], grant.unread) == ([result], 1)


def test_children_elsewhere_appear_and_a_link_that_is_down_is_named(tmp_path, store, console):
    servers = {
        "a": ServerProcess(tmp_path / "a", store=store, lease_seconds=LONG),
        "b": ServerProcess(tmp_path / "b"),
    }
    with running(servers, introduce(servers)) as (a, b):
        cli = console(a)
        cli.create("p/parent", "busy/bee")
        with Puppet(a, ["p", "busy"]) as worker:
            cli.request("busy/bee")
            worker.take()
            cli.request("p/parent")
            turn = worker.take()
            near, far = turn.delegate("q/near"), turn.delegate("r/far@b")
            turn.yield_()
        eventually(lambda: all(cli.json("message", id)["delivered_at"] for id in (near, far)))
        a.restart()
        for scope in (["p/parent"], ["--project", "p"], ["--all"]):
            preview = cli.json("recovery", *scope)
            children = [(c["child"], c["link"], c["state"]) for c in preview["children"]]
            assert children == [("q/near", None, "queued"), ("r/far@b", "b", "queued")]
            assert preview["complete"]
            assert {turn["session"] for turn in preview["turns"]} - {"busy/bee"} == {"q/near"}

        b.kill()
        for scope in (["p/parent"], ["--project", "p"], ["--all"]):
            preview = cli.json("recovery", *scope)
            [error] = preview["errors"]
            assert not preview["complete"] and "r/far@b" in error and "link b" in error
            assert [child["child"] for child in preview["children"]] == ["q/near", "r/far@b"]
        assert "link b" in cli("recovery", "p/parent")


def test_with_continuation_off_neither_a_turn_nor_a_job_is_continued(cli, server):
    live, builder = leave_a_turn_and_a_job(cli)
    preview = cli.json("recovery", "--project", "p")
    assert {item["turn_id"] for item in preview["continuation"]["candidates"]} == {live, builder}
    assert [turn["trigger"] for turn in preview["turns"]] == ["continuation"] * 2

    cli("settings", "continuation", "off", "--project", "p")
    for session, turn in (("p/live", live), ("p/builder", builder)):
        preview = cli.json("recovery", session)
        setting = preview["continuation"]
        assert (setting["enabled"], setting["source"]) == (False, "project")
        assert setting["candidate_turn_id"] == turn and not preview["would_start_turn_on_restart"]
    server.limits["lease_seconds"] = SHORT
    server.restart()
    with Puppet(server) as worker:
        eventually(lambda: [item["deferred"] for item in cli.held("--project", "p")] == [True] * 2)
        cli("hold", "release", "--all")
        assert (cli.turns("p/live"), cli.turns("p/builder")) == (1, 1)
        cli("hold", "release", "--session", "p/live")
        resumed = worker.take()
        assert (resumed.session, resumed.trigger) == ("p/live", pb.TRIGGER_CONTINUATION)


def test_a_graceful_stop_prepares_a_continuation_that_a_hold_keeps(cli, server):
    live, builder = leave_a_turn_and_a_job(cli)
    cli("hold", "on", "--all")
    server.limits["lease_seconds"] = SHORT
    server.restart(graceful=True)

    def prepared():
        return {(item["kind"], item["turn_id"]) for item in cli.held() if item["turn_id"]}

    expected = {("continuation", live), ("continuation", builder)}
    with Puppet(server) as worker:
        assert prepared() == expected
        eventually(lambda: cli.json("turn", live)["state"] == "lost")
        assert prepared() == expected
        listed = cli.json("recovery", "--all")["continuation"]["prepared"]
        assert {item["turn_id"] for item in listed} == {live, builder}
        assert (cli.turns("p/live"), cli.turns("p/builder")) == (1, 1)
        cli("hold", "release", "--session", "p/live")
        turn = worker.take().grant.turn
        assert (turn.session, turn.trigger, turn.attempt) == ("p/live", pb.TRIGGER_CONTINUATION, 1)


def test_held_requests_and_timers_wait_while_an_operators_new_request_runs(cli, server):
    cli.create("p/bot")
    older = cli.request("p/bot", text="before the hold")
    cli("hold", "on", "--session", "p/bot")
    newer = cli.request("p/bot", text="before the restart")
    cli("timer", "set", "p/bot", "tick", "--delay", "10ms")
    eventually(lambda: "timer" in [item["kind"] for item in cli.held("--session", "p/bot")])
    preview = cli.json("recovery", "p/bot")
    assert [item["id"] for item in preview["queued"]] == [older, newer]
    assert preview["held"] == preview["timers"] + preview["queued"] and not preview["turns"]

    server.restart()
    with Puppet(server) as worker:
        assert cli.turns("p/bot") == 0 and cli.json("message", newer)["state"] == "held"
        cli.request("p/bot", text="after both")
        turn = worker.take()
        assert turn.text == "after both"
        turn.complete()
        assert cli.turns("p/bot") == 1
        cli("hold", "release", "--session", "p/bot")
        for text in ("before the hold", "before the restart"):
            turn = worker.take()
            assert turn.text == text
            turn.complete()
        assert worker.take().trigger == pb.TRIGGER_SUPERVISION


def test_the_listing_gives_worktrees_and_parents_and_says_if_it_is_whole(cli, server):
    cli("session", "create", "p/root", "--worktree", "/trees/root")
    cli("session", "create", "p/near", "--parent", "p/root", "--worktree", "/trees/near")
    cli("session", "create", "q/far", "--parent", "p/root", "--worktree", "/trees/far")
    server.restart()
    command = ["session", "list", "--all-projects", "--include-children"]
    listing = cli.json(*command)
    assert [(row["name"], row["parent"], row["worktree"]) for row in listing["sessions"]] == [
        ("p/near", "p/root", "/trees/near"),
        ("p/root", None, "/trees/root"),
        ("q/far", "p/root", "/trees/far"),
    ]
    assert listing["complete"]
    first = cli.json(*command, "--page-size", 2)
    rest = cli.json(*command, "--page-token", first["next_page_token"])
    assert not first["complete"] and first["sessions"] + rest["sessions"] == listing["sessions"]


def test_release_and_discard_work_in_every_scope(cli, server):
    cli("hold", "on", "--all")
    leave_a_result(cli, "old/parent", "old/child")
    names = ["p/one", "p/two", "q/one", "r/one"]
    scopes = {
        ("--session", "p/one"): ["p/one"],
        ("--project", "p"): ["p/two"],
        ("--all",): ["q/one", "r/one"],
    }
    cli.create(*names)
    cli("session", "create", "home/asker")
    asked = {name: cli.request(name, "--from", "home/asker") for name in names}
    cli("session", "archive", "old/parent")
    server.restart()
    assert cli.json("recovery", "old/parent")["offers"] == []
    eventually(lambda: [item["session"] for item in cli.held()] == names)

    for scope, sessions in scopes.items():
        record = cli.json("hold", "discard", *scope, "--reason", "stale")
        assert (record["by"], record["count"]) == ("@operator", len(sessions))
        assert record in cli.json("hold", "status", *scope)["history"]
        for session in sessions:
            told = cli.refusal("message", asked[session], "--wait")
            assert (told["outcome"], told["error"]) == (
                "cancelled",
                "discarded by @operator: stale",
            )
    assert len(cli.json("inbox", "home/asker")["messages"]) == 4 and not cli.held()

    for name in names:
        cli.request(name, "--from", "home/asker")
    eventually(lambda: len(cli.held()) == 4)
    with Puppet(server):
        started = []
        for scope, sessions in scopes.items():
            record = cli.json("hold", "release", *scope)["record"]
            assert record in cli.json("hold", "status", *scope)["history"]
            started += sessions
            assert [name for name in names if cli.turns(name)] == started
        assert cli.turns("old/parent") == 1


@pytest.mark.parametrize("child", ["p/child", "q/child"])
def test_why_names_the_held_child_and_the_command_that_releases_it(cli, server, child):
    cli.create("p/parent")
    asked = cli.request("p/parent")
    with Puppet(server) as worker:
        turn = worker.take()
        cli("hold", "on", "--all")
        turn.delegate(child)
        turn.yield_()
    server.restart()
    eventually(cli.held)
    cli("hold", "release", "--session", "p/parent")
    why = cli("why", "p/parent")
    assert f"p/parent waits for {child}" in why and f"{child} is held by @operator" in why
    [remedy] = [line for line in why.splitlines() if "to unblock: turnwire " in line]
    with Puppet(server) as worker:
        cli(*remedy.partition("turnwire ")[2].split())
        worker.take().complete()
        worker.take().complete("all done")
    assert cli.json("message", asked, "--wait")["text"] == "all done"

"""Servers with nothing in them, at their limits, and with more than a preview can list."""

import asyncio

import pytest

from tests.cli.running import eventually
from tests.restart.history import BODY, Run
from tests.restart.network import InProcess, introduce, linked, running
from tests.restart.puppet import AGENT, PATIENCE, Puppet
from turnwire_actors.kernel.refusal import Refusal
from turnwire_api import v1 as pb
from turnwire_services.store.sqlite_reader import SqliteReader


def test_everything_is_held_discarded_and_released_before_any_project_exists(tmp_path, console):
    with InProcess(tmp_path) as server:
        cli = console(server)
        hold = cli.json("hold", "on", "--all")
        assert cli.json("recovery", "--all")["holds"] == [hold]
        discard = cli.json("hold", "discard", "--all")
        release = cli.json("hold", "release", "--all")["record"]
        server.restart()
        status = cli.json("hold", "status")
        assert (status["holds"], status["history"]) == ([], [hold, discard, release])
        assert discard["count"] == 0 and cli.json("settings")["projects"] == []


async def test_a_preview_reads_a_page_of_a_backlog_and_says_what_it_left_out(tmp_path, monkeypatch):
    run = await Run(tmp_path / "turnwire.db").start()
    try:
        for name in ("p/busy", "p/quiet", "q/source"):
            await run.call("CreateSession", name=name, agent="one")
        run.stall_the_relay()

        def send(to, **fields):
            request = pb.SendRequest(to=to, kind=pb.KIND_REPLY_REQUIRED, body=BODY, **fields)
            return run.node.router.call("Send", run.operator, request)

        await asyncio.gather(*(send("p/busy") for _ in range(5000)))
        await asyncio.gather(*(send("p/quiet", sender="q/source") for _ in range(1001)))
        read, backlog = [], SqliteReader.backlog

        def of_one_mailbox(reader, to, tallies=SqliteReader.tallies):
            return tallies(reader, to)

        def counting(*arguments):
            read.extend(page := backlog(*arguments))
            return page

        monkeypatch.setattr(SqliteReader, "backlog", counting)
        monkeypatch.setattr(SqliteReader, "tallies", of_one_mailbox)
        preview = (await run.call("PreviewRecovery", scope=pb.Scope(project="p"))).recovery
    finally:
        await run.stop()
    assert [turn.session for turn in preview.turns] == ["p/busy", "p/quiet"]
    assert len(preview.queued) == 1000 and len(read) < 2000 and not preview.complete
    assert list(preview.errors) == [
        "`queued` lists only its first 1000",
        "only the first 1000 parcels from q for p were followed",
    ]


def test_a_reply_that_is_too_large_for_the_requesters_server_fails_the_request(tmp_path):
    servers = {"a": InProcess(tmp_path / "a", body_bytes=100), "b": InProcess(tmp_path / "b")}
    with (
        running(servers, introduce(servers)) as (a, b),
        a.sync_client() as here,
        b.sync_client() as there,
        Puppet(b) as worker,
    ):
        there.create_session("r/bot", agent=AGENT)
        asked = here.request("r/bot@b", "tell me all")
        worker.take().complete("x" * 200)
        reply = here.wait(asked, timeout=PATIENCE)
    assert reply.outcome == "failed" and "body_bytes" in reply.error


def test_a_delegation_founds_no_project_past_the_limit(tmp_path):
    with InProcess(tmp_path, projects=2) as server, server.sync_client() as client:
        client.create_session("p/parent", agent=AGENT)
        client.request("p/parent", "lead")
        with Puppet(server) as worker:
            turn = worker.take()
            turn.delegate("q/child")
            assert worker.take().session == "q/child"
            reply = client.wait(turn.delegate("r/child"), timeout=PATIENCE)
    assert reply.error.startswith("LIMIT_EXCEEDED") and "projects" in reply.error


async def test_neither_a_room_nor_a_cancel_founds_a_project_past_the_limit(tmp_path):
    run = await Run(tmp_path / "turnwire.db", projects=1).start()
    try:
        await run.call("CreateSession", name="p/box")
        with pytest.raises(Refusal, match="limit projects is 1"):
            await run.call("UpdateRoom", name="q/room")
        cancel = pb.Parcel(cancel=pb.ParcelCancel(message_id="p:m9", sender="p/box"))
        request = pb.ForwardRequest(project="r", source_project="p", parcels=[cancel])
        response = await run.node.peers.call("r", "Forward", request)
        projects = (await run.call("GetServer")).projects
    finally:
        await run.stop()
    assert (response.refusals[0].reason, projects) == ("LIMIT_EXCEEDED", ["p"])


def test_a_request_to_a_misspelt_project_founds_none_on_the_linked_server(tmp_path):
    with linked(tmp_path, "ab") as (a, b), a.sync_client() as here, b.sync_client() as there:
        reply = here.wait(here.request("typo/bot@b", "hello"), timeout=PATIENCE)
        eventually(lambda: not here.links()[0].outbox_depth)
        assert reply.error.startswith("SESSION_NOT_FOUND")
        assert list(there.server_info().projects) == []


async def test_a_live_child_elsewhere_is_not_forgotten_for_later_ones(tmp_path):
    run = await Run(tmp_path / "turnwire.db", list_items=2).start()
    try:
        await run.call("CreateSession", name="p/parent", agent="one")
        await run.attach()
        await run.call("Send", to="p/parent", kind=pb.KIND_REPLY_REQUIRED, body=BODY)
        own = {"turn_token": run.grants[0].turn_token}
        sent = await run.call("Delegate", agent="one", name="q/live", body=BODY, **own)
        for name in ("q/idle", "q/later"):
            await run.call("CreateSession", name=name, parent="p/parent")
        await run.call("Cancel", session="q/live", **own)
        ended = (await run.call("GetMessage", message_id=sent.message.id)).message
    finally:
        await run.stop()
    assert ended.outcome == pb.OUTCOME_CANCELLED


async def test_a_delegation_that_is_still_in_the_outbox_is_predicted_or_named(tmp_path):
    run = await Run(tmp_path / "turnwire.db").start()
    try:
        for name in ("p/parent", "q/other"):
            await run.call("CreateSession", name=name, agent="one")
        await run.attach()
        await run.call("Send", to="p/parent", kind=pb.KIND_REPLY_REQUIRED, body=BODY)
        run.stall_the_relay()
        own = {"turn_token": run.grants[0].turn_token}
        for name in ("q/child", "new/child"):
            await run.call("Delegate", agent="one", name=name, body=BODY, **own)
        await run.call("EndTurn", state=pb.TURN_STATE_YIELDED, **own)
        read = await run.call("GetSession", name="p/parent", include_recovery=True)
        whole = await run.call("PreviewRecovery", scope=pb.Scope(all=True))
    finally:
        await run.stop()
    assert [turn.session for turn in read.recovery.turns] == ["q/child", "new/child"]
    assert [turn.session for turn in whole.recovery.turns] == ["q/child"]
    assert not whole.recovery.complete and "has 1 for new" in whole.recovery.errors[0]

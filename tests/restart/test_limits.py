"""Servers with nothing in them, and with more than a preview can list."""

import asyncio

from tests.restart.history import BODY, Run
from tests.restart.network import InProcess
from turnwire_api import v1 as pb
from turnwire_services.store.sqlite_shelf import SqliteShelf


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
        read, backlog = [], SqliteShelf.backlog

        def counting(*arguments):
            read.extend(page := backlog(*arguments))
            return page

        monkeypatch.setattr(SqliteShelf, "backlog", counting)
        monkeypatch.delattr(SqliteShelf, "tallies")
        preview = (await run.call("PreviewRecovery", scope=pb.Scope(project="p"))).recovery
    finally:
        await run.stop()
    assert [turn.session for turn in preview.turns] == ["p/busy", "p/quiet"]
    assert len(preview.queued) == 1000 and len(read) < 2000 and not preview.complete
    assert list(preview.errors) == [
        "`queued` lists only its first 1000",
        "only the first 1000 parcels from q for p were followed",
    ]

"""Data that a release stored opens whole, and its open work can be finished."""

import json

import pytest

from tests.compatibility import durable_work, open_work
from tests.compatibility.keys.case import link_that_is_down
from tests.compatibility.stores import STORED, STORES
from tests.processes import ServerProcess

SETS = [
    pytest.param(path, id=path.stem, marks=[pytest.mark.programs] * ("sqlite" not in path.name))
    for path in sorted(STORED.glob("*.sql"))
]


@pytest.mark.parametrize("path", SETS)
async def test_a_stored_data_set_opens_whole(path, tmp_path):
    kind = path.stem.partition("-")[0]
    expected = json.loads(path.with_suffix(".json").read_text())
    ids, durable = expected["ids"], expected.get("durable")  # Format 1 has none.
    with STORES[kind](tmp_path) as store, link_that_is_down() as link:
        store.fill(path.read_text())
        server = ServerProcess(tmp_path, store=store.url, config=link, **open_work.LIMITS)
        server.limits["lease_seconds"] = 600  # Nothing may move while it is being read.
        with server:
            async with server.client(token=expected["test_token"]) as auditor:
                assert await open_work.observe(auditor, ids) == expected["seen"]
                if durable:
                    assert await durable_work.observe(auditor) == durable["seen"]
                newest = (await auditor.server_info()).format_version
            server.stop()
        assert (STORED / f"{kind}-{newest}.sql").exists(), "record a data set in the new format"

        server.limits["lease_seconds"] = 2
        with server:
            async with server.client() as client:
                replies = await open_work.see_through(server, client, ids)
            if durable:
                await durable_work.see_through(server, durable)
    assert {name: (reply.outcome, reply.text) for name, reply in replies.items()} == {
        "live": ("ok", "approved: True"),
        "yielded": ("ok", "{'saved': 'yield'} ['absent no more']"),
        "held": ("ok", "b'' []"),
        "plain request": ("ok", "resized"),
        "job": ("failed", ""),
    }


async def test_a_journal_that_a_kill_left_unfolded_is_read(tmp_path):
    """The data sets above were stopped in good order, so their journals are empty."""
    with STORES["sqlite"](tmp_path) as store:
        store.fill((STORED / "killed/sqlite-2.sql").read_text())
        assert store.blobs("key", "rows", "journal") and not store.blobs("key", "body", "messages")
        with ServerProcess(
            tmp_path, retention_seconds=open_work.LIMITS["retention_seconds"]
        ) as server:
            async with server.client() as client:
                entries = await client.transcript("bot")
                told = [f"{entry.kind} {entry.text}".strip() for entry in entries]
                assert told == ["request hello", "turn", "text hm", "turn", "reply hi"]
                assert await client.state("bot") == "second"
                assert (await client.request("bot", "hello", request_id="once")).outcome == "ok"

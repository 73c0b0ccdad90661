"""Queued mail that shares rows behaves as any other, on both stores."""

import asyncio
import itertools
from contextlib import asynccontextmanager

import pytest

from tests.postgres import postgres, postgres_url  # noqa: F401
from turnwire import Client, TurnwireError
from turnwire_actors import AMBIENT
from turnwire_services.server import Server
from turnwire_services.settings import load_settings
from turnwire_services.store import bundles, scans, sqlite_reader
from turnwire_services.store.copying import copy_store

BOXES = ["p/a", "p/b", "p/c"]


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.programs)])
def url(request):
    return "" if request.param == "sqlite" else request.getfixturevalue("postgres_url")


@asynccontextmanager
async def serving(folder, url):
    server = Server(load_settings(data=folder, listen="127.0.0.1:0", metrics="", store=url))
    await server.start()
    try:
        async with Client(server.address, token=server.token) as client:
            yield client, server.node.router.engine
    finally:
        await server.stop()


def number(message):
    return int(message.id.rpartition("m")[2])


async def fill(client, count, boxes=BOXES):
    """By mailbox, the receipts of mail that was sent to each in turn."""
    for box in boxes:
        await client.create_session(box)
    tells = (client.tell(boxes[n % len(boxes)], f"text {n}.") for n in range(count))
    sent = await asyncio.gather(*tells)
    return {box: sent[at :: len(boxes)] for at, box in enumerate(boxes)}


async def take(client, box, count):
    async with client.receive(box, window=count) as feed:
        taken = [await anext(feed) for _ in range(count)]
        await asyncio.gather(*(one.ack() for one in taken))
    return [(one.id, one.text) for one in taken]


def contents(messages):
    return [(one.id, one.text) for one in messages]


async def sweep(engine):
    async with engine.lock:
        while await engine.store.sweep("p", engine.clock() + 1):
            pass


async def test_a_queue_keeps_its_order_through_rows_and_segments_and_restarts(tmp_path, url):
    async with serving(tmp_path, url) as (client, engine):
        first = await fill(client, 1500)
        large = await client.tell("p/a", "x" * 5000)
        second = await fill(client, 300)
        await client.withdraw((withdrawn := first["p/a"].pop(400)).id)
        expected = contents([*first["p/a"], large, *second["p/a"]])
        assert await take(client, "p/a", 7) == expected[:7]
        async with engine.lock:
            reader = engine.store.reader("p")
            alone = [
                one for one in (*first["p/b"], large, withdrawn) if reader.message(number(one))
            ]
        assert alone[-2:] == [large, withdrawn] and len(alone) < 10
    async with serving(tmp_path, url) as (client, _):
        assert [(await client.session(box)).unread for box in BOXES] == [593, 600, 600]
        states = [await client.message(one.id) for one in (*first["p/a"][6:8], withdrawn)]
        assert [one.state for one in states] == ["consumed", "queued", "withdrawn"]
        assert states[0].enqueued_at < states[0].delivered_at and states[0].attempts == 1
        assert await take(client, "p/a", 593) == expected[7:]
        assert await take(client, "p/c", 600) == contents(first["p/c"] + second["p/c"])
    async with serving(tmp_path, url) as (client, _):
        assert [(await client.session(box)).unread for box in BOXES] == [0, 600, 0]


async def test_every_page_of_a_queue_is_whole_and_so_is_every_count(tmp_path, url, monkeypatch):
    monkeypatch.setattr(scans, "COUNTED_ROWS", 3)
    async with serving(tmp_path, url) as (client, engine):
        boxes = [f"p/box-{n}" for n in range(64)]
        sent = (await fill(client, 64 * 200, boxes))[boxes[1]]
        for one in (sent.pop(0), sent.pop(57), sent.pop()):
            await client.withdraw(one.id)
        sent.append(await client.tell(boxes[1], "alone"))
        numbers = list(map(number, sent))
        async with engine.lock:
            reader = engine.store.reader("p")
            for start, after in enumerate([0, *numbers]):
                for limit in (1, 9, 500) if start % 20 == 0 else (9,):
                    page = reader.backlog(boxes[1], AMBIENT, after, limit)
                    assert [one.number for one in page] == numbers[start : start + limit]
            assert sum(tally.messages for tally in reader.tallies(boxes[1])) == 198
            assert sum(tally.messages for tally in reader.tallies()) == 64 * 200 - 2


async def test_mail_that_was_in_hand_at_a_stop_is_delivered_again_in_order(tmp_path, url):
    async with serving(tmp_path, url) as (client, engine):
        sent = (await fill(client, 300))["p/b"]
        async with client.receive("p/b", window=5) as feed:
            held = [await anext(feed) for _ in range(5)]
            async with engine.lock:
                stored = list(engine.store.reader("p").in_hand_in_bundles())
            assert [one.number for one in stored] == list(map(number, held))
    async with serving(tmp_path, url) as (client, _):
        assert await take(client, "p/b", 100) == contents(sent)


async def test_retention_takes_one_mailboxs_mail_while_anothers_waits(tmp_path, url):
    async with serving(tmp_path, url) as (client, engine):
        sent = await fill(client, 600)
        await take(client, "p/a", 200)
        await sweep(engine)
        for one in sent["p/a"][::33]:
            with pytest.raises(TurnwireError, match="retention has removed it"):
                await client.message(one.id)
        assert await take(client, "p/b", 200) == contents(sent["p/b"])


async def test_deleting_a_mailbox_erases_its_mail_and_no_other(tmp_path, url):
    async with serving(tmp_path, url) as (client, engine):
        sent = await fill(client, 6000)
        await take(client, "p/b", 300)
        await client.delete_session("p/b")
        async with engine.lock:
            reader = engine.store.reader("p")
            runs = filter(None, (reader.bundle(number(one)) for one in sent["p/b"][::10]))
            left = [body for run in runs for body in run._mail.bodies]
        assert len(left) > 2000 and not any(left)
        assert await take(client, "p/c", 2000) == contents(sent["p/c"])
    files = b"".join(path.read_bytes() for path in tmp_path.glob("turnwire.db*"))
    assert url or (
        b"text 3000." in files and b"text 3001." not in files and b"text 1." not in files
    )


@pytest.mark.parametrize("fold_at", range(5))
async def test_a_fold_in_the_middle_of_a_read_brings_no_mail_back(tmp_path, monkeypatch, fold_at):
    def suspended(effort):
        if next(pauses) == fold_at:
            engine.store._journal.fold()

    def counting(bundle, *columns, init=bundles.StoredBundle.__init__):
        opened.append(init(bundle, *columns))

    async with serving(tmp_path, "") as (client, engine):
        sent = [one for _ in range(4) for one in (await fill(client, 40, ["p/a"]))["p/a"]]
        async with client.receive("p/a", window=100) as feed:
            held = [await anext(feed) for _ in range(100)]
        await asyncio.gather(*(one.ack() for one in held))
        async with engine.lock:
            unfolded = engine.store._journal.unfolded
            assert len(unfolded.run_ends) == 3 and not (unfolded.new or unfolded.changed)
            pauses, opened = itertools.count(), []
            monkeypatch.setattr(sqlite_reader, "spend", suspended)
            monkeypatch.setattr(bundles.StoredBundle, "__init__", counting)
            page = engine.store.reader("p").backlog("p/a", AMBIENT, 0, 8)
            monkeypatch.undo()
    assert [one.number for one in page] == list(map(number, sent[100:108]))
    assert len(opened) == 1


async def test_a_search_never_gives_effort_back(tmp_path, url, monkeypatch):
    async with serving(tmp_path, url) as (client, engine):
        await fill(client, 0)
        await asyncio.gather(*(client.tell("p/a", "x", request_id=str(n)) for n in range(1200)))
        last = number((await fill(client, 300))["p/c"][-1])
        monkeypatch.setattr(bundles, "spend", (spent := []).append)
        found, after = [], 0
        async with engine.lock:
            while after < last:
                some, after = engine.store.reader("p").involving({"p/c"}, after, last)
                found += some
    assert len(found) == 100 and min(spent) >= 0


@pytest.mark.programs
async def test_a_copy_into_postgresql_has_the_queues(tmp_path, postgres_url):  # noqa: F811
    async with serving(tmp_path, "") as (client, _):
        sent = (await fill(client, 600))["p/a"]
        await take(client, "p/a", 10)
    await asyncio.to_thread(copy_store, tmp_path, postgres_url)
    async with serving(tmp_path, postgres_url) as (client, _):
        assert await take(client, "p/a", 190) == contents(sent[10:])

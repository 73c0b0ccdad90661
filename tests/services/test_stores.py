"""What the engine needs of both stores, beyond reads and commits."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from tests.postgres import postgres, postgres_url  # noqa: F401
from turnwire import Client
from turnwire_actors.kernel.limits import MIB
from turnwire_actors.kernel.steps import OnSnapshot
from turnwire_actors.session.state import Session
from turnwire_actors.session_actors import SessionActors
from turnwire_api import v1 as pb
from turnwire_services.fibers import spend
from turnwire_services.server import Server
from turnwire_services.settings import load_settings
from turnwire_services.store import scans


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.programs)])
async def server(request, tmp_path):
    store = "" if request.param == "sqlite" else request.getfixturevalue("postgres_url")
    server = Server(load_settings(data=tmp_path, listen="127.0.0.1:0", metrics="", store=store))
    await server.start()
    yield server
    await server.stop()


async def test_a_snapshot_shows_one_moment_while_commits_go_on(server):
    engine, began, changed = server.node.router.engine, asyncio.Event(), asyncio.Event()

    def list_sessions(reader_of):
        began.set()
        while not changed.is_set():
            spend(1000)
        return reader_of("p").keys(Session, "", 10)

    async with Client(server.address, token=server.token) as client:
        await client.create_session("p/before")
        reading = asyncio.create_task(engine.read("p", lambda _: OnSnapshot(list_sessions)))
        await began.wait()
        await client.create_session("p/after")
        changed.set()
        assert await reading == ["p/before"]
        assert await engine.read("p", lambda _: OnSnapshot(list_sessions)) == [
            "p/after",
            "p/before",
        ]


async def test_a_sweep_removes_only_a_few_large_bodies_at_a_time(server):
    engine = server.node.router.engine
    async with Client(server.address, token=server.token) as client:
        await client.create_session("p/box")
        numbers = [int((await client.tell("p/box", b"x" * MIB)).id[3:]) for _ in range(7)]
        await client.consume_inbox("p/box")
        while (await client.session("p/box")).queued:
            await client.consume_inbox("p/box")
    left, more = [], True
    async with engine.lock:
        while more:
            more = await engine.store.sweep("p", engine.clock() + 1)
            left.append(sum(bool(engine.store.reader("p").message(n)) for n in numbers))
    assert left == [5, 3, 1, 0]


async def test_many_sessions_are_read_at_once_each_with_its_own_records(server):
    engine = server.node.router.engine
    async with Client(server.address, token=server.token) as client:
        for name in "abc":
            await client.create_session(f"p/{name}", agent=f"agent-{name}")
    async with engine.lock:
        found = SessionActors.load(engine.store.reader("p"), "p/c", "p/absent", "p/a")
    assert [(one.name, one.session.agent, one.owner.key) for one in found] == [
        ("p/c", "agent-c", "p/c"),
        ("p/a", "agent-a", "p/a"),
    ]


async def test_scans_count_and_list_each_message_once_across_pages(server, monkeypatch):
    monkeypatch.setattr(scans, "COUNTED_ROWS", 4)
    monkeypatch.setattr(scans, "TIMED_ROWS", 3)
    engine, moment = server.node.router.engine, datetime.now(UTC) + timedelta(days=1)
    moments = [moment + timedelta(seconds=seconds) for seconds in (9, 0, 5, 5, 5, 5, 5, 5, 0)]
    async with Client(server.address, token=server.token) as client:
        for name, count in ("q/other", 2), ("p/b", 9), ("p/a", 3), ("p/c", 4):
            await client.create_session(name)
            for number in range(count):
                await client.tell(name, "news")
                if number % 4 == 1:
                    await client.finish(name, "done", task=f"task-{number}")
        later = [await client.tell("p/c", "later", deliver_at=at) for at in moments]
        await client.tell("q/other", "later", deliver_at=moment)
    async with engine.lock:
        reader = engine.store.reader("p")
        tallies, listed = list(reader.tallies()), list(reader.due_times())
        of_each = [
            tally for name in ("p/a", "p/aa", "p/b", "p/c") for tally in reader.tallies(name)
        ]
        soon = list(reader.due_times(moment.timestamp() + 6))
    plain, terminal = pb.KIND_INFORMATIONAL, pb.KIND_TERMINAL
    assert sorted((one.to, one.kind, one.messages) for one in tallies) == [
        *[("p/a", plain, 3), ("p/a", terminal, 1), ("p/b", plain, 9), ("p/b", terminal, 2)],
        *[("p/c", plain, 4), ("p/c", plain, 9), ("p/c", terminal, 1)],
    ]
    assert of_each == tallies
    in_order = sorted(zip(moments, [int(one.id[3:]) for one in later], strict=True))
    assert listed == [(number, pytest.approx(at.timestamp(), abs=0.01)) for at, number in in_order]
    assert soon == listed[:-1]

"""A collection looks at few objects, and calls leave nothing that only a collection would free."""

import asyncio
import gc
import weakref

import pytest

from turnwire import Client, TurnwireError
from turnwire_services import collector
from turnwire_services.collector import MOST_YOUNG, Collector
from turnwire_services.engine.call import Call
from turnwire_services.server import Server
from turnwire_services.settings import load_settings


class Cycle:
    def __init__(self):
        self.itself = self


@pytest.fixture
def rpcs():
    return []


@pytest.fixture
def drops():
    return []


@pytest.fixture
def keeper(rpcs, drops):
    thresholds = gc.get_threshold()
    yield Collector(rpcs.__len__, drops.__len__)
    gc.unfreeze()
    gc.set_threshold(*thresholds)


def test_no_collection_looks_at_the_objects_that_have_lasted(keeper):
    heap, looked_at = [], []

    def note(phase, info):
        looked_at.append(len(gc.get_objects()))

    gc.callbacks.append(note)
    try:
        for _ in range(100):
            heap += ([] for _ in range(2_000))
            keeper.collect_young()
    finally:
        gc.callbacks.remove(note)
    assert 0 < max(looked_at) <= 2 * MOST_YOUNG


def test_young_cycles_are_freed_and_not_frozen(keeper):
    gone = [weakref.ref(Cycle()) for _ in range(MOST_YOUNG // 2 + 1)]
    keeper.collect_young()
    assert not any(one() for one in gone)


def test_collections_are_skipped_only_while_they_would_find_nothing(keeper, rpcs):
    lasting = [[] for _ in range(MOST_YOUNG + 1)]
    keeper.collect_young()
    lasting.append([])
    keeper.collect_young()
    assert not any(one is lasting[-1] for one in gc.get_objects())
    rpcs.append("one")
    gone = [weakref.ref(Cycle()) for _ in range(MOST_YOUNG // 2 + 1)]
    keeper.collect_young()
    assert not any(one() for one in gone)


@pytest.mark.parametrize("is_idle", [True, False])
def test_old_cycles_are_freed_once_the_heap_has_grown(keeper, monkeypatch, is_idle):
    old = Cycle()
    gc.freeze()
    old, blocks = weakref.ref(old), collector.sys.getallocatedblocks()
    keeper.collect_all(is_idle=is_idle)
    assert old()
    monkeypatch.setattr(collector.sys, "getallocatedblocks", lambda: 2 * blocks)
    keeper.collect_all(is_idle=is_idle)
    assert (old() is None) == is_idle
    monkeypatch.setattr(collector.sys, "getallocatedblocks", lambda: 100 * blocks + 10**7)
    keeper.collect_all(is_idle=is_idle)
    assert old() is None


async def test_dropped_projects_are_freed_without_waiting_for_idleness(keeper, drops, monkeypatch):
    old = Cycle()
    gc.freeze()
    old, blocks = weakref.ref(old), collector.sys.getallocatedblocks()
    monkeypatch.setattr(collector.sys, "getallocatedblocks", lambda: 2 * blocks)
    running = asyncio.create_task(keeper.run())
    await asyncio.sleep(0.1)
    assert old()
    drops.append("shop")
    async with asyncio.timeout(collector.IDLE_SECONDS / 2):
        while old():
            await asyncio.sleep(0.01)
    running.cancel()


@pytest.fixture
async def uncollected(tmp_path):
    """A server in this process, with the garbage collector off."""
    server = Server(load_settings(data=tmp_path / "data", listen="127.0.0.1:0", metrics=""))
    await server.start()
    gc.collect()
    gc.disable()
    yield server
    gc.enable()
    await server.stop()


async def test_calls_leave_nothing_behind_without_the_collector(uncollected):
    def counts():
        names = ("RPCState", "Refusal", "Fiber", "Messages", "Receivers", "SessionActors")
        found = [type(one).__name__ for one in gc.get_objects()]
        assert "Messages" in found
        return {name: found.count(name) for name in names}

    async def call():
        await client.recovery("bot")
        await client.recovery(project="default")
        await client.sessions()
        with pytest.raises(TurnwireError):
            await client.session("nobody")
        await asyncio.sleep(0.05)

    async with Client(uncollected.address, token=uncollected.token) as client:
        await client.create_session("bot", agent="bot")
        await client.request("bot", "go")
        await call()
        before = counts()
        for _ in range(10):
            await call()
        assert all(count < before[name] + 5 for name, count in counts().items()), counts()


async def test_a_hang_up_leaves_no_wait_behind_without_the_collector(uncollected):
    async def until_waits_are(count):
        async with asyncio.timeout(10):
            while count != sum(
                type(one) is Call and one.command.name == "Wait" for one in gc.get_objects()
            ):
                await asyncio.sleep(0.05)

    async with Client(uncollected.address, token=uncollected.token) as client:
        await client.create_session("bot", agent="bot")
        request = await client.request("bot", "go")
        waits = [client.wait(request.id) for _ in range(200)]
        waiting = asyncio.gather(*waits, return_exceptions=True)
        await until_waits_are(200)
    await waiting
    await until_waits_are(0)

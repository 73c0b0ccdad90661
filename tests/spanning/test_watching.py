"""Events reach the watchers that want them, and cost the others nothing."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack, aclosing

import pytest

from turnwire_actors import SERVER
from turnwire_api import v1 as pb
from turnwire_services.engine.event_router import EventRouter
from turnwire_services.engine.pacer import Pacer
from turnwire_services.rpc.spanning.watching import events_of, watch

PATIENCE = 60


@pytest.fixture
def calls(monkeypatch):
    """Counts renderings, and the times that a subscription is woken."""
    counts = Counter()
    render, sleep = EventRouter._render, EventRouter.sleep

    def counted_render(router, sequence):
        counts[sequence] += 1
        return render(router, sequence)

    async def counted_sleep(router, root):
        await sleep(router, root)
        counts[root] += 1

    monkeypatch.setattr(EventRouter, "_render", counted_render)
    monkeypatch.setattr(EventRouter, "sleep", counted_sleep)
    return counts


class Watcher:
    """Calls the server's own handler, so that a thousand of them need no thousand streams."""

    def __init__(self, node, **request):
        self.events, self.began, self._grown = [], asyncio.Event(), asyncio.Event()
        self._frames = watch(node, SERVER, pb.WatchRequest(**request))

    async def __aenter__(self):
        self._task = asyncio.create_task(self._follow())
        await asyncio.wait_for(self.began.wait(), PATIENCE)
        return self

    async def __aexit__(self, *_):
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _follow(self):
        async with aclosing(self._frames):
            async for frame in self._frames:
                self.events += frame.events
                self.began.set()
                self._grown.set()

    async def until(self, wanted):
        async with asyncio.timeout(PATIENCE):
            while not any(map(wanted, self.events)):
                self._grown.clear()
                await self._grown.wait()
        return self.events

    async def until_message(self, message):
        return await self.until(lambda event: event.message.id == message.id)


async def flood(client, to, count):
    return (await asyncio.gather(*(client.tell(to, "news") for _ in range(count))))[-1]


async def test_an_idle_sessions_watcher_is_not_woken_and_gets_no_gap(serve, calls):
    node, client = await serve(kept_events=20)
    for name in ("p/idle", "p/busy"):
        await client.create_session(name)
    async with Watcher(node, session="p/idle") as watcher:
        for _ in range(10):
            await flood(client, "p/busy", 200)
        assert not calls
        snapshot, *events = await watcher.until_message(await client.tell("p/idle", "at last"))
    assert not snapshot.snapshot.gap
    assert {(event.WhichOneof("event"), event.session) for event in events} == {
        ("message", "p/idle")
    }


async def test_an_event_is_rendered_once_for_all_who_watch(serve, calls):
    node, client = await serve()
    await client.create_session("p/box")
    async with AsyncExitStack() as stack:
        requests = [{"project": "p"}, {"session": "p/box"}] * 25
        watchers = [await stack.enter_async_context(Watcher(node, **one)) for one in requests]
        last = await flood(client, "p/box", 1200)
        seen = [(await watcher.until_message(last))[1:] for watcher in watchers]
    assert len(seen[0]) >= 1200 and all(events == seen[0] for events in seen)
    assert {calls[event.sequence] for event in seen[0]} == {1}


async def test_a_tree_gets_the_same_events_live_and_from_an_old_cursor(serve):
    node, client = await serve()
    await client.create_session("p/other")
    await client.create_session("p/root")
    async with Watcher(node, session="p/root") as live, Watcher(node, project="p") as whole:
        await flood(client, "p/other", 1500)
        await client.create_session("p/child", parent="p/root")
        await client.create_session("p/grandchild", parent="p/child")
        await client.tell("p/other", "from within", sender="p/grandchild")
        await client.tell("p/root", "both ends within", sender="p/child")
        await flood(client, "p/other", 1500)
        await client.hold(project="p")
        await flood(client, "p/other", 1500)
        last = await client.tell("p/grandchild", "the end")
        snapshot, *got = await live.until_message(last)
        tree = {"p/root", "p/child", "p/grandchild"}
        assert got == [
            event
            for event in (await whole.until_message(last))[1:]
            if event.HasField("hold") or tree & {event.session, event.message.sender}
        ]
        assert len(got) == 6
        for _ in range(2):  # The second skips the pages that the first has searched.
            async with Watcher(node, session="p/root", after=snapshot.sequence) as resumed:
                assert await resumed.until_message(last) == got


async def test_a_session_created_again_under_another_parent_changes_trees(serve):
    node, client = await serve()
    for name in ("p/old", "p/new"):
        await client.create_session(name)
    await client.create_session("p/child", parent="p/old")
    async with Watcher(node, session="p/old") as old, Watcher(node, session="p/new") as new:
        await old.until_message(await client.tell("p/child", "first"))
        await client.archive("p/child")
        await client.create_session("p/child", parent="p/new")
        second = await client.tell("p/child", "second")
        await new.until_message(second)
        events = await old.until_message(await client.tell("p/old", "the end"))
    assert second.id not in {event.message.id for event in events}


async def test_a_subscriber_that_falls_behind_in_its_own_tree_is_told(serve):
    node, client = await serve(kept_events=20)
    await client.create_session("p/box")
    with events_of(node.router.engine, "p").subscribe("p/box") as slow:
        async with Watcher(node, session="p/box") as keen:
            for _ in range(40):
                await keen.until_message(await client.tell("p/box", "news"))
        assert await slow.next() is None


async def test_a_turn_wakes_whoever_waits_for_a_change_in_its_tree(serve, calls):
    node, client = await serve()
    await client.create_session("p/root")
    await client.create_session("p/bot", agent="bot", parent="p/root")
    request = await client.request("p/bot", "go")
    worker = serve.worker("bot")

    @worker.on_turn
    async def answer(turn):
        return "done"

    with events_of(node.router.engine, "p").subscribe("p/root") as subscription:
        changed = asyncio.create_task(subscription.changed())
        async with worker:
            await client.wait(request.id, timeout=PATIENCE)
        await asyncio.wait_for(changed, PATIENCE)
        assert calls.keys() <= {"p/root"}  # Nothing was rendered.
    async with Watcher(node, session="p/root", after=0) as watcher:
        await watcher.until(lambda event: event.turn.state == pb.TURN_STATE_COMPLETED)


async def test_a_watcher_of_a_project_yet_to_come_sleeps_until_it_does(serve):
    node, client = await serve()
    async with Watcher(node, project="later") as watcher:
        submitted = serve.record_calls(node)
        await asyncio.sleep(0.5)  # Only time can show that nothing happens.
        assert not submitted
        await client.create_session("later/box")
        await watcher.until(lambda event: event.changed.name == "later/box")


async def test_a_thousand_sleepers_are_woken_over_many_passes_of_the_loop():
    pacer, loop, woken = Pacer(), asyncio.get_running_loop(), []
    sleepers = [loop.create_future() for _ in range(1000)]
    for sleeper in sleepers:
        sleeper.add_done_callback(woken.append)
    pacer.wake(sleepers)
    for _ in range(1000):
        before = len(woken)
        await asyncio.sleep(0)
        assert len(woken) - before <= 32
    assert woken == sleepers

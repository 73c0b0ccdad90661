"""Transcripts that share an exchange: each goes at its own reader's pace."""

import asyncio
import gc
from itertools import pairwise

import pytest

from tests.client.test_following import collect, nodes, puppet, router, until  # noqa: F401
from tests.client.test_history import first, said
from tests.endurance.raw import Raw
from turnwire import TurnwireError
from turnwire_actors import Refusal
from turnwire_api import v1 as pb
from turnwire_services.rpc import exchange, gate
from turnwire_services.rpc.pulling import Pulls, _Pull
from turnwire_services.rpc.spanning import SPANNING
from turnwire_services.rpc.spanning.following import _Reader

# ruff: noqa: F811

FOLLOW = {"follow_transcript": {"session": "bot"}}


class Stream:
    def __init__(self, call):
        self.call, self._results = call, []

    async def send(self, id, **request):
        await self.call.write(pb.ExchangeRequest(calls=[pb.Call(id=id, **request)]))

    async def result(self):
        while not self._results:
            self._results += (await self.call.read()).results
        return self._results.pop(0)

    async def is_quiet(self):
        """Whether a call that is made a little later gets the next result."""
        await asyncio.sleep(0.1)
        await self.send(99, wait={})
        return (await self.result()).id == 99


@pytest.fixture
async def stream(server, client):
    async with Raw(server) as raw:
        yield Stream(raw.exchange())


def tails(router):
    return router.engine.hosted["default"].tails.groups


async def test_each_result_after_the_first_waits_for_a_next(client, stream):
    await stream.send(1, **FOLLOW)
    assert await stream.result() == pb.Result(id=1, follow_transcript={})
    for text in "ab":
        await client.request("bot", text)
        assert await stream.is_quiet()
        await stream.send(1, next=True)
        assert [entry.text for entry in (await stream.result()).follow_transcript.entries] == [text]


async def test_an_abandoned_call_sends_no_more_and_frees_its_id(client, stream, router):
    await stream.send(1, **FOLLOW)
    await stream.result()
    await stream.send(1, next=True)
    await until(lambda: tails(router))
    await stream.send(1, abandon=True)
    await until(lambda: not tails(router))
    await client.request("bot", "late")
    await stream.send(1, next=True)
    assert await stream.is_quiet()
    await stream.send(1, **FOLLOW)
    assert (await stream.result()).follow_transcript.entries[0].text == "late"


@pytest.mark.parametrize("second", [FOLLOW, {"receive": {"sessions": ["box"], "receiver_id": "r"}}])
async def test_the_id_of_an_open_one_is_refused(stream, second):
    await stream.send(1, **FOLLOW)
    await stream.result()
    await stream.send(1, **second)
    assert "still open" in (await stream.result()).refusal.message


async def test_a_reply_ends_its_call_and_then_a_stream_that_has_no_more_calls(client, stream):
    request = await client.request("box", "go")
    await client.withdraw(request)
    await stream.send(1, stream_reply={"message_id": request.id})
    while not (await stream.result()).stream_reply.done:
        await stream.send(1, next=True)
    await stream.call.done_writing()
    async with asyncio.timeout(gate.WRITE_SECONDS / 2):
        assert not await stream.call.read()


@pytest.mark.parametrize("settings", [{"open_waits": 2}])
async def test_one_stream_follows_a_limited_number(stream):
    for id in 1, 2, 3:
        await stream.send(id, **FOLLOW)
    results = sorted([await stream.result() for _ in range(3)], key=lambda result: result.id)
    assert [result.refusal.reason for result in results] == ["", "", "LIMIT_EXCEEDED"]


async def test_a_reader_that_stops_is_let_go_and_later_misses_nothing(
    client, puppet, router, monkeypatch
):
    monkeypatch.setattr(gate, "WRITE_SECONDS", 0.2)
    feed = client.stream(await client.request("bot", "go"))
    await puppet.say("bot", "a")
    await first(feed, "text")
    await puppet.say("bot", "b")
    await until(lambda: not tails(router))
    await puppet.say("bot", "c")
    puppet.end("bot")
    assert said(await collect(feed)) == ["b", "c"]


async def test_a_stalled_reader_holds_back_no_other_of_its_client(client, puppet):
    request = await client.request("bot", "go")
    stalled, eager = client.stream(request), client.stream(request)
    await anext(stalled)
    texts = [f"{n:03}" * 100_000 for n in range(40)]
    for text in texts:
        await puppet.say("bot", text)
        assert (await first(eager, "text")).text == text
    puppet.end("bot")
    assert said(await collect(stalled)) == texts


async def test_an_oversized_follow_fails_alone(client):
    feed = client.follow("bot")
    await client.request("bot", "a")
    await anext(feed)
    with pytest.raises(TurnwireError, match="frame_bytes"):
        await anext(client.follow("bot", after="x" * (17 << 20)))
    await client.request("bot", "b")
    assert (await anext(feed)).text == "b"


async def test_a_bug_in_one_call_ends_no_other(stream, monkeypatch):
    async def broken(*arguments):
        yield 1 / 0

    monkeypatch.setitem(SPANNING, "StreamReply", broken)
    await stream.send(1, stream_reply={})
    assert (await stream.result()).refusal.reason == "INTERNAL"
    await stream.send(2, **FOLLOW)
    assert await stream.result() == pb.Result(id=2, follow_transcript={})


async def test_calls_that_come_and_go_faster_than_they_end_are_pushed_back(stream, monkeypatch):
    def start(pulls, *arguments, start=Pulls.start):
        waiting.append(pulls.waiting)
        start(pulls, *arguments)

    waiting = []
    monkeypatch.setattr(Pulls, "start", start)
    monkeypatch.setattr(exchange, "UNAPPLIED_CALLS", 100)
    pairs = [pb.Call(id=1, **FOLLOW), pb.Call(id=1, abandon=True)] * 100
    for _ in range(20):
        await stream.call.write(pb.ExchangeRequest(calls=pairs))
    assert await stream.is_quiet()
    assert len(waiting) == 2000 and max(waiting) < 100 + len(pairs)


async def test_the_end_of_a_stream_ends_its_calls_a_few_in_each_pass(stream, router):
    await stream.call.write(pb.ExchangeRequest(calls=[pb.Call(id=n, **FOLLOW) for n in range(300)]))
    for _ in range(300):
        await stream.result()
    counts = [len(asyncio.all_tasks())]
    stream.call.cancel()
    while counts[-1] > counts[0] - 300:
        await asyncio.sleep(0)
        counts.append(len(asyncio.all_tasks()))
    assert max(before - after for before, after in pairwise(counts)) < 50


async def test_readers_leave_no_cycles(client, stream, router):
    def count():
        return sum(type(one) in (_Pull, _Reader) for one in gc.get_objects()) / 2

    gc.collect()
    gc.disable()
    try:
        for id in range(1, 11):
            await stream.send(id, follow_transcript={"session": "bot" if id > 2 else "nobody"})
            await stream.result()
        await stream.send(3, next=True)
        for id in range(3, 7):
            await stream.send(id, abandon=True)
        async with asyncio.timeout(20):
            await until(lambda: count() == 4)
            for tail in list(router.engine.hosted["default"].open_calls):
                router.engine.answer(tail, Refusal(pb.REASON_UNAVAILABLE, "moved"))
            del tail
            await stream.send(7, next=True)
            assert (await stream.result()).refusal.message == "moved"
            await until(lambda: count() == 3)
            stream.call.cancel()
            await until(lambda: count() == 0)
    finally:
        gc.enable()
    assert not tails(router)

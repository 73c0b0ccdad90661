"""Where a broken stream goes on, and what a server that is too old must not be trusted with."""

import asyncio

import pytest

from tests.client.scripted import ScriptedServer
from turnwire import Client, TurnwireError
from turnwire_api import v1 as pb


@pytest.fixture
async def scripted():
    async with ScriptedServer() as server, Client(server.address, token="") as client:
        yield server, client


async def positions(feed):
    return [entry.position async for entry in feed]


async def next_request(stream):
    """The next call that is not an `abandon` or a `next`."""
    while True:
        for call in await stream.calls(1):
            if call.WhichOneof("request") not in ("abandon", "next"):
                return call


async def test_a_stream_resumes_until_the_server_says_that_it_is_done(scripted):
    server, client = scripted
    reading = asyncio.create_task(positions(client.stream("p:1", after="a")))
    asked = []
    for frames in (
        [{"entries": [{"position": "b"}]}, {}],
        [],
        [{"entries": [{"position": "c"}], "done": True}],
    ):
        call = await next_request(stream := await server.streams.get())
        asked.append(call.stream_reply.after)
        for frame in frames:
            stream.answer(call, stream_reply=frame)
        stream.end()
    assert (await reading, asked) == (["b", "c"], ["a", "b", "b"])


async def test_a_follower_resumes_and_passes_on_a_kind_that_it_does_not_know(scripted):
    server, client = scripted
    entries, stream = client.follow("bot", tree=True), None
    for position, after in [("a", ""), ("b", "a")]:
        reading = asyncio.ensure_future(anext(entries))
        call = await next_request(stream := stream or await server.streams.get())
        assert (call.follow_transcript.tree, call.follow_transcript.after) == (True, after)
        stream.answer(call, follow_transcript={"entries": [{"position": position, "kind": 99}]})
        stream.refuse(call, "UNAVAILABLE")
        assert ((await reading).position, (await reading).kind) == (position, None)


async def test_a_follower_asks_for_one_frame_beyond_what_it_reads_and_says_when_it_leaves(scripted):
    server, client = scripted
    async with client.follow("bot") as entries:
        reading = asyncio.ensure_future(anext(entries))
        call = await next_request(stream := await server.streams.get())
        stream.answer(call, follow_transcript={"entries": [{"position": "a"}]})
        assert await stream.calls(1) == [pb.Call(id=call.id, next=True)]
        stream.answer(call, follow_transcript={"entries": [{"position": "b"}]})
        assert (await reading).position == "a"
        await asyncio.sleep(0.1)
    assert await stream.calls(1) == [pb.Call(id=call.id, abandon=True)]


async def test_a_follower_leaves_a_node_that_cannot_reach_its_project():
    async with ScriptedServer() as near, ScriptedServer() as far:
        near.is_cut_off = True
        async with Client([near.address, far.address], token="") as client:
            reading = asyncio.ensure_future(anext(client.follow("bot", after="a")))
            stream = await near.streams.get()
            stream.refuse(await next_request(stream), "UNAVAILABLE")
            request, responses = await far.reads.get()
            responses.put_nowait(pb.FollowTranscriptResponse(entries=[{"position": "b"}]))
            assert (request.after, (await reading).position) == ("a", "b")


async def test_a_watch_of_all_resumes_each_project_where_it_was(scripted):
    server, client = scripted
    events = client.watch(all=True, after={"a": 1, "b": 2})
    reading = asyncio.ensure_future(anext(events))
    _, responses = await server.reads.get()
    for response in (
        pb.WatchResponse(),
        pb.WatchResponse(events=[{"project": "b", "sequence": 9}]),
        None,
    ):
        responses.put_nowait(response)
    assert (await reading).project == "b"
    reading = asyncio.ensure_future(anext(events))
    request, responses = await server.reads.get()
    assert request == pb.WatchRequest(all=True, after_by_project={"a": 1, "b": 9})
    responses.put_nowait(pb.WatchResponse(events=[{"sequence": 1}]))  # As 0.1.0 would answer.
    with pytest.raises(TurnwireError, match="too old"):
        await reading


@pytest.mark.parametrize(
    "call",
    [
        lambda client: client.create_token("guest", roles=["send"], own=True),
        lambda client: client.create_token("guest", roles=["send"], expires=60),
        lambda client: client.sessions(agent="a"),
        lambda client: client.confirmations(settled=True),
        lambda client: client.answer("p:1", approve=True, on_behalf_of="ada"),
    ],
)
async def test_what_an_old_server_would_ignore_is_not_sent_to_it(scripted, call):
    server, client = scripted
    with pytest.raises(TurnwireError, match=r"UNIMPLEMENTED.*too old"):
        await call(client)
    assert server.tokens_created == 0 and server.streams.empty()

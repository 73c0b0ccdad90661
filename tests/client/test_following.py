"""What a stream shows live is what the store shows later, whatever the reader's pace."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from tests.client.test_history import ITEMS, first, kinds, obey, refused, said
from turnwire import Client
from turnwire_actors import Refusal
from turnwire_actors.views import live_entries
from turnwire_api import v1 as pb
from turnwire_services.node import Node
from turnwire_services.rpc.spanning import following


@pytest.fixture
async def bot(client, serving):
    async with serving(obey):
        yield


@pytest.fixture(autouse=True)
def nodes(monkeypatch):
    """The server's insides, which `LocalServer` keeps to itself."""
    started, start = [], Node.start

    def noting(node, *arguments):
        started.append(node)
        return start(node, *arguments)

    monkeypatch.setattr(Node, "start", noting)
    return started


@pytest.fixture
def router(server, nodes):
    return nodes[0].router


@pytest.fixture
def frames(server, nodes, router):
    """A follow of `bot` with no connection, whose buffers would hide the reader's pace."""
    operator = router.authenticator.caller(f"Bearer {server.token}")
    return following.follow_transcript(
        nodes[0], operator, pb.FollowTranscriptRequest(session="bot")
    )


@pytest.fixture
def reads(router, monkeypatch):
    """The streams' reads of the store."""
    made, call = [], router.call

    async def counting(name, *arguments):
        response = await call(name, *arguments)
        if name == "CatchUp":
            made.append(response)
        return response

    monkeypatch.setattr(router, "call", counting)
    return made


async def collect(feed):
    return [entry async for entry in feed]


async def take(feed, count):
    return [await anext(feed) for _ in range(count)]


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


class Puppet:
    """An agent whose turns run what they are given, one step at a time."""

    def __init__(self):
        self._steps = {}

    def _of(self, session):
        return self._steps.setdefault(session.rpartition("/")[2], asyncio.Queue())

    async def handle(self, turn):
        while step := await self._of(turn.session).get():
            act, done = step
            done.set_result(await act(turn))
        return "done"

    async def do(self, session, act):
        self._of(session).put_nowait((act, done := asyncio.get_running_loop().create_future()))
        return await done

    async def say(self, session, text):
        await self.do(session, lambda turn: turn.say(text))
        await self.do(session, lambda turn: turn.flush())

    def end(self, session):
        self._of(session).put_nowait(None)


@pytest.fixture
async def puppet(client, serving):
    puppet = Puppet()
    async with serving(puppet.handle, capacity=20):
        yield puppet


@pytest.mark.parametrize("how", ["follow", "stream"])
async def test_a_reader_that_has_caught_up_costs_no_reads(client, puppet, reads, how):
    request = await client.request("bot", "go")
    feed = client.follow("bot") if how == "follow" else client.stream(request)
    for n in range(50):
        await puppet.say("bot", str(n))
        assert (await first(feed, "text")).text == str(n)
    puppet.end("bot")
    await first(feed, "reply")
    assert len(reads) < 10


async def test_text_of_any_length_is_shown_live_as_it_is_stored(client, serving, reads):
    sizes = [0, 1, 126, 127, 128, 129, 255, 256, 16_383, 16_384, 16_385]

    async def speak(turn):
        for size in sizes:
            await turn.say("s" * size)
            await turn.think("t" * size)

    async def handle(turn):
        if turn.text == "speak":
            await speak(turn)
            await turn.step("inside", speak, turn)

    async with serving(handle):
        feed, position = await caught_up(client, reads)
        await client.ask("bot", "speak")
        live = await take(feed, 4 * len(sizes) + 4)
    assert not reads
    assert live == await client.transcript("bot", after=position)
    assert [len(entry.text) for entry in live if entry.kind == "thought"] == 2 * sizes


async def caught_up(client, reads):
    """A follow of `bot` that is waiting for the next commit."""
    await client.ask("bot", "say a")
    feed = client.follow("bot")
    position = (await first(feed, "reply")).position
    await until(lambda: len(reads) == 2)  # One is before its Tail opens, and one after.
    reads.clear()
    return feed, position


async def test_a_follower_gets_whole_turns_as_they_are_stored_with_no_reads(client, serving, reads):
    async def write(turn):
        for text in ("", "100%d", "é" * 63, "x" * 127, "x" * 128, "y" * 20_000):
            await turn.say(text)
            await turn.think(text)
        for item in ITEMS.values():
            await turn.record(item)

    async def work(turn):
        if turn.text != "say a":
            await write(turn)
            await turn.step("inner", write, turn)
            await turn.confirm("Ship?")
            await turn.tell("box", "shipped")
        return "z" * 5000

    async with serving(work):
        feed, position = await caught_up(client, reads)
        await client.request("bot", "go" * 4000)
        live = []
        while not live or live[-1].kind != "reply":
            live.append(entry := await anext(feed))
            if entry.kind == "confirmation":
                await client.answer(entry.confirmation, approve=True)
    assert {"request", "turn", "thought", "plan", "answer", "mail"} < set(kinds(live))
    assert live == await client.transcript("bot", after=position)
    assert not reads


async def test_pointers_that_a_batch_has_no_room_for_are_read(client, bot, reads, monkeypatch):
    feed, position = await caught_up(client, reads)
    monkeypatch.setattr(live_entries, "SHOWING_EFFORT", 1)
    await client.ask("bot", "say b c")
    stored = await client.transcript("bot", after=position)
    assert await take(feed, len(stored)) == stored
    assert reads


@pytest.mark.parametrize("request_id", [None, "in a row of its own"])
async def test_a_stalled_follower_is_not_sent_what_a_deletion_has_erased(
    client, frames, reads, request_id
):
    await client.create_session("friend")
    inbox = client.receive("friend")  # With a receiver waiting, plain mail takes the short cut.
    await client.tell("friend", "hello")
    await (await anext(inbox)).ack()
    await anext(frames)
    reading = asyncio.create_task(anext(frames))
    await until(lambda: len(reads) == 2)
    await client.request("bot", "go")
    await reading
    await client.tell("friend", "secret", sender="bot", request_id=request_id)
    await (await anext(inbox)).ack()
    await client.delete_session("friend")
    [entry] = (await anext(frames)).entries
    assert entry.mail.erased and b"secret" not in entry.SerializeToString()
    await frames.aclose()


async def test_a_stalled_follower_is_sent_nothing_of_its_deleted_session(
    client, bot, frames, reads
):
    await anext(frames)
    reading = asyncio.create_task(anext(frames))
    await until(lambda: len(reads) == 2)
    await client.ask("bot", "say a")
    await reading
    await client.ask("bot", "say secret")
    await client.delete_session("bot")
    with pytest.raises(Refusal, match="there is no session"):
        await anext(frames)


async def test_a_reader_that_leaves_is_forgotten(client, router):
    tails = router.engine.hosted["default"].tails
    await client.request("bot", "go")
    async with client.follow("bot") as feed:
        await anext(feed)
        await until(lambda: tails.groups)
    await until(lambda: not tails.groups and not router.engine.hosted["default"].open_calls)
    await until(lambda: not router.engine.projects["default"]._context.followers.sessions)


async def test_a_stalled_reader_holds_little_and_misses_nothing(client, puppet, router, frames):
    await client.request("bot", "go")
    await anext(frames)
    await until(lambda: router.engine.hosted["default"].open_calls)
    texts = [f"{n:03}" * 30_000 for n in range(60)]
    for text in texts:
        await puppet.say("bot", text)
        [call] = router.engine.hosted["default"].open_calls
        assert sum(entry.ByteSize() for entry in call.sink.entries) <= following.HELD_BYTES
    seen = []
    while len(seen) < len(texts):
        frame = await anext(frames)
        assert frame.ByteSize() < 3 * 2**20
        seen += [entry.text for entry in frame.entries if entry.kind == pb.ENTRY_KIND_TEXT]
    assert seen == texts
    await frames.aclose()


async def test_a_quiet_stream_has_heartbeats(client, frames, monkeypatch):
    monkeypatch.setattr(following, "HEARTBEAT_SECONDS", 0.01)
    assert await take(frames, 4) == [pb.FollowTranscriptResponse()] * 4
    await frames.aclose()


async def test_a_reader_goes_on_when_its_project_is_read_again(client, puppet, router):
    request = await client.request("bot", "go")
    streaming = asyncio.create_task(collect(client.stream(request)))
    for text in "abc":
        await puppet.say("bot", text)
        async with router.engine.lock:
            router.engine._drop("default")
    puppet.end("bot")
    assert said(await streaming) == list("abc")


@pytest.mark.parametrize("leaves", [1, 12])
async def test_a_branch_leaves_out_the_rest_of_its_tree(client, puppet, leaves):
    parents = {"mid": "bot", "aunt": "bot", **{f"leaf{n}": "mid" for n in range(leaves)}}
    for name, parent in parents.items():
        await client.create_session(name, agent="agent", parent=parent)
    names = ["bot", "mid", "aunt", "leaf0"]
    requests = [await client.request(name, "go") for name in names]
    feed, live = client.follow("mid", tree=True), []
    for text in "abc":
        for name in names:
            await puppet.say(name, f"{name} {text}")
        while f"leaf0 {text}" not in said(live):
            live.append(await anext(feed))
    assert said(live) == [f"{name} {text}" for text in "abc" for name in ("mid", "leaf0")]
    assert live == await client.transcript("mid", tree=True)
    assert live[-3:] == await client.transcript("mid", tree=True, last=3)
    for name, request in zip(names, requests, strict=True):
        puppet.end(name)
        await client.wait(request)


async def test_a_trees_stream_has_only_what_was_delegated_for_it(client, puppet):
    await client.create_session("other", agent="agent", parent="bot")
    aside, request = await client.request("other", "go"), await client.request("bot", "go")
    streaming = asyncio.create_task(collect(client.stream(request, tree=True)))
    await puppet.do("bot", lambda turn: turn.delegate("agent", "go", name="child"))
    await puppet.do("child", lambda turn: turn.delegate("agent", "go", name="grandchild"))
    for name in ("other", "grandchild", "bot", "child") * 2:
        await puppet.say(name, name)
    await client.cancel_request(request)
    live = await streaming
    assert said(live) == ["grandchild", "bot", "child"] * 2
    assert live[-1].reply.outcome == "cancelled"
    await puppet.say("other", "late")
    assert await collect(client.stream(request, tree=True)) == live
    assert await collect(client.stream(request, tree=True, after=live[-1].position)) == []
    puppet.end("other")
    await client.wait(aside)
    await client.cancel("bot", tree=True)


async def test_a_steering_request_shares_the_turn_from_when_it_joined(client, serving):
    puppet = Puppet()
    async with serving(puppet.handle, steers=True):
        await client.request("bot", "go")
        await puppet.say("bot", "before")
        steering = await client.request("bot", "left", mode="steer")
        streaming = asyncio.create_task(collect(client.stream(steering)))
        await puppet.say("bot", "unaware")
        await puppet.do("bot", lambda turn: turn.boundary())
        await puppet.say("bot", "after")
        puppet.end("bot")
        live = await streaming
    assert kinds(live) == ["request", "text", "turn", "reply"] and said(live) == ["after"]
    assert live[-1].reply.in_reply_to == steering.id
    assert await collect(client.stream(steering)) == live


async def test_a_request_to_a_mailbox_streams_itself_and_its_reply(client):
    request = await client.request("box", "anyone?")
    feed = client.stream(request)
    asked = await anext(feed)
    await client.withdraw(request)
    [reply] = await collect(feed)
    assert (asked.kind, asked.text, reply.kind) == ("request", "anyone?", "reply")
    assert await collect(client.stream(request)) == [asked, reply]
    assert await collect(client.stream(request, after=asked.position)) == [reply]
    assert await collect(client.stream(request, after=reply.position)) == []
    assert await client.transcript("box") == []
    with refused("REPLY_NOT_EXPECTED"):
        await anext(client.stream(await client.tell("box", "fyi")))


async def test_a_stream_ends_with_its_reply_when_its_session_is_deleted(client, bot):
    request = await client.request("bot", "hang")
    feed = client.stream(request)
    await first(feed, "text")
    await client.delete_session("bot")
    assert (await collect(feed))[-1].reply.outcome == "cancelled"
    await client.create_session("bot", agent="agent")
    await client.ask("bot", "say new")
    assert kinds(await collect(client.stream(request))) == ["request", "reply"]


async def test_an_own_token_follows_only_its_own_requests(client, puppet):
    issued = await client.create_token("guest", own=True)
    async with Client(client.address, token=issued.secret) as guest:
        await guest.create_session("mine", agent="agent")
        feed, live = guest.follow("mine"), []
        for who, text in [(guest, "a"), (client, "secret"), (guest, "b")]:
            request = await who.request("mine", text)
            for _ in range(3):
                await puppet.say("mine", text)
            puppet.end("mine")
            await who.wait(request)
            if who is guest:
                while not live or not (live[-1].reply and live[-1].message_id == request.id):
                    live.append(await anext(feed))
        assert said(live) == list("aaabbb") and live == await guest.transcript("mine")
        for call in (guest.transcript, guest.usage, lambda *a, **k: anext(guest.follow(*a, **k))):
            with refused("PERMISSION_DENIED"):
                await call("mine", tree=True)


async def test_a_position_is_good_only_in_its_project(client, bot):
    await client.ask("bot", "say a")
    await client.create_session("shop/bot", agent="agent")
    position = (await client.transcript("bot"))[0].position
    for bad in (position, position + "0", position[:9] + "f" * 16):
        with refused("INVALID_ARGUMENT"):
            await anext(client.follow("shop/bot", after=bad))


async def test_an_entry_outlasts_what_changes_in_its_message(client, serving):
    await client.request("bot", "say a", mode="steer")
    late = await client.request(
        "bot", "say b", deliver_at=datetime.now(UTC) + timedelta(seconds=0.2)
    )
    before = await client.transcript("bot")
    async with serving(obey):
        await client.wait(late)
    assert before and (await client.transcript("bot"))[: len(before)] == before


async def test_requests_are_listed_once_across_projects_and_by_page(client):
    await client.create_session("shop/box")
    here = [(await client.request("box", str(n))).id for n in range(3)]
    await client.request("shop/box", "over there", sender="box")
    while len(listed := await client.requests()) < 4:
        await asyncio.sleep(0.01)
    assert [one.id for one in listed[:3]] == here and listed[3].id.startswith("shop:")
    assert [one.text for one in await client.requests(session="shop/box")] == ["over there"]
    page = await client.requests(limit=2)
    rest = await client.requests(page_token=page.next_page_token)
    assert [one.id for one in (*page, *rest)] == [one.id for one in listed]


async def test_a_reply_ends_a_busy_nodes_gathering_at_once(client, puppet, monkeypatch):
    monkeypatch.setattr(following.Crowd, "gather_seconds", lambda crowd: 1e8)
    request = await client.request("bot", "go")
    streaming = asyncio.create_task(collect(client.stream(request)))
    for text in "abc":
        await puppet.say("bot", text)
    puppet.end("bot")
    assert said(await streaming) == list("abc")


async def test_a_reply_ends_a_followers_gathering_too(client, bot, reads, monkeypatch):
    monkeypatch.setattr(following.Crowd, "gather_seconds", lambda crowd: 1e8)
    feed, _ = await caught_up(client, reads)
    for _ in range(2):
        await client.ask("bot", "say b")
        assert (await first(feed, "reply")).text == "done"


def test_only_a_crowd_of_streams_gathers_and_not_for_long(monkeypatch):
    now, crowd, streams = [100.0], following.Crowd(), [object() for _ in range(1000)]
    monkeypatch.setattr(following, "monotonic", lambda: now[0])
    crowd.note(streams[0])
    assert crowd.gather_seconds() == 0
    for stream in streams:
        crowd.note(stream)
    assert crowd.gather_seconds() == following.LONGEST_GATHER_SECONDS
    beats = {round(crowd.gathers_until(), 6) for now[0] in (100.0, 100.05, 100.15)}
    assert beats == {100.2}
    now[0] += 2
    crowd.note(streams[0])
    assert crowd.gather_seconds() == 0


async def test_a_late_reader_meets_a_busy_writer_without_a_gap(client, serving):
    async def count(turn):
        for n in range(4000):
            await turn.say(str(n))
            if n % 50 == 0:
                await turn.flush()

    async with serving(count):
        request = await client.request("bot", "go")
        async with client.follow("bot") as feed:
            while (await anext(feed)).text != "1500":
                pass
        assert said(await collect(client.stream(request))) == [str(n) for n in range(4000)]

"""Transcripts, the reads beside them, and erasure, against a real server."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from tests.processes import ServerProcess
from turnwire import (
    Artifact,
    Client,
    Diff,
    Plan,
    PlanItem,
    ToolCall,
    ToolResult,
    TurnwireError,
    Usage,
)

ITEMS = {
    "tool_call": ToolCall("1", "edit", {"path": "a.py"}, "Edit a.py"),
    "tool_result": ToolResult("1", "written", diffs=[Diff.between("a.py", "a\n", "b\n")]),
    "plan": Plan([PlanItem("edit", "completed"), PlanItem("test")]),
    "usage": Usage(10, 5, cost=0.25, model="small"),
    "artifact": Artifact("logo", b"\x89PNG", "image/png"),
}


async def obey(turn):
    verb, _, text = turn.text.partition(" ")
    match verb:
        case "say":
            for word in text.split():
                await turn.say(word)
        case "all":
            await turn.think("hm")
            for item in ITEMS.values():
                await turn.record(item)
        case "save":
            turn.state = {"saved": text}
        case "confirm":
            await turn.say("before")
            await turn.confirm("Ship?", options=["now"])
        case "lose" if turn.attempt == 1:
            await turn.say("wasted")
            await turn.give_up("crashed")
        case "delegate":
            await turn.wait(await turn.delegate("agent", text, name="child"))
        case "hang":
            await turn.say("hanging")
            await asyncio.Event().wait()
        case "model":
            return turn.model
    return "done"


@pytest.fixture
async def bot(client, serving):
    async with serving(obey):
        yield


def kinds(entries):
    return [entry.kind for entry in entries]


def said(entries):
    return [entry.text for entry in entries if entry.kind == "text"]


async def first(feed, kind):
    async for entry in feed:
        if entry.kind == kind:
            return entry
    raise AssertionError(f"no {kind} came")


def refused(reason):
    return pytest.raises(TurnwireError, match=f"^{reason}")


async def test_a_transcript_tells_a_turn_from_its_request_to_its_reply(client, bot):
    reply = await client.ask("bot", "all")
    entries = await client.transcript("bot")
    assert kinds(entries) == ["request", "turn", "thought", *ITEMS, "turn", "reply"]
    assert {entry.message_id for entry in entries} == {reply.in_reply_to}
    assert {entry.kind: getattr(entry, entry.kind) for entry in entries[3:-2]} == ITEMS
    assert [entry.turn.state for entry in entries if entry.turn] == ["running", "completed"]
    assert (entries[0].text, entries[0].request.text, entries[-1].reply.outcome) == (
        "all",
        "all",
        "ok",
    )


async def test_entries_never_change(client, serving):
    request = await client.request("bot", "lose")
    await client.tell("bot", "fyi")
    before = await client.transcript("bot")
    async with serving(obey):
        await client.wait(request)
    after = await client.transcript("bot")
    assert kinds(before) == ["request", "mail"] and after[:2] == before
    assert said(after) == ["wasted"]
    assert [e.turn.state for e in after if e.turn] == ["running", "lost", "running", "completed"]


async def test_pages_go_both_ways(client, bot):
    await client.ask("bot", "say " + " ".join(map(str, range(1500))))
    whole = await client.transcript("bot", limit=5000)
    assert said(whole) == [str(n) for n in range(1500)] and not whole.more
    page = await client.transcript("bot")
    assert page == whole[:1000] and page.more
    at = [entry.position for entry in whole]
    assert await client.transcript("bot", after=at[999]) == whole[1000:]
    assert await client.transcript("bot", last=1200) == whole[-1200:]
    assert await client.transcript("bot", before=at[20], limit=5) == whole[15:20]
    assert await client.transcript("bot", after=at[3], before=at[7]) == whole[4:7]
    with refused("INVALID_ARGUMENT"):
        await client.transcript("bot", after="nowhere")


async def test_a_tree_has_its_children_and_their_usage(client, bot):
    following = client.follow("bot", tree=True)
    reply = await client.ask("bot", "delegate all")
    tree = await client.transcript("bot", tree=True)
    assert [await anext(following) for _ in tree] == tree
    assert [e for e in tree if e.session == "default/bot"] == await client.transcript("bot")
    assert [entry async for entry in client.stream(reply.in_reply_to, tree=True)] == tree
    assert (await client.usage("bot")).input_tokens == 0
    spent = await client.usage("bot", tree=True)
    assert (spent.input_tokens, spent.cost, list(spent.by_session)) == (10, 0.25, ["default/child"])


async def test_a_stream_has_one_request_and_ends_with_its_reply(client, bot):
    requests = [await client.request("bot", f"say {word}") for word in ("a", "b")]
    entries = [entry async for entry in client.stream(requests[1])]
    assert said(entries) == ["b"] and entries[-1].kind == "reply"
    for index in (0, len(entries) - 1):
        rest = client.stream(requests[1], after=entries[index].position)
        assert [entry async for entry in rest] == entries[index + 1 :]


async def test_the_blocking_client_reads_the_same(server, client, bot):
    id = (await client.ask("bot", "say a")).in_reply_to

    def read():
        with server.sync_client() as blocking, blocking.follow("bot") as following:
            return list(blocking.stream(id)), blocking.transcript("bot"), next(following)

    streamed, page, followed = await asyncio.to_thread(read)
    assert streamed == page == await client.transcript("bot") and followed == page[0]


async def test_a_reader_gets_each_piece_once_across_a_kill(tmp_path):
    with ServerProcess(tmp_path) as server:
        killed = asyncio.Event()

        async def count(turn):
            for n in range(200):
                await turn.say(str(n))
                if n == 100:
                    await killed.wait()

        worker = server.worker("agent")
        worker.on_turn(count)
        async with server.client() as client, worker:
            await client.create_session("bot", agent="agent")
            entries = []
            async for entry in client.stream(await client.request("bot", "go")):
                entries.append(entry)
                if entry.text == "0":
                    await asyncio.to_thread(server.kill)
                    killed.set()
                    await asyncio.to_thread(server.start)
            assert said(entries) == [str(n) for n in range(200)]
            assert entries == await client.transcript("bot")


async def test_an_answer_names_its_request_its_approver_and_the_person_behind_it(client, bot):
    request = await client.request("bot", "confirm")
    asked = (await first(client.stream(request), "confirmation")).confirmation
    assert asked.message_id == request.id
    answer = {
        "approve": True,
        "text": "go",
        "option": "now",
        "on_behalf_of": "ada",
        "request_id": "r",
    }
    assert await client.answer(asked, **answer) == await client.answer(asked, **answer)
    entries = [entry async for entry in client.stream(request)]
    assert kinds(entries)[2:5] == ["text", "confirmation", "answer"]
    [ended] = await client.confirmations(settled=True)
    for told in (ended, entries[4].answer):
        assert (told.id, told.outcome, told.text, told.option) == (
            asked.id,
            "approved",
            "go",
            "now",
        )
        assert (told.answered_by, told.on_behalf_of) == ("@operator", "ada")
    later = ended.answered_at + timedelta(seconds=1)
    assert await client.confirmations(settled=True, since=later) == []
    assert await client.confirmations() == []


async def test_saved_state_and_past_requests_can_be_read(client, bot):
    assert await client.state("bot") == b""
    done = (await client.ask("bot", "save x")).in_reply_to
    waiting = await client.request("box", "anyone?", sender="bot")
    assert await client.state("bot") == {"saved": "x"}
    for filters, ids in [
        ({}, [done, waiting.id]),
        ({"newest_first": True, "limit": 1}, [waiting.id]),
        ({"session": "bot"}, [done]),
        ({"sender": "bot"}, [waiting.id]),
        ({"sender": "@operator"}, [done]),
        ({"outcome": "ok"}, [done]),
        ({"outcome": "open"}, [waiting.id]),
        ({"since": datetime.now(UTC) + timedelta(hours=1)}, []),
    ]:
        assert [request.id for request in await client.requests(**filters)] == ids, filters


async def test_an_update_counts_from_the_next_turn_and_filters_see_it(client, bot):
    await client.update_session("bot", labels={"a": "1", "b": "2"})
    assert (await client.update_session("bot", model="large")).labels == {"a": "1", "b": "2"}
    assert (await client.ask("bot", "model")).text == "large"
    for filters, names in [
        ({"agent": "agent"}, ["default/bot"]),
        ({"labels": {"a": "1"}, "status": "idle"}, ["default/bot"]),
        ({"labels": {"a": "1", "b": "3"}}, []),
        ({"status": "archived"}, []),
    ]:
        assert [session.name for session in await client.sessions(**filters)] == names, filters
    cleared = await client.update_session("bot", labels={}, model="")
    assert (cleared.labels, cleared.model) == ({}, None)


async def test_cancelling_a_request_spares_the_others(client, bot):
    started, waiting, spared = [
        await client.request("bot", text) for text in ("hang", "say a", "say b")
    ]
    await first(client.stream(started), "text")
    for request in (waiting, started):
        assert (await client.cancel_request(request, reason="no")).outcome == "cancelled"
    assert (await client.wait(spared)).outcome == "ok"
    assert (await client.cancel_request(spared)).outcome == "ok"
    assert said(await client.transcript("bot")) == ["hanging", "b"]


async def test_deletion_erases_a_tree_and_a_retry_revives_nothing(client, bot):
    reply = await client.ask("bot", "delegate say secret", request_id="once")
    hanging = await client.request("bot", "hang")
    following = client.follow("bot")
    position = (await first(following, "text")).position
    with refused("WRONG_STATE"):
        await client.delete_session("bot")
    deletion = await client.delete_session("bot", tree=True)
    assert (deletion.deleted, deletion.errors) == (2, [])
    assert (await client.wait(hanging)).outcome == "cancelled"
    with refused("SESSION_NOT_FOUND"):
        await first(following, "nothing")
    kept = await client.message(reply.id)
    assert (kept.outcome, kept.text, kept.erased) == ("ok", "", True)

    await client.create_session("bot", agent="agent")
    again = await client.request("bot", "delegate say secret", request_id="once")
    assert again.id == reply.in_reply_to
    assert await client.transcript("bot", tree=True) == []
    with refused("STALE_GENERATION"):
        await client.transcript("bot", after=position)


async def test_a_watch_of_all_sees_projects_that_come_later(client):
    events = client.watch(all=True)
    snapshot = await anext(events)
    assert (snapshot.kind, snapshot.project) == ("snapshot", "default")
    await client.create_session("other/box")
    later = await anext(events)
    assert (later.kind, later.project) == ("snapshot", "other")


async def test_an_own_token_reaches_only_what_it_began(server, client, bot):
    theirs = await client.request("bot", "say a")
    issued = await client.create_token("guest", own=True)
    assert (issued.token.own, issued.token.roles) == (True, ["read", "send"])
    async with Client(client.address, token=issued.secret) as guest:
        await guest.create_session("mine", agent="agent")
        mine = await guest.request("mine", "say b")
        assert said([entry async for entry in guest.stream(mine)]) == ["b"]
        assert [request.id for request in await guest.requests()] == [mine.id]
        for call in (
            guest.wait,
            guest.message,
            guest.cancel_request,
            lambda id: anext(guest.stream(id)),
        ):
            with refused("MESSAGE_NOT_FOUND"):
                await call(theirs)
        for call in (guest.transcript, guest.state, lambda name: guest.request(name, "hi")):
            with refused("SESSION_NOT_FOUND"):
                await call("bot")
        with refused("PERMISSION_DENIED"):
            await guest.tell("mine", "hi", sender="mine")
    await client.revoke_token("guest")
    heir = await client.create_token("guest", own=True)
    async with Client(client.address, token=heir.secret) as guest:
        assert await guest.requests() == []


async def test_a_token_expires_no_later_than_its_maker(client):
    maker = await client.create_token("maker", roles=["operate", "read"], expires=3600)
    async with Client(client.address, token=maker.secret) as making:
        for name, expires in [("endless", None), ("long", 7200)]:
            made = await making.create_token(name, roles=["read"], expires=expires)
            assert made.token.expires_at == maker.token.expires_at is not None


async def test_expiry_ends_a_tokens_streams(client):
    brief = await client.create_token("brief", roles=["read"], expires=0.5)
    async with Client(client.address, token=brief.secret) as reader:
        with refused("UNAUTHENTICATED"):
            await anext(reader.follow("bot"))

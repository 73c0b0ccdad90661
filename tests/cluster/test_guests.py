"""Own tokens, expiry and a watch of all, where another node has the project."""

import asyncio

import pytest

from turnwire import TurnwireError

pytestmark = pytest.mark.programs


@pytest.fixture
async def pair(nodes, postgres_url):
    await nodes.start(postgres_url, postgres_url, lease_seconds=20)
    client = await nodes.client(nodes.all[0])
    for project in "ab":
        await client.create_session(f"{project}/theirs", agent="careful")
    await nodes.spread(client, nodes.all)
    return nodes


async def reason(call):
    with pytest.raises(TurnwireError) as refused:
        await call
    return refused.value.reason


async def test_an_own_token_is_confined_through_any_node(pair):
    async def careful(turn):
        return (await turn.confirm("May I?")).text

    operator = await pair.client(pair.all[0])
    await pair.worker("careful", careful, pair.all[0])
    issued = await operator.create_token("guest", roles=["read", "send", "approve"], own=True)
    guest = await pair.client(pair.all[1], token=issued.secret)
    for project in "ab":
        theirs = await operator.request(f"{project}/theirs", "hello")
        assert await reason(guest.message(theirs.id)) == "MESSAGE_NOT_FOUND"
        assert await reason(guest.tell(f"{project}/theirs", "hello")) == "SESSION_NOT_FOUND"
        assert await reason(anext(guest.follow(f"{project}/theirs"))) == "SESSION_NOT_FOUND"
        await guest.create_session(f"{project}/mine", agent="careful")
        mine = await guest.request(f"{project}/mine", "hello")
        async for entry in guest.stream(mine):
            if entry.kind == "confirmation":
                await guest.answer(entry.confirmation.id, approve=True, text="Yes.")
        assert (entry.kind, entry.text) == ("reply", "Yes.")
    assert [one.name for one in await guest.sessions()] == ["a/mine", "b/mine"]
    assert await guest.confirmations() == []
    assert [one.session for one in await guest.confirmations(settled=True)] == ["a/mine", "b/mine"]

    brief = await operator.create_token("brief", roles=["read"], expires=3)
    reader = await pair.client(pair.all[1], token=brief.secret)

    async def watch_to_the_end():
        return [event async for event in reader.watch(all=True)]

    assert await reason(watch_to_the_end()) == "UNAUTHENTICATED"
    assert pair.errors() == []


async def test_a_watch_of_all_follows_every_node_and_outlasts_a_move(pair):
    here, there = [await pair.client(node) for node in pair.all]
    events = here.watch(all=True)
    async with asyncio.timeout(90):
        assert {(await anext(events)).project for _ in "ab"} == {"a", "b"}
        for project in "cd":
            await there.create_session(f"{project}/theirs")
        later = [await anext(events) for _ in "cd"]
        assert {(one.kind, one.project) for one in later} == {("snapshot", p) for p in "cd"}

        async def hears_of_mail_in_each():
            for project in "abcd":
                sent = await here.tell(f"{project}/theirs", "hello")
                async for event in events:
                    if event.project == project and event.kind == "snapshot":
                        assert event.snapshot.gap  # It moved, and this includes the mail or not.
                        sent = await here.tell(f"{project}/theirs", "again")
                    elif event.kind == "message" and event.message.id == sent.id:
                        assert event.project == project
                        break

        await hears_of_mail_in_each()
        await asyncio.to_thread(pair.all[1].stop)
        await pair.spread(here, pair.all[:1])
        await hears_of_mail_in_each()
    await events.aclose()

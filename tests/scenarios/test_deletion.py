"""A deleted session leaves nothing on disk, nothing to read, and nothing for its successor."""

import asyncio

import pytest

from tests.scenarios.raw import Raw
from tests.scenarios.world import refused, soon, until
from turnwire import ToolCall, Usage

SECRET = "marker-7f3a9c"


def files_with_secret(server):
    files = [path for path in server.data.rglob("*") if path.is_file()]
    return [path.name for path in files if SECRET.encode() in path.read_bytes()]


async def live_a_little(world, name):
    """Leaves the marker wherever a session can. Returns the ids of its mail."""
    client = world.client
    await world.sessions(name, labels={"customer": SECRET})
    turn = await world.begin(name, SECRET * 1000)
    await turn.say(SECRET)
    await turn.record(ToolCall("1", "edit", SECRET))
    await turn.record(Usage(input_tokens=5, model=SECRET))
    confirming = world.background(turn.confirm(SECRET))
    question = await world.question(name)
    await client.answer(question.id, approve=True, text=SECRET, on_behalf_of=SECRET)
    await soon(confirming)
    turn.state = {"notes": SECRET}
    await world.complete(turn, SECRET)
    failed = await world.begin(name, SECRET)
    await world.fail(failed, SECRET)
    told = await client.tell(name, SECRET)
    requests = [await client.message(one.message.id) for one in (turn, failed)]
    replies = [request.reply_id for request in requests]
    return [told.id, question.id, *(request.id for request in requests), *replies]


async def events_since(world, sequence):
    await world.mailboxes("witness")
    return await world.events_so_far(world.client.watch(after=sequence), "witness")


async def test_no_read_and_no_file_has_what_a_deleted_session_held(start, store):
    world = await start(killable=True)
    client = world.client
    await world.sessions("neighbour")
    sequence = (await soon(anext(client.watch()))).sequence
    mail = await live_a_little(world, "ada")
    assert SECRET in repr(await events_since(world, sequence))
    assert store or files_with_secret(world.server)

    assert (await client.delete_session("ada")).deleted == 1

    assert files_with_secret(world.server) == []
    messages = [await client.message(id) for id in mail]
    assert all(message.erased for message in messages)
    listings = [client.requests(), client.sessions(), client.confirmations(settled=True)]
    seen = [messages, await events_since(world, sequence), *await asyncio.gather(*listings)]
    assert SECRET not in repr(seen)
    for read in (client.session, client.transcript, client.state, client.usage, client.peek):
        with refused("SESSION_NOT_FOUND"):
            await read("ada")

    await world.restart()
    await world.sessions("ada")
    assert (await client.transcript("ada"), await client.state("ada")) == ([], b"")
    assert (await client.usage("ada")).input_tokens == 0
    assert await client.requests(session="ada", outcome="open") == []
    await world.complete(await world.begin("ada"))


@pytest.mark.programs
@pytest.mark.parametrize("store", ["postgres"], indirect=True)
async def test_no_row_of_postgres_has_what_a_deleted_session_held(start, store, postgres):
    def is_stored():
        dump = postgres.run("pg_dump", "--data-only", store)
        return SECRET in dump or SECRET.encode().hex() in dump

    world = await start()
    await live_a_little(world, "ada")
    assert is_stored()
    await world.client.delete_session("ada")
    assert not is_stored()


async def test_a_deletion_that_a_kill_cuts_short_ends_by_itself(start):
    world = await start(killable=True)
    await world.sessions("ada")
    profile = {"parent": "ada", "labels": {"customer": SECRET}}
    await asyncio.gather(*(world.sessions(f"child{number}", **profile) for number in range(500)))
    async with Raw(world.server) as raw:  # Unlike the SDK, it does not ask again.
        world.background(raw.call("DeleteSession", name="ada", tree=True))
        progress = await until(world.client.progress)
        world.server.kill()
    assert [(one.command, one.session) for one in progress] == [("delete", "default/ada")]
    await world.restart()
    await until(world.client.sessions, lambda sessions: not sessions)
    await until(lambda: asyncio.to_thread(files_with_secret, world.server), lambda found: not found)


async def test_the_old_tokens_do_not_work_on_a_new_session_of_the_name(world):
    await world.sessions("ada")
    await world.mailboxes("box")
    old = await world.begin("ada")
    await world.client.delete_session("ada")
    await world.interrupted(old)
    await world.sessions("ada")
    new = await world.begin("ada")
    for token in (old.token, old.session_token):
        with refused("STALE_TURN"):
            await (await world.client_of(token)).tell("box", "boo")
    await (await world.client_of(new.session_token)).tell("box", "hello")


async def test_a_tree_is_deleted_in_every_project(world, client):
    await world.sessions("ada")
    turn = root = await world.begin("ada")
    for name in ("far/child", "far/grandchild", "default/back", "further/last"):
        _, turn = await world.delegate(turn, name)
    with refused("WRONG_STATE"):
        await client.delete_session("far/child")
    async with Raw(world.server) as raw:
        for _ in range(2):
            deletion = await raw.call("DeleteSession", name="ada", tree=True, request_id="once")
            assert (deletion.deleted, deletion.errors) == (5, [])
    assert await client.sessions() == []
    assert await world.outcome(root.message.id) == "cancelled"


async def test_a_child_elsewhere_counts_only_while_it_exists(world, client):
    await world.sessions("ada")
    await world.sessions("far/child", parent="default/ada")
    with refused("WRONG_STATE", "far/child"):
        await client.delete_session("ada")
    await client.delete_session("far/child")
    await world.sessions("far/child")
    await client.delete_session("ada")
    assert [session.name for session in await client.sessions()] == ["far/child"]


async def test_children_elsewhere_that_their_parent_has_forgotten_are_found(start):
    world = await start(list_items=4)
    await world.sessions("ada")
    await world.sessions(*(f"far/child{number}" for number in range(7)), parent="default/ada")
    assert (await world.client.delete_session("ada", tree=True)).deleted == 8


async def test_a_descendant_that_the_token_does_not_cover_remains_and_is_named(world, client):
    await world.sessions("ada")
    await world.sessions("far/child", parent="default/ada")
    local = await world.client_with("local", roles=["operate"], projects=["default"])
    deletion = await local.delete_session("ada", tree=True)
    assert (deletion.deleted, [error.split(":")[0] for error in deletion.errors]) == (
        1,
        ["far/child"],
    )
    assert (await client.delete_session("far/child")).deleted == 1


async def test_an_update_stays_within_the_ceiling_of_a_parent_elsewhere(world, client):
    await world.sessions("ada", permissions=["read"])
    await world.sessions("far/child", parent="default/ada")
    assert list((await client.update_session("far/child", permissions=["read"])).permissions) == [
        "read"
    ]
    with refused("CEILING_EXCEEDED", "write"):
        await client.update_session("far/child", permissions=["write"])


async def test_an_own_token_lists_only_its_sessions_and_no_page_names_another(world, client):
    secret = (await client.create_token("guest", own=True)).secret
    guest = await world.client_of(secret)
    await world.sessions("a-other", "c-other", "e-other")
    for name in ("b", "d"):
        await guest.create_session(name, agent="agent")
    assert [session.name for session in await guest.sessions()] == ["default/b", "default/d"]
    async with Raw(world.server, secret) as raw:
        assert "other" not in str(await raw.call("ListSessions", page_size=1))
    with refused("MESSAGE_NOT_FOUND"):
        await guest.cancel_request(await client.request("b", "not the guest's"))
    assert (await guest.cancel_request(await guest.request("b", "mine"))).outcome == "cancelled"

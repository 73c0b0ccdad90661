"""Bad input, a bad start and a bug each give a clear error, and lose nothing."""

import asyncio
import socket
import sqlite3
from contextlib import closing

import grpc
import pytest

from tests.scenarios.world import refused, soon, texts
from turnwire import Client
from turnwire.testing import LocalServer
from turnwire_actors.project import HANDLERS
from turnwire_api import internal
from turnwire_api import v1 as pb
from turnwire_api.v1.mail_pb2_grpc import MailServiceStub
from turnwire_services.errors import StartupError


@pytest.mark.parametrize("kind", [pb.KIND_UNSPECIFIED, pb.KIND_CONFIRMATION, 99])
async def test_an_unknown_kind_is_refused(world, client, kind):
    await world.mailboxes("box")
    request = pb.SendRequest(to="box", kind=kind, body=pb.Body(text="hello"))
    credentials = [("authorization", f"Bearer {world.server.token}")]
    async with grpc.aio.insecure_channel(world.server.address) as channel:
        with pytest.raises(grpc.aio.AioRpcError, match="kind must be") as refusal:
            await MailServiceStub(channel).Send(request, metadata=credentials)
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert await client.peek("box") == []


async def test_an_empty_body_fails_alone_among_the_sends_of_its_frame(world, client):
    await world.mailboxes("box")
    sends = (client.tell("box", body) for body in ("before", "", "after"))
    _, refusal, _ = await asyncio.gather(*sends, return_exceptions=True)
    assert (refusal.reason, "empty" in refusal.message) == ("INVALID_ARGUMENT", True)
    assert texts(await client.peek("box")) == ["before", "after"]


async def test_a_bad_name_is_refused(client):
    for name in ("", "two words", "a/b/c", "/a", "a/", "..", "line\nbreak", "nul\0", "a:b"):
        with refused("INVALID_ARGUMENT", "name"):
            await client.create_session(name)
    assert await client.sessions() == []


@pytest.mark.parametrize("setting", ["listen", "metrics"])
async def test_a_taken_port_is_named(world, setting):
    with pytest.raises(StartupError, match=f"{world.server.address}.*--{setting}"):
        await LocalServer(**{setting: world.server.address}).__aenter__()
    await world.mailboxes("still-served")


async def test_a_locked_folder_is_named_and_its_server_goes_on(world):
    with pytest.raises(StartupError, match=f"{world.server.data} is locked"):
        await LocalServer(data=world.server.data).__aenter__()
    await world.mailboxes("still-served")


async def test_a_folder_of_a_newer_format_is_refused_and_left_as_it_was(tmp_path):
    async with LocalServer(data=tmp_path) as server, server.client() as client:
        await client.create_session("box")
    database = tmp_path / "turnwire.db"
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA user_version = 999")
    before = database.read_bytes()
    with pytest.raises(StartupError, match=r"format 999.*upgrade"):
        await LocalServer(data=tmp_path).__aenter__()
    assert database.read_bytes() == before


async def test_a_server_that_is_down_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        async with Client(address, token="any") as client:
            with refused("UNAVAILABLE", address):
                await client.tell("box", "hello")


@pytest.mark.parametrize(
    ("bug", "name"),
    [
        (lambda context, signal: 1 / 0, "ZeroDivisionError"),
        (lambda context, signal: context.door.review(), "AssertionError"),
    ],
    ids=["raises", "re-enters the project"],
)
async def test_a_handlers_bug_loudly_fails_its_own_command(world, monkeypatch, caplog, bug, name):
    client = world.client
    await world.sessions("bot", "broken")
    await world.mailboxes("box")
    turn = await world.begin("bot")
    answer = world.background(turn.confirm("Ship?"))
    question = await world.question("bot")
    monkeypatch.setitem(HANDLERS, internal.UrgentRequest, bug)

    _, failure, _ = await asyncio.gather(
        client.request("box", "before"),
        client.request("broken", "meets the bug", mode="steer"),
        client.request("box", "after"),
        return_exceptions=True,
    )
    assert (failure.reason, name in failure.message) == ("INTERNAL", True)
    assert name in caplog.text
    assert texts(await client.peek("box")) == ["before", "after"]
    await client.answer(question.id, approve=True)
    assert await soon(answer)
    await world.complete(turn)
    await world.assert_no_turn("broken", "bot")

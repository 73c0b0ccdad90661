"""The A2A bridge, against a server made with the stock SDK."""

import asyncio
import socket
from contextlib import asynccontextmanager

import pytest
from a2a.types import a2a_pb2 as a2a

from tests.bridges.a2a.stock import Stock
from tests.gateway.a2a import shop
from tests.gateway.running import GatewayProcess
from tests.processes import ServerProcess
from turnwire.bridges.a2a import exchange
from turnwire.bridges.a2a.hosting import remote_bridge
from turnwire.bridges.a2a.remote import is_usable
from turnwire.bridges.bridge import prepare_sessions
from turnwire.bridges.config import AgentConfig
from turnwire.bridges.config_changes import compare_agent
from turnwire.bridges.doctor import check


def remote_at(url, **keys):
    return AgentConfig(protocol="a2a", url=url, **keys)


@pytest.fixture
async def client(turnwire_server):
    async with turnwire_server.client() as client:
        yield client


@pytest.fixture
def bridged(turnwire_server, client):
    @asynccontextmanager
    async def host(url, **keys):
        config, server = remote_at(url, **keys), turnwire_server
        await prepare_sessions(client, "far", config)
        hosting = remote_bridge("far", config, client, server.address, server.token)
        async with hosting as worker, worker:
            yield

    return host


@pytest.fixture
async def stock():
    async with Stock().serving() as stock:
        yield stock


async def next_entry(client, request, kind, skip=0):
    async with client.stream(request) as entries:
        async for entry in entries:
            if entry.kind == kind and (skip := skip - 1) < 0:
                return entry
    raise AssertionError(f"the request ended first: {entry.reply.error}")


@pytest.mark.parametrize(
    "options", [{}, {"streaming": False}, {"binding": "HTTP+JSON"}], ids=["sse", "polled", "rest"]
)
async def test_output_input_and_cancel(bridged, client, options):
    async with Stock().serving(**options) as stock, bridged(stock.url):
        assert (await client.ask("far", "files")).text == "did files"
        entries = await client.transcript("far")
        said = "".join(entry.text for entry in entries if entry.kind == "text")
        assert said.removeprefix("translating") == "did files"
        assert "translating" in said or options == {"streaming": False}
        assert [(a.name, a.uri or a.body) for e in entries if (a := e.artifact)] == [
            ("result", "did files"),
            ("a.png", b"\x89PNG"),
            ("extra", "https://example.com/b"),
            ("extra", {"n": 1}),
        ]

        request = await client.request("far", "ask")
        for number, answer in enumerate(["ask", "French"]):
            question = (await next_entry(client, request, "question", number)).question
            assert question.prompt == "Which language?"
            await client.respond(question, text=answer)
        assert (await client.wait(request)).text == "a draft\n\ndid French"
        names = [entry.artifact.name async for entry in client.stream(request) if entry.artifact]
        assert names == ["draft", "result"]
        assert len({message.context_id for message in stock.received}) == 1

        assert (await client.ask("far", {"n": [1]})).body == {"n": [1]}
        assert (await client.ask("far", "chat")).text == "just a message"
        assert "no dictionary" in (await client.wait(await client.request("far", "fail"))).error

        await client.request("far", "slow")
        await stock.working.wait()
        await client.cancel("far")
        await stock.cancelled.wait()


async def test_a_cancel_reaches_a_task_that_waits_for_input(bridged, client, stock):
    async with bridged(stock.url):
        request = await client.request("far", "ask")
        await next_entry(client, request, "question")
        await client.cancel_request(request)
        await stock.cancelled.wait()


async def test_a_cancel_made_while_the_bridge_was_down_is_passed_on(bridged, client, stock):
    async with bridged(stock.url):
        request = await client.request("far", "slow")
        await next_entry(client, request, "text")
    assert not stock.cancelled.is_set()
    await client.cancel_request(request)
    async with bridged(stock.url):
        await stock.cancelled.wait()


@pytest.mark.parametrize("then", ["finishes", "is cancelled"])
async def test_a_task_whose_id_never_came_is_found_and_not_sent_again(bridged, client, stock, then):
    stock.withholds_response = True
    async with bridged(stock.url):
        request = await client.request("far", "slow")
        await stock.working.wait()
        if then == "is cancelled":
            await client.cancel_request(request)
            await stock.cancelled.wait()
    stock.go_on.set()
    async with bridged(stock.url):
        assert (await client.wait(request)).text == ("did slow" if then == "finishes" else "")
    assert stock.texts == ["slow"]


@pytest.mark.parametrize("knew_id", [True, False])
async def test_an_agent_that_has_lost_the_task_fails_the_request(
    bridged, client, monkeypatch, knew_id
):
    monkeypatch.setattr(exchange, "SEARCH_SECONDS", 0)
    async with Stock().serving() as stock, bridged(stock.url):
        stock.withholds_response = not knew_id
        request = await client.request("far", "slow")
        await (next_entry(client, request, "text") if knew_id else stock.working.wait())
    async with Stock().serving() as forgetful, bridged(forgetful.url):
        assert "not sent again" in (await client.wait(request)).error
    assert forgetful.received == []


@pytest.mark.programs
async def test_a_request_that_never_left_is_tried_again(bridged, client):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        url = f"http://127.0.0.1:{port}"
        assert url in (await check("far", remote_at(url))).error
        async with bridged(url):
            assert url in (await client.wait(await client.request("far", "hello"))).error
            await client.set_policy("far", attempts=100, backoff=0.2)
            await client.create_session("other", agent="far")
            request = await client.request("other", "hello")
            await next_entry(client, request, "turn", skip=1)
            closed.close()
            async with Stock().serving(port=port) as stock:
                assert (await client.wait(request)).text == "did hello"
                assert (await check("far", remote_at(url))).ok
    assert stock.texts == ["hello"]


@pytest.mark.programs
async def test_it_goes_on_after_a_kill_and_sends_nothing_twice(team, stock):
    team.env["FAR_TOKEN"] = "s3cret"
    table = f'[agents.far]\nprotocol = "a2a"\nurl = "{stock.url}"\ntoken_env = "FAR_TOKEN"\n'
    team.configure(table + 'sessions = ["working", "asking"]')
    with ServerProcess(team.folder.parent / "server", lease_seconds=3) as server:
        async with server.client() as client:
            await team.join(server.address, server.token)
            working = await client.request("working", "slow")
            await next_entry(client, working, "text", skip=1)
            asking = await client.request("asking", "ask")
            question = (await next_entry(client, asking, "question")).question
            team.process.kill()
            await team.process.wait()

            await team.join(server.address, server.token)
            await next_entry(client, working, "turn", skip=2)
            await next_entry(client, asking, "turn", skip=2)
            await client.respond(question, text="French")
            stock.go_on.set()
            replies = await client.wait_for([working, asking])
            await team.down()
    assert [reply.text for reply in replies] == ["did slow", "a draft\n\ndid French"]
    assert (stock.texts, stock.tokens) == (["slow", "ask", "French"], {b"Bearer s3cret"})
    assert not stock.cancelled.is_set()


@pytest.mark.programs
async def test_it_runs_an_agent_that_another_turnwire_serves(
    bridged, client, tmp_path, monkeypatch
):
    config = '[a2a.shop]\nagent = "shop"'
    with ServerProcess(tmp_path) as server, GatewayProcess(server, config=config) as gateway:
        url, worker = f"{gateway.url}/a2a/shop", server.worker("shop")
        worker.on_turn(shop.serve)
        async with bridged(url):
            assert "401" in (await client.wait(await client.request("far", "hello"))).error
        monkeypatch.setenv("FAR_TOKEN", server.token)
        async with worker, bridged(url, token_env="FAR_TOKEN"):
            request = await client.request("far", "choose", create="far")
            for number, answer in enumerate(["XL", "L"]):
                question = (await next_entry(client, request, "question", number)).question
                await client.respond(question, text=answer)
            assert "one of: S, L" in question.prompt
            assert (await client.wait(request)).text == "L"

            request = await client.request("far", "steerable")
            await next_entry(client, request, "text")
            await asyncio.to_thread(gateway.restart)
            async with server.client() as there:
                [open_] = await there.requests(outcome="open")
                await there.request(open_.to, "the owner", mode="steer")
            assert (await client.wait(request)).text == "steered by the owner"


def test_a_card_cannot_lead_to_another_host_or_away_from_tls():
    for ours, theirs, is_ok in [
        ("https://a.example", "https://a.example:8443/rpc", True),
        ("http://127.0.0.1:1", "http://localhost:2", True),
        ("https://a.example", "https://b.example", False),
        ("https://a.example", "https://127.0.0.1", False),
        ("https://a.example", "http://a.example", False),
        ("https://a.example", "https://[", False),
    ]:
        assert is_usable(ours, a2a.AgentInterface(url=theirs)) == is_ok, theirs


def test_a_wrong_table_is_refused_and_a_new_address_must_be_accepted():
    for keys, cause in [
        ({"url": ""}, "give a `url`"),
        ({"url": "https://me:secret@a.example"}, "give a `url`"),
        ({"url": "http://a.example"}, "not loopback"),
        ({"deny": ["rm *"]}, "no hold on a remote agent"),
        ({"token_env": "the-token"}, "names an environment variable"),
        ({"protocol": "acp", "command": "x"}, "goes with protocol"),
    ]:
        with pytest.raises(ValueError, match=cause):
            AgentConfig(**{"protocol": "a2a", "url": "https://a.example"} | keys)
    accepted = {"far": remote_at("https://a.example")}
    for name in ("far", "new"):
        for new in (remote_at("https://b.example"), remote_at("https://a.example", token_env="X")):
            assert compare_agent(name, new, accepted).narrowed in (None, accepted["far"])

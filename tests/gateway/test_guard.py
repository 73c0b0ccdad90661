import asyncio
import gzip
import socket
import ssl
from contextlib import asynccontextmanager

import httpx2
import pytest
import trustme
from starlette.datastructures import Headers

from tests.gateway.running import GatewayProcess, envelope
from tests.processes import ServerProcess
from turnwire import TurnwireError
from turnwire._wire.endpoint import Endpoint
from turnwire.gateway import connections, guard
from turnwire.gateway import server as gateway_server
from turnwire.gateway.config import GatewayTable, load_config
from turnwire.gateway.refusals import Refused

GET_SERVER = "/turnwire.v1.OperationService/GetServer"
JSON = {"content-type": "application/json"}


@asynccontextmanager
async def own_gateway(server, **settings):
    config = load_config(listen="127.0.0.1:0", **settings)
    endpoint = Endpoint(server.address, None, {"data": server.data})
    headers = {"authorization": f"Bearer {server.token}"}
    async with (
        gateway_server.serving(config, endpoint) as gateway,
        httpx2.AsyncClient(
            base_url=f"http://{gateway.address}", headers=headers, trust_env=False, timeout=30
        ) as http,
    ):
        yield http


def is_let_in(headers, method="POST", **settings):
    try:
        guard.check_source(GatewayTable(**settings), method, Headers(headers))
    except Refused:
        return False
    return True


@pytest.mark.parametrize("host", ["127.0.0.1:7413", "LOCALHOST:9000", "[::1]:7413", "localhost"])
def test_a_loopback_host_is_let_in_on_any_port(host):
    assert is_let_in({"host": host, "origin": f"http://{host.lower()}"})


@pytest.mark.parametrize(
    "host",
    [
        "",
        "other.example",
        "localhost.other.example",
        "127.0.0.1.example",
        "a@localhost",
        "192.0.2.1",
    ],
)
def test_another_host_is_refused(host):
    assert not is_let_in({"host": host})


@pytest.mark.parametrize(
    "origin",
    ["null", "", "http://127.0.0.1:3000", "https://127.0.0.1:7413", "http://other.example"],
)
def test_another_origin_is_refused(origin):
    assert not is_let_in({"host": "127.0.0.1:7413", "origin": origin})


def test_another_site_may_link_to_it_and_not_embed_it():
    foreign = {"host": "localhost", "sec-fetch-site": "same-site"}
    assert is_let_in(foreign | {"sec-fetch-mode": "navigate"}, "GET")
    assert not is_let_in(foreign | {"sec-fetch-mode": "no-cors"}, "GET")
    assert not is_let_in(foreign | {"sec-fetch-mode": "navigate"}, "POST")


def test_its_public_url_and_addresses_are_its_own():
    url = "https://Agents.example:443/"
    for host in ("agents.example", "127.0.0.1:7413"):  # A proxy may pass on either.
        assert is_let_in({"host": host, "origin": "https://agents.example"}, url=url)
    assert is_let_in({"host": "192.0.2.1:7413"}, listen="0.0.0.0:7413")
    assert not is_let_in({"host": "other.example"}, listen="0.0.0.0:7413", url=url)


@pytest.mark.programs
async def test_the_checks_hold_under_no_auth_where_no_token_is_needed(tmp_path):
    with ServerProcess(tmp_path, flags=["--no-auth"]) as server, GatewayProcess(server) as gateway:
        assert gateway.command("console", "--no-open")["url"] == f"{gateway.url}/"
        async with gateway.http(token="") as http:
            assert (await http.post(GET_SERVER, json={})).status_code == 200
            for header in ({"origin": "http://other.example"}, {"host": "other.example"}):
                assert (await http.post(GET_SERVER, json={}, headers=header)).status_code == 403
        with pytest.raises(TurnwireError, match="no-auth"):
            await own_gateway(server, url="https://agents.example").__aenter__()


@pytest.mark.programs
async def test_an_exposed_gateway_shuts_when_its_server_restarts_with_no_auth(tmp_path):
    with ServerProcess(tmp_path) as server:
        async with own_gateway(server, url="https://agents.example") as http:
            assert (await http.post(GET_SERVER, json={})).status_code == 200
            server.flags = ["--no-auth"]
            await asyncio.to_thread(server.restart)
            assert "no-auth" in (await http.post(GET_SERVER, json={})).json()["message"]


async def test_every_response_has_the_policy_and_none_has_cors(http):
    preflight = {"origin": "http://other.example", "access-control-request-method": "POST"}
    responses = [
        await http.get("/"),
        await http.get("/nothing"),
        await http.post(GET_SERVER, json={}),
        await http.options(GET_SERVER, headers=preflight),
    ]
    assert [response.status_code for response in responses] == [200, 404, 200, 403]
    for response in responses:
        assert "default-src 'none'" in response.headers["content-security-policy"]
        assert "unsafe" not in response.headers["content-security-policy"]
        assert not any(name.startswith("access-control") for name in response.headers)


async def test_the_console_is_served_for_any_view_and_no_other_file_is(http):
    page = await http.get("/")
    assert (await http.get("/sessions/a", headers={"accept": "text/html"})).text == page.text
    again = await http.get("/", headers={"if-none-match": page.headers["etag"]})
    assert again.status_code == 304
    assert (await http.get("/static/console.js")).headers["content-encoding"] == "gzip"
    for path in ("/static/%2e%2e/app.py", "/static/%00", "/static/" + "a" * 999, "/v1/nothing"):
        assert (await http.get(path, headers={"accept": "text/html"})).status_code == 404, path


async def test_sizes_are_limited(server):
    async def chunks():
        for _ in range(4):
            yield b" " * 1024

    large = b"{" + b" " * 4096 + b"}"
    async with own_gateway(server, request_bytes=2048) as http:
        refused = [
            await http.post(GET_SERVER, content=large, headers=JSON),
            await http.post(GET_SERVER, content=chunks(), headers=JSON),
            await http.post(
                GET_SERVER,
                content=gzip.compress(large),
                headers=JSON | {"content-encoding": "gzip"},
            ),
            await http.post(GET_SERVER, json={}, headers={"x-long": "x" * guard.HEADER_BYTES}),
        ]
    assert [response.status_code for response in refused] == [413, 413, 429, 431]
    assert {response.headers["turnwire-reason"] for response in refused} == {"LIMIT_EXCEEDED"}


@pytest.mark.parametrize("path", ["/turnwire.v1.MailService/Wait", "/v1/messages/{}/stream"])
async def test_a_client_that_leaves_gives_its_place_back(server, client, path):
    async def stay():
        while True:  # It may meet the other call, and be refused itself.
            if path.startswith("/v1"):
                await http.get(path.format(sent.id))
            else:
                await http.post(path, json={"messageIds": [sent.id]})

    sent = await client.request("box", "never answered")
    async with own_gateway(server, open_requests=1) as http:
        staying = asyncio.create_task(stay())
        await until_status(http, 429)
        staying.cancel()
        await until_status(http, 200)


@pytest.mark.parametrize(
    ("sent", "answer"),
    [
        (b"", b""),
        (b"POST / HTTP/1.1\r\nhost: local", b""),
        (b"POST / HTTP/1.1\r\nhost: localhost\r\ncontent-length: 9\r\n\r\n{", b"HTTP/1.1 408"),
    ],
)
@pytest.mark.programs
async def test_a_request_that_never_finishes_is_cut_off(server, monkeypatch, sent, answer):
    monkeypatch.setattr(guard, "BODY_SECONDS", 0.2)
    monkeypatch.setattr(connections, "HEADER_SECONDS", 1.0)
    async with own_gateway(server) as http, asyncio.timeout(20):
        reader, writer = await asyncio.open_connection("127.0.0.1", http.base_url.port)
        writer.write(sent)
        assert (await reader.read())[:12] == answer
        writer.close()


@pytest.mark.programs
async def test_a_stream_outlasts_the_time_for_a_request(server, client, project, monkeypatch):
    monkeypatch.setattr(connections, "HEADER_SECONDS", 1.0)
    headers = {"content-type": "application/connect+json"}
    path, asked = "/turnwire.v1.EventService/Watch", envelope({"project": project})
    async with (
        own_gateway(server) as http,
        http.stream("POST", path, content=asked, headers=headers) as response,
    ):
        await asyncio.sleep(1.2)
        sent = await client.tell("box", "hello")
        async for chunk in response.aiter_bytes():
            if sent.id.encode() in chunk:
                return
    raise AssertionError("the stream was cut off")


async def until_status(http, status, content=b"{}"):
    async with asyncio.timeout(30):
        while (await http.post(GET_SERVER, content=content, headers=JSON)).status_code != status:
            await asyncio.sleep(0.02)


@pytest.mark.programs
async def test_a_client_that_reads_nothing_is_cut_off(server, client, project, monkeypatch):
    monkeypatch.setattr(connections, "WRITE_SECONDS", 0.5)
    for _ in range(12):  # More than the kernel's buffers hold.
        await client.tell("box", "x" * 1_000_000)
    asked = envelope({"sessions": [f"{project}/box"], "receiverId": "r"})
    head = (
        "POST /turnwire.v1.MailService/Receive HTTP/1.1\r\nhost: localhost\r\n"
        f"authorization: Bearer {server.token}\r\ncontent-type: application/connect+json\r\n"
        f"content-length: {len(asked)}\r\n\r\n"
    )
    async with own_gateway(server, open_requests=1) as http:
        with socket.socket() as deaf:
            deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            deaf.connect(("127.0.0.1", http.base_url.port))
            deaf.sendall(head.encode() + asked)
            await until_status(http, 429)
            await until_status(http, 200)


async def test_large_bodies_are_limited_in_number_and_small_ones_pass(server, monkeypatch):
    monkeypatch.setattr(guard, "LARGE_BODIES", 1)
    large = b"{" + b" " * guard.SMALL_BODY_BYTES + b"}"
    async with own_gateway(server) as http:
        _, writer = await asyncio.open_connection("127.0.0.1", http.base_url.port)
        writer.write(
            b"POST / HTTP/1.1\r\nhost: localhost\r\ncontent-length: 999999\r\n\r\n" + large
        )
        await until_status(http, 200)
        await until_status(http, 429, large)
        await until_status(http, 200)
        writer.close()
        await until_status(http, 200, large)


@pytest.mark.programs
async def test_tls_serves_calls_and_sign_in_links(tmp_path):
    authority, pem = trustme.CA(), tmp_path / "gateway.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    authority.configure_trust(trust := ssl.create_default_context())
    flags = ["--tls-cert", pem, "--tls-key", pem]
    with ServerProcess(tmp_path) as server, GatewayProcess(server, flags=flags) as gateway:
        assert gateway.command("console", "--no-open")["url"].startswith("https://127.0.0.1:")
        async with gateway.http(verify=trust) as http:
            answer = await http.post(GET_SERVER, json={}, headers={"origin": gateway.url})
            assert answer.status_code == 200
        with pytest.raises(TurnwireError, match="not a PEM certificate"):
            await own_gateway(server, tls_cert=server.log, tls_key=pem).__aenter__()

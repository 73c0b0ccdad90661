import asyncio
import base64

import pytest
from google.protobuf.any_pb2 import Any
from google.protobuf.duration_pb2 import Duration
from google.rpc.error_details_pb2 import ErrorInfo

from tests.gateway.running import GatewayProcess, envelope, frames_of
from tests.processes import ServerProcess
from turnwire.gateway import connect
from turnwire_api import v1 as pb
from turnwire_services.rpc.routes import ROUTES

SEND = "/turnwire.v1.MailService/Send"
GET_SERVER = "/turnwire.v1.OperationService/GetServer"
WATCH = "/turnwire.v1.EventService/Watch"
STREAM = {"content-type": "application/connect+json"}


def mail(project, **fields):
    return {"to": f"{project}/box", "kind": "KIND_INFORMATIONAL", "body": {"text": "é"}, **fields}


async def test_json_and_binary_calls_reach_the_server(http, client, project):
    sent = (await http.post(SEND, json=mail(project))).json()["message"]
    answer = await http.post(
        "/turnwire.v1.MailService/GetMessage",
        content=pb.GetMessageRequest(message_id=sent["id"]).SerializeToString(),
        headers={"content-type": "application/proto"},
    )
    assert pb.GetMessageResponse.FromString(answer.content).message.body.text == "é"


async def test_every_public_method_is_served_and_needs_the_callers_own_token(gateway):
    """The gateway's environment holds the operator's token, which it must not lend."""
    public = {name for name, route in ROUTES.items() if route.allowed}
    assert public <= {method.name for method in connect.SERVED.values()}
    async with gateway.http(token="") as http:
        for path, method in connect.SERVED.items():
            if method.server_streaming:
                response = await http.post(path, content=envelope({}), headers=STREAM)
                error = (await anext(frames_of(response)))["error"]
            else:
                error = (await http.post(path, json={})).json()
            assert error["code"] in ("unauthenticated", "unimplemented"), path
            assert error["code"] == "unauthenticated" or method.name not in public, path


async def test_a_refusal_has_its_code_reason_and_metadata(http, client, project):
    response = await http.post(SEND, json=mail(project, to=f"{project}/bax"))
    assert (response.status_code, response.json()["code"]) == (404, "not_found")
    assert response.headers["turnwire-reason"] == "SESSION_NOT_FOUND"
    info = ErrorInfo.FromString(base64.b64decode(response.json()["details"][0]["value"] + "=="))
    assert "box" in info.metadata["suggestions"]


async def test_a_tokens_roles_bind_it_here_too(gateway, client, project):
    issued = await client.create_token(project, roles=["read"])
    async with gateway.http(issued.secret) as http:
        assert (await http.post(SEND, json=mail(project))).status_code == 403
        assert (await http.post(GET_SERVER, json={})).json()["token"]["roles"] == ["ROLE_READ"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"to": "box", "requestid": "1"}', "requestid"),
        (b'{"to": "box", "mode": "MODE_STEAR"}', "MODE_STEAR"),
        (b'{"to": "a", "to": "b"}', "duplicate"),
        (b'{"to": "\\ud800"}', "surrogate"),
        (b'{"to": "\xff"}', "utf-8"),
        (b'{"body": ' + b"[" * 100_000, "while decoding a JSON array"),
        (b"[]", "JSON object"),
        (b"", "JSON object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_json_that_is_wrong_is_refused_with_its_cause(http, body, cause):
    response = await http.post(SEND, content=body, headers={"content-type": "application/json"})
    assert (response.status_code, response.headers["turnwire-reason"]) == (400, "INVALID_ARGUMENT")
    assert cause in response.json()["message"]


async def test_common_mistakes_are_explained(http):
    form = await http.post(SEND, data={"to": "box"})
    assert form.status_code == 415 and "application/json" in form.json()["message"]
    unframed = await http.post(WATCH, json={})
    assert unframed.status_code == 415 and "connect+json" in unframed.json()["message"]
    assert (await http.post("/turnwire.v1.ExchangeService/Exchange", json={})).status_code == 404
    assert (await http.get(GET_SERVER)).status_code == 405


async def test_a_body_of_an_unknown_type_is_given_as_bytes_beside_the_others(http, client, project):
    await client.tell("box", Any(type_url="type.googleapis.com/acme.Order", value=b"\x08\x01"))
    await client.tell("box", Any(type_url="x/google.protobuf.Duration", value=b"\xff"))
    await client.tell("box", Duration(seconds=3))
    page = await http.post("/turnwire.v1.MailService/Peek", json={"session": f"{project}/box"})
    unknown, broken, known = (message["body"] for message in page.json()["messages"])
    assert (unknown, broken, known["message"]["value"]) == (
        {"data": "CAE="},
        {"data": "/w=="},
        "3s",
    )


async def test_a_stream_gives_events_until_its_token_is_revoked(gateway, client, project):
    issued = await client.create_token(project, roles=["read"])
    asked = envelope({"project": project})
    async with (
        gateway.http(issued.secret) as http,
        http.stream("POST", WATCH, content=asked, headers=STREAM) as response,
    ):
        frames = frames_of(response)
        assert "snapshot" in (await anext(frames))["events"][0]
        sent = await client.tell("box", "hello")
        assert (await anext(frames))["events"][0]["message"]["id"] == sent.id
        await client.revoke_token(project)
        *_, last = [frame async for frame in frames]
    assert last["metadata"] == {"turnwire-reason": ["UNAUTHENTICATED"]}


async def test_a_quiet_watch_has_heartbeats_and_loses_nothing(monkeypatch):
    monkeypatch.setattr(connect, "HEARTBEAT_SECONDS", 0.001)
    news = asyncio.Event()

    async def responses():
        await news.wait()
        yield "event"

    stream = connect._with_heartbeats(responses(), "beat")
    assert [await anext(stream), await anext(stream)] == ["beat", "beat"]
    news.set()
    assert [one async for one in stream if one != "beat"] == ["event"]


@pytest.mark.programs
async def test_it_outlasts_the_server_and_stops_with_a_stream_open(tmp_path):
    with ServerProcess(tmp_path) as server, GatewayProcess(server) as gateway:
        async with gateway.http() as http:
            assert (await http.post(GET_SERVER, json={})).status_code == 200
            server.kill()
            assert (await http.post(GET_SERVER, json={})).json()["code"] == "unavailable"
            server.start()
            assert (await http.post(GET_SERVER, json={})).status_code == 200
            asked = envelope({"all": True})
            async with http.stream("POST", WATCH, content=asked, headers=STREAM) as response:
                assert await asyncio.to_thread(gateway.stop) == 0
                *_, last = [frame async for frame in frames_of(response)]
        assert last["error"]["code"] == "unavailable"
        assert gateway.log.read_text() == ""


@pytest.mark.programs
async def test_it_goes_on_to_the_next_address(tmp_path):
    flags = ["--no-auth"]
    with (
        ServerProcess(tmp_path / "a", flags=flags, attempts=1) as one,
        ServerProcess(tmp_path / "b", flags=flags, attempts=2) as other,
        GatewayProcess(one, flags=["--address", f"{one.address},{other.address}"]) as gateway,
    ):
        async with gateway.http() as http:

            async def reached():
                for _ in range(2):  # The first call may be the one that finds a server gone.
                    answer = await http.post(GET_SERVER, json={})
                return {1: one, 2: other}[answer.json()["settings"]["attempts"]]

            (first := await reached()).kill()
            assert await reached() is not first

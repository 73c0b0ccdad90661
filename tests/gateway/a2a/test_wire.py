"""What the SDK's client would hide: headers, statuses and the shape of the JSON."""

import asyncio
import json
import re

import grpc
import pytest
from a2a.types import a2a_pb2 as a2a
from a2a.types.a2a_pb2_grpc import A2AServiceStub
from a2a.utils.proto_utils import validate_proto_required_fields
from google.protobuf.json_format import ParseDict
from grpc_status import rpc_status

from turnwire.gateway.config import load_config

CARD = "/a2a/shop/.well-known/agent-card.json"
HELLO = {"message": {"messageId": "1", "role": "ROLE_USER", "parts": [{"text": "hello"}]}}


@pytest.fixture
async def token(client, project):
    return (await client.create_token(project, projects=[project], own=True)).secret


@pytest.fixture
async def http(exposing, token):
    async with exposing.http(token) as http:
        http.headers["A2A-Version"] = "1.0"
        yield http


def rpc(method, params):
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}


async def test_the_card_is_public_complete_and_cacheable(exposing):
    async with exposing.http("") as http:
        response = await http.get(CARD)
        card = ParseDict(response.json(), a2a.AgentCard())
        validate_proto_required_fields(card)
        bindings = [each.protocol_binding for each in card.supported_interfaces]
        assert (card.description, bindings) == ("Sells things.", ["JSONRPC", "HTTP+JSON", "GRPC"])
        assert response.json()["capabilities"]["pushNotifications"] is False
        assert card.security_schemes["bearer"].http_auth_security_scheme.scheme == "Bearer"
        assert "max-age" in response.headers["cache-control"]
        for asks, has in (("if-none-match", "etag"), ("if-modified-since", "last-modified")):
            assert (await http.get(CARD, headers={asks: response.headers[has]})).status_code == 304
        assert (await http.get(CARD, headers={"if-none-match": '"old"'})).status_code == 200
        assert (await http.get(CARD.replace("shop", "other"))).status_code == 404

        refused = await http.post("/a2a/shop", json=rpc("SendMessage", HELLO))
        assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")
        assert (refused.json()["id"], refused.json()["error"]["code"]) == (7, -32000)
        assert (await http.get("/a2a/shop/tasks")).json()["error"]["status"] == "UNAUTHENTICATED"


async def test_json_has_the_specified_form(http, workers):
    sent = await http.post("/a2a/shop/message:send", json=HELLO | {"fromTheFuture": 1})
    task = sent.json()["task"]
    assert (task["status"]["state"], bool(task["contextId"])) == ("TASK_STATE_COMPLETED", True)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+Z", task["status"]["timestamp"])
    got = await http.post("/a2a/shop/", json=rpc("GetTask", {"id": task["id"]}))
    assert got.json() == {"jsonrpc": "2.0", "id": 7, "result": task}
    page = (await http.get("/a2a/shop/tasks")).json()
    assert page["nextPageToken"] == "" and "artifacts" not in page["tasks"][0]

    for path, body in (("/message:stream", HELLO), ("", rpc("SendStreamingMessage", HELLO))):
        stream = await http.post(f"/a2a/shop{path}", json=body)
        assert stream.headers["content-type"].startswith("text/event-stream")
        events = [json.loads(line[5:]) for line in stream.text.splitlines() if line[:5] == "data:"]
        kinds = [list(event.get("result", event)) for event in events]
        assert kinds == [["task"], ["statusUpdate"], ["artifactUpdate"], ["statusUpdate"]]


async def test_errors_have_the_specified_codes_and_details(http):
    missing = await http.get("/a2a/shop/tasks/nothing")
    [detail] = missing.json()["error"]["details"]
    assert (missing.status_code, detail["reason"]) == (404, "TASK_NOT_FOUND")
    assert (detail["@type"].rpartition(".")[2], detail["domain"]) == (
        "ErrorInfo",
        "a2a-protocol.org",
    )
    assert (await http.get("/a2a/shop/extendedAgentCard")).status_code == 400
    for query in ("status=TASK_STATE_RUNNING", "status=99", "pageSize=x", "statusTimestampAfter=x"):
        assert (await http.get(f"/a2a/shop/tasks?{query}")).status_code == 400, query
    for body, code in [
        ("{", -32700),
        ("[" * 100_000, -32700),
        ("{}", -32600),
        (json.dumps(rpc("Dance", {})), -32601),
        (json.dumps(rpc("GetTask", {})), -32602),
        (json.dumps(rpc("ListTasks", {"status": "working"})), -32602),
        (json.dumps(rpc("GetTask", {"id": "nothing"})), -32001),
        (json.dumps(rpc("GetExtendedAgentCard", {})), -32004),
    ]:
        assert (await http.post("/a2a/shop", content=body)).json()["error"]["code"] == code


async def test_rest_answers_in_the_media_type_that_its_caller_names(http):
    own, plain = "application/a2a+json", "application/json"
    for headers, kind in (({}, plain), ({"accept": own}, own), ({"content-type": own}, own)):
        responses = [
            await http.get("/a2a/shop/tasks", headers=headers),
            await http.get("/a2a/shop/tasks/nothing", headers=headers),
            await http.get("/a2a/shop/tasks", headers=headers | {"authorization": "Bearer x"}),
        ]
        assert [each.headers["content-type"] for each in responses] == [kind] * 3


async def test_json_rpc_takes_only_json(http):
    call = json.dumps(rpc("ListTasks", {}))
    for body, id in ((call, 7), ("not JSON", None)):
        sent = await http.post("/a2a/shop", content=body, headers={"content-type": "text/plain"})
        assert (sent.json()["id"], sent.json()["error"]["code"]) == (id, -32005)
    headers = {"content-type": "Application/JSON; charset=utf-8"}
    assert "result" in (await http.post("/a2a/shop", content=call, headers=headers)).json()


async def test_the_gateways_own_refusals_have_each_transports_shape(http):
    foreign = {"origin": "https://other.example"}
    for response, status, name in [
        (await http.get("/a2a/shop/tasks", headers=foreign), 403, "PERMISSION_DENIED"),
        (await http.get("/a2a/shop/nothing"), 404, "NOT_FOUND"),
        (await http.delete("/a2a/shop/tasks"), 405, "INVALID_ARGUMENT"),
    ]:
        error = response.json()["error"]
        assert (response.status_code, error["code"], error["status"]) == (status, status, name)
        assert error["details"][0]["@type"] == "type.googleapis.com/google.rpc.ErrorInfo"
    refused = (await http.post("/a2a/shop", json=rpc("ListTasks", {}), headers=foreign)).json()
    assert (refused["jsonrpc"], refused["error"]["code"]) == ("2.0", -32000)

    address = (await http.get(CARD)).json()["supportedInterfaces"][2]["url"]
    async with grpc.aio.insecure_channel(address) as channel:
        call = A2AServiceStub(channel).ListTasks(a2a.ListTasksRequest())
        assert await call.code() == grpc.StatusCode.UNAUTHENTICATED
        assert b"UNAUTHENTICATED" in (await rpc_status.aio.from_call(call)).details[0].value


async def test_bad_input_is_the_callers_mistake_and_begins_no_task(http, token):
    def sending(**fields):
        return json.dumps({"message": HELLO["message"] | fields})

    bodies = [
        *("[]", "null", "7", '"text"', '{"message": 7}', '{"message": {"parts": 7}}', "9" * 5000),
        sending(parts=[{"text": "\ud800"}]),
        sending(parts=[{"data": {"\ud800": 1}}]),
        sending(parts=[{"data": 10**400}]),
        sending(parts=[{"data": float("nan")}]),
        sending(parts=[{"text": "a", "url": "https://example.com"}]),
        sending(parts=[None]),
        sending(role=99),
        sending(role="user"),
        sending(contextId=7),
    ]
    for body in bodies:
        rest = await http.post("/a2a/shop/message:send", content=body)
        assert (rest.status_code, rest.json()["error"]["code"]) == (400, 400), body
        call = f'{{"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {body}}}'
        error = (await http.post("/a2a/shop", content=call)).json()["error"]
        assert error["code"] in (-32700, -32600, -32602), body
    unanswerable = json.dumps(rpc("SendMessage", HELLO) | {"id": "\ud800"})
    assert (await http.post("/a2a/shop", content=unanswerable)).json()["error"]["code"] == -32700
    for id in ("\0", "é/../x", "x" * 5000, "other:m1", ":", "%"):
        got = await http.post("/a2a/shop", json=rpc("GetTask", {"id": id}))
        assert got.json()["error"]["code"] == -32001, id

    address = (await http.get(CARD)).json()["supportedInterfaces"][2]["url"]
    async with grpc.aio.insecure_channel(address) as channel:
        never = a2a.ListTasksRequest(status_timestamp_after={"seconds": 2**62})
        metadata = (("authorization", f"Bearer {token}"),)
        assert not (await A2AServiceStub(channel).ListTasks(never, metadata=metadata)).tasks
    assert (await http.get("/a2a/shop/tasks")).json()["totalSize"] == 0


@pytest.mark.programs
async def test_data_too_deep_for_a_client_to_read_back_is_refused_or_shown_as_text(http, workers):
    for depth in (20, 23, 24, 25, 30, 31, 32, 33, 45, 200):
        part = {"data": json.loads('{"a":' * depth + "1" + "}" * depth)}
        for parts in ([part], [part, {"text": "and"}]):
            body = {"message": HELLO["message"] | {"parts": parts}}
            sent = await http.post("/a2a/shop/message:send", json=body)
            assert sent.status_code in ((200,) if depth == 20 else (200, 400)), (depth, sent.text)
    page = ParseDict((await http.get("/a2a/shop/tasks")).json(), a2a.ListTasksResponse())
    assert a2a.ListTasksResponse.FromString(page.SerializeToString()).total_size >= 2


async def test_only_version_1_0_is_served(http, token):
    for version, status in (("1.0.3", 200), ("1.1", 400), ("0.3", 400), ("", 400)):
        response = await http.get("/a2a/shop/tasks", headers={"A2A-Version": version})
        assert response.status_code == status
        assert ("VERSION_NOT_SUPPORTED" in response.text) == (status == 400)
    del http.headers["A2A-Version"]
    assert (await http.get("/a2a/shop/tasks?A2A-Version=1.0")).status_code == 200

    address = (await http.get(CARD)).json()["supportedInterfaces"][2]["url"]
    async with grpc.aio.insecure_channel(address) as channel:
        metadata = (("authorization", f"Bearer {token}"), ("a2a-version", "9.0"))
        call = A2AServiceStub(channel).ListTasks(a2a.ListTasksRequest(), metadata=metadata)
        assert await call.code() == grpc.StatusCode.FAILED_PRECONDITION
        assert b"VERSION_NOT_SUPPORTED" in (await rpc_status.aio.from_call(call)).details[0].value


async def test_a_task_outlives_a_caller_who_stops_waiting(http, client, server, project):
    worker, began, go_on = (
        server.worker("shop", projects=[project]),
        *(asyncio.Event() for _ in "ab"),
    )

    @worker.on_turn
    async def serve(turn):
        began.set()
        await go_on.wait()

    async with worker:
        waiting = asyncio.create_task(http.post("/a2a/shop/message:send", json=HELLO))
        await began.wait()
        waiting.cancel()
        [request] = await client.requests(project=project)
        go_on.set()
        assert (await client.wait(request)).outcome == "ok"


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("", "a2a.shop.agent: Field required"),
        ('agent = "a"\nwhole = true', "a2a.shop.whole: is not a setting"),
        ('agent = "a"\ninput_modes = ["png"]', "a2a.shop.input_modes.0"),
        ('agent = "a"\ngrpc_url = "agents.example"', "has no port"),
    ],
)
def test_a_wrong_table_is_named(tmp_path, table, cause):
    (tmp_path / "turnwire.toml").write_text(f"[a2a.shop]\n{table}")
    with pytest.raises(ValueError, match=cause):
        load_config(tmp_path / "turnwire.toml")

import asyncio

import pytest

from tests.gateway.running import GatewayProcess, events_of
from tests.processes import ServerProcess

FORGERY = "one\n\nevent: reply\ndata: {}\r\u2028"


@pytest.mark.programs
async def test_a_stream_has_each_entry_once_across_kills_of_server_and_gateway(tmp_path):
    may_go_on = asyncio.Queue()

    async def handle(turn):
        for text in (FORGERY, "two", "three"):
            await turn.say(text)
            await may_go_on.get()
        return "done"

    async def next_text(events):
        return await anext(event async for event in events if event["event"] == "text")

    with ServerProcess(tmp_path, lease_seconds=120) as server, GatewayProcess(server) as gateway:
        (worker := server.worker("bot")).on_turn(handle)
        async with worker, server.client() as client, gateway.http() as http:
            path = f"/v1/messages/{(await client.request('bot', 'go', create='bot')).id}/stream"
            async with http.stream("GET", path) as response:
                assert response.headers["content-type"].startswith("text/event-stream")
                events = events_of(response)
                assert (await anext(events))["event"] == "request"
                assert (await next_text(events))["data"]["text"] == FORGERY
                await asyncio.to_thread(server.restart)
                may_go_on.put_nowait(None)
                seen = await next_text(events)
                assert seen["data"]["text"] == "two"
            await asyncio.to_thread(gateway.restart)
            for _ in range(2):
                may_go_on.put_nowait(None)
            async with http.stream("GET", path, headers={"last-event-id": seen["id"]}) as response:
                rest = [event async for event in events_of(response)]
            assert [event["event"] for event in rest] == ["text", "turn", "reply"]
            assert rest[-1]["data"]["text"] == "done"
            assert (await http.get(path, params={"after": rest[-1]["id"]})).status_code == 204


async def test_a_refusal_before_the_stream_is_its_status(gateway, http, client, project):
    path = f"/v1/messages/{(await client.request('box', 'hello')).id}/stream"
    guest = await client.create_token(project, own=True)
    async with gateway.http("") as nobody, gateway.http(guest.secret) as other:
        responses = [
            await nobody.get(path),
            await other.get(path),
            await http.get(f"/v1/messages/{project}:m999/stream"),
            await http.get(path, headers={"last-event-id": "nonsense"}),
            await http.get(path, params={"token": "x"}),
            await http.get(path, params={"tree": "yes"}),
        ]
    assert [response.status_code for response in responses] == [401, 404, 404, 400, 400, 400]


async def test_a_refusal_during_the_stream_is_its_last_event(gateway, client, project):
    sent = await client.request("box", "hello")
    issued = await client.create_token(project, roles=["read"])
    async with (
        gateway.http(issued.secret) as http,
        http.stream("GET", f"/v1/messages/{sent.id}/stream") as response,
    ):
        await client.revoke_token(project)
        *_, last = [event async for event in events_of(response)]
    assert (last["event"], last["data"]["reason"]) == ("error", "UNAUTHENTICATED")

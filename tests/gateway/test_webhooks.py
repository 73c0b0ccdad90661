import asyncio
import base64
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from tests.gateway.hooks import SECRET, Hook
from tests.gateway.running import GatewayProcess
from tests.processes import ServerProcess
from turnwire import TurnwireError
from turnwire._wire.endpoint import Endpoint
from turnwire.gateway.config import WebhookTable, load_config
from turnwire.gateway.server import serving
from turnwire.gateway.webhooks import courier
from turnwire.gateway.webhooks.payloads import Notification
from turnwire.gateway.webhooks.receiver import Receiver

MAILBOX = "turnwire-webhooks/oncall"


@pytest.fixture
async def hook():
    async with Hook() as hook:
        yield hook


@pytest.fixture
def server(tmp_path):
    with ServerProcess(tmp_path / "server") as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def either_server(request, tmp_path):
    store = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    with ServerProcess(tmp_path / "server", store=store) as server:
        yield server


@pytest.fixture
def gateway_with(server, tmp_path, monkeypatch):
    """Runs a gateway in the test's own process, so that its pauses can be shortened."""
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    monkeypatch.setattr(courier, "FIRST_PAUSE_SECONDS", 0.01)

    @asynccontextmanager
    async def run(tables, token=None, file="turnwire.toml"):
        (path := tmp_path / file).write_text(tables)
        endpoint = Endpoint(server.address, token or server.token, {"data": server.data})
        async with serving(load_config(path, listen="127.0.0.1:0"), endpoint):
            yield

    return run


async def settle(client, text="hello", mailbox="box"):
    await client.create_session(mailbox)
    sent = await client.request(mailbox, text)
    await client.withdraw(sent)
    return sent.id


async def eventually(read):
    async with asyncio.timeout(60):
        while not (found := await read()):
            await asyncio.sleep(0.05)
    return found


async def test_every_kind_of_event_arrives_signed_with_its_content(server, hook, gateway_with):
    worker = server.worker("bot")

    @worker.on_turn
    async def handle(turn):
        if turn.text == "crash":
            await turn.retry("out of memory", after=0)
        await turn.confirm("Ship é?", action="./deploy.sh")
        return (await turn.question("Where?", options=["east", "west"])).option

    async with gateway_with(hook.table()), worker, server.client(project="new") as client:
        sent = await client.request("bot", "go", create="bot")
        post = await hook.next()
        assert post.is_signed_by(SECRET) and post.headers["content-type"] == "application/json"
        data = post.payload["data"]
        assert post.payload["type"] == "confirmation"
        assert (data["prompt"], data["action"]) == ("Ship é?", "./deploy.sh")
        await client.answer(data["id"], approve=True)

        question = (await hook.next()).payload
        assert (question["type"], question["data"]["options"]) == ("question", ["east", "west"])
        await client.respond(question["data"]["id"], option="west")

        data = (await hook.next()).payload["data"]
        assert (data["id"], data["outcome"]) == (sent.id, "OUTCOME_OK")
        assert data["reply"]["body"] == {"text": "west"}

        await client.request("bot", "crash")
        last = {(p := (await hook.next()).payload)["type"]: p["data"] for _ in range(2)}
        assert "out of memory" in last["dead_letter"]["error"]
        assert last["settled"]["outcome"] == "OUTCOME_FAILED"


@pytest.mark.programs
async def test_nothing_is_lost_when_both_processes_are_killed(either_server, hook):
    server, hook.status = either_server, 0
    with GatewayProcess(server, config=hook.table(), env={"HOOK_SECRET": SECRET}) as gateway:
        async with server.client(project="shop") as client:
            in_flight = await settle(client)
            ids = set()
            for _ in range(4):  # More than a message has attempts.
                ids.add((await hook.next()).headers["webhook-id"])
                gateway.kill()
                await asyncio.to_thread(gateway.start)
            gateway.kill()
            while_down = await settle(client, mailbox="other/box")
        server.kill()
        hook.status = 200
        await asyncio.to_thread(gateway.start)
        await asyncio.to_thread(server.start)
        posts = {(p := await hook.next(200)).payload["data"]["id"]: p for _ in range(2)}
    assert posts.keys() == {in_flight, while_down}
    assert ids == {posts[in_flight].headers["webhook-id"]}


@pytest.mark.programs
async def test_deleting_a_session_reaches_its_waiting_events(either_server, hook):
    server, hook.status = either_server, 500
    with GatewayProcess(server, config=hook.table(), env={"HOOK_SECRET": SECRET}) as gateway:
        async with server.client(project="shop") as client:
            await settle(client, "private: retried", "zelda")
            await hook.next(500)
            await asyncio.to_thread(gateway.stop)
            await settle(client, "private: queued", "zelda")
            await client.delete_session("zelda")
            kept = await settle(client)
            waiting = await eventually(lambda: client.peek(MAILBOX))
            assert not any(word in one.text for one in waiting for word in ("private", "zelda"))
            hook.status = 200
            await asyncio.to_thread(gateway.start)
            assert (await hook.next(200)).payload["data"]["id"] == kept
            await asyncio.sleep(2 * courier.FIRST_PAUSE_SECONDS)
            last = await settle(client)
            assert (await hook.next(200)).payload["data"]["id"] == last


@pytest.mark.programs
async def test_the_last_failure_is_a_dead_letter_that_can_be_sent_again(
    server, hook, gateway_with, monkeypatch
):
    monkeypatch.setattr(courier, "RETRIES", 2)
    async with Hook() as elsewhere, gateway_with(hook.table()), server.client() as client:
        hook.status, hook.headers = 307, f"location: {elsewhere.url}\r\n"
        id = await settle(client)
        [dead] = await eventually(lambda: client.dead_letters("turnwire-webhooks"))
        hook.status = 204
        await client.resend(dead)
        assert (await hook.next(204)).payload["data"]["id"] == id
        assert elsewhere._posts.empty()


@pytest.mark.programs
async def test_a_receiver_that_hangs_delays_no_other(server, hook, gateway_with):
    async with Hook() as stuck, server.client() as client:
        stuck.status = 0
        async with gateway_with(stuck.table("stuck") + hook.table()):
            ids = {await settle(client) for _ in range(2 * courier.AT_ONCE)}
            assert {(await hook.next()).payload["data"]["id"] for _ in ids} == ids


@pytest.mark.programs
async def test_mail_from_another_sender_is_not_posted(server, hook, gateway_with):
    async with gateway_with(hook.table()), server.client() as client:
        await client.create_session("box")
        secret = await client.tell("box", "not an event")
        forged = await client.tell(MAILBOX, {"event": "dead_letter", "id": secret.id, "at": ""})

        async def is_dropped():
            return (await client.message(forged)).state == "consumed"

        await eventually(is_dropped)
        id = await settle(client)
        assert (await hook.next()).payload["data"]["id"] == id


@pytest.mark.programs
async def test_it_has_a_token_of_its_own_and_replaces_a_revoked_one(server, hook, gateway_with):
    async with server.client() as client:

        async def own_tokens():
            return [token for token in await client.tokens() if token.name != "operator"]

        async with gateway_with(hook.table()):
            [token] = await eventually(own_tokens)
            assert token.roles == ["read", "send", "work"] and token.expires_at
            await client.revoke_token(token.name)
            id = await settle(client)
            assert (await hook.next()).payload["data"]["id"] == id
        assert await own_tokens() == []


@pytest.mark.programs
async def test_a_webhook_that_leaves_its_file_is_unsubscribed_alone(server, hook, gateway_with):
    async with gateway_with(hook.table("theirs"), file="another.toml"):
        pass
    async with gateway_with(hook.table("old") + hook.table("kept")):
        pass
    async with gateway_with(hook.table("kept", ["settled"])), server.client() as client:
        found = {one.mailbox.partition("/")[2]: one.events for one in await client.subscriptions()}
    assert found.keys() == {"kept", "theirs"} and found["kept"] == ["settled"]


@pytest.mark.programs
async def test_two_secrets_both_sign(server, hook, gateway_with, monkeypatch):
    newer = "whsec_" + base64.b64encode(b"x" * 24).decode()
    monkeypatch.setenv("HOOK_SECRET", f"{SECRET} {newer}")
    async with gateway_with(hook.table()), server.client() as client:
        await settle(client)
        post = await hook.next()
    assert post.is_signed_by(SECRET) and post.is_signed_by(newer)


@pytest.mark.programs
async def test_it_does_not_start_without_a_good_secret_and_token(
    server, hook, gateway_with, monkeypatch
):
    async with server.client() as client:
        narrow = await client.create_token("narrow", roles=["read"])
    with pytest.raises(TurnwireError, match="every role in every project"):
        await gateway_with(hook.table(), narrow.secret).__aenter__()
    for secret, cause in [("", "is not set"), ("hunter2!", "base64"), ("whsec_YQ==", "16 bytes")]:
        monkeypatch.setenv("HOOK_SECRET", secret)
        with pytest.raises(ValueError, match=cause):
            await gateway_with(hook.table()).__aenter__()


@pytest.mark.parametrize(
    ("failures", "retry_after", "least", "most"),
    [(0, "soon", 0.9, 1.1), (5, "2", 28, 36), (0, "120", 120, 120), (0, "9" * 400, 3600, 3600)],
    ids=["first", "doubled", "asked", "capped"],
)
async def test_the_pause_doubles_and_heeds_retry_after_up_to_an_hour(
    hook, monkeypatch, failures, retry_after, least, most
):
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    hook.status, hook.headers = 503, f"retry-after: {retry_after}\r\n"
    table = WebhookTable(url=hook.url, events=["settled"], secret_env="HOOK_SECRET")
    client, receiver = AsyncMock(), Receiver("oncall", table)
    carrier = courier.Courier(
        client, MAILBOX, SimpleNamespace(of=AsyncMock(return_value="{}")), receiver
    )
    notification = Notification(event="settled", id="m1", at="then", failures=failures)
    began = datetime.now(UTC)
    assert await carrier._carry(SimpleNamespace(attempts=1), notification)
    await receiver.close()
    due = client.tell.call_args.kwargs["deliver_at"]
    assert (due - began).total_seconds() >= least
    assert (due - datetime.now(UTC)).total_seconds() <= most

import json
import socket
import subprocess
from datetime import UTC, datetime, timedelta

import httpx2
import pytest

from tests.gateway.running import TURNWIRE, GatewayProcess
from tests.processes import ServerProcess
from turnwire import TurnwireError
from turnwire._wire.endpoint import Endpoint
from turnwire.gateway.refusals import Refused
from turnwire.gateway.sign_in import LINK_SECONDS, SignIn
from turnwire.gateway.upstream import Upstream


def follow(link):
    """Does what the page does."""
    base, _, code = link.partition("/#sign-in=")
    return httpx2.post(f"{base}/v1/sign-in", json={"code": code}, trust_env=False)


async def test_a_link_becomes_a_named_expiring_token_once(gateway, server):
    link = gateway.command("console", "--no-open")
    assert link["url"].startswith(gateway.url)
    first, second = follow(link["url"]), follow(link["url"])
    assert (first.status_code, second.status_code) == (200, 401)
    assert "set-cookie" not in first.headers
    secret = first.json()["token"]
    assert secret != server.token and secret not in link["url"]
    async with server.client(token=secret) as page:
        token = (await page.server_info()).token
    assert (token.name, token.origin) == (link["name"], "human")
    assert token.roles == ["read", "send", "approve", "operate"]
    assert token.expires_at <= datetime.now(UTC) + timedelta(hours=12)


@pytest.mark.programs
async def test_an_approvers_link_has_only_what_was_asked_and_can_sign_out(gateway, server, project):
    flags = ["--name", project, "--role", "approve", "--project", project, "--expires", "1h"]
    secret = follow(gateway.command("console", "--no-open", *flags)["url"]).json()["token"]
    refusal = gateway.command("console", "--no-open", TURNWIRE_TOKEN=secret)
    assert "an operator can make a link" in refusal["message"]
    async with server.client(token=secret) as page, gateway.http(secret) as http:
        token = (await page.server_info()).token
        assert (token.roles, token.projects) == (["approve"], [project])
        revoke = "/turnwire.v1.OperationService/RevokeToken"
        assert (await http.post(revoke, json={"name": "another"})).status_code == 403
        await http.post(revoke, json={"name": project})
        with pytest.raises(TurnwireError, match="UNAUTHENTICATED"):
            await page.server_info()


async def test_the_operators_token_is_never_put_behind_a_link(gateway, http):
    assert (await http.post("/v1/sign-in-links")).status_code == 403
    async with gateway.http("tw_wrong") as stranger:
        assert (await stranger.post("/v1/sign-in-links")).status_code == 401


@pytest.mark.parametrize("body", [b"", b"[]", b'{"code": 1}', b"\xff", b"[" * 9999])
async def test_a_body_with_no_code_is_refused(http, body):
    assert (await http.post("/v1/sign-in", content=body)).status_code == 400


async def test_an_unused_link_expires(server, client, project):
    now = 0.0
    upstream = Upstream(Endpoint(server.address, None, {}), is_exposed=False)
    sign_in = SignIn(upstream, "", lambda: now)
    issued = await client.create_token(project, roles=["read"], expires=3600)
    link = await sign_in.create_link(f"Bearer {issued.secret}")
    await upstream.close()
    now += LINK_SECONDS
    with pytest.raises(Refused, match="expired"):
        sign_in.redeem(link.partition("=")[2])


@pytest.mark.programs
async def test_console_is_a_gateway_itself_when_the_last_one_was_killed(tmp_path):
    """Whatever has the old port now is sent nothing."""
    with ServerProcess(tmp_path) as server:
        with GatewayProcess(server) as killed:
            port = int(killed.address.rpartition(":")[2])
        command = [*TURNWIRE, "console", "--no-open", "--json", "--listen", "127.0.0.1:0"]
        with (
            socket.create_server(("127.0.0.1", port)) as successor,
            subprocess.Popen(command, env=killed.environment, stdout=subprocess.PIPE) as console,
        ):
            try:
                assert follow(json.loads(console.stdout.readline())["url"]).status_code == 200
            finally:
                console.terminate()
            assert console.wait(30) == 0
            successor.setblocking(False)
            with pytest.raises(BlockingIOError):
                successor.accept()


@pytest.mark.programs
async def test_the_gateway_of_another_server_leaves_no_token_behind(gateway, tmp_path):
    with ServerProcess(tmp_path) as other:
        refusal = GatewayProcess(other).command("console", "--no-open", "--listen", gateway.address)
        assert "another server" in refusal["message"]
        async with other.client() as client:
            assert [token.name for token in await client.tokens()] == ["operator"]

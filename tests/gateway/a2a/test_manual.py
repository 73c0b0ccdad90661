"""The examples and tables of docs/a2a.md."""

import asyncio
import os
import re
import ssl
import sys
import tomllib
from pathlib import Path

import grpc
import httpx2
import pytest
import trustme

from tests.bridges.a2a.stock import Stock
from tests.bridges.team import Team
from tests.gateway.a2a.calling import TRANSPORTS, calling, reply
from tests.gateway.a2a.conftest import CONFIG, gateway_with
from turnwire.bridges.config import REMOTE_KEYS
from turnwire.gateway.config import A2aTable

PAGE = (Path(__file__).parents[3] / "docs/a2a.md").read_text()


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.S)


@pytest.mark.programs
async def test_the_examples_serve_an_agent_that_is_itself_remote(tmp_path):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    team = Team(tmp_path, {"HOME": str(tmp_path), "PATH": path})
    exposed, remote = examples("toml")
    async with Stock().serving() as stock:
        remote = remote.replace("translator", "support").replace("http://127.0.0.1:9100", stock.url)
        try:
            await team.up(f'[gateway]\nlisten = "127.0.0.1:0"\n{exposed}{remote}')
            while not (
                url := re.search(rb"gateway is on (\S+),", await team.process.stdout.readline())
            ):
                assert team.process.returncode is None and not team.process.stdout.at_eof()
            script = examples("sh")[0].replace("http://127.0.0.1:7413", url[1].decode())
            shell = await asyncio.create_subprocess_exec(
                "bash", "-ec", script, env=team.env, cwd=team.folder, stdout=asyncio.subprocess.PIPE
            )
            printed = (await shell.communicate())[0].decode()
        finally:
            await team.down()
    assert "Answers questions about orders." in printed and "did Where is order 7?" in printed


async def test_each_transport_has_the_gateways_tls(server, client, project, workers, tmp_path):
    authority, pem, trust = trustme.CA(), tmp_path / "both.pem", ssl.create_default_context()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    authority.configure_trust(trust)
    credentials = grpc.ssl_channel_credentials(authority.cert_pem.bytes())
    config = f'[a2a.shop]\nagent = "shop"\nproject = "{project}"'

    def channel(address):
        return grpc.aio.secure_channel(address, credentials)

    async with gateway_with(server, tmp_path, config, tls_cert=pem, tls_key=pem) as gateway:
        url = f"https://{gateway.address}/a2a/shop"
        for transport in TRANSPORTS:
            async with calling(url, server.token, transport, channel, verify=trust) as caller:
                assert reply(await caller.send("hello")) == "did hello"


async def test_behind_a_proxy_the_card_has_only_addresses_that_callers_reach(server, tmp_path):
    config = CONFIG + 'grpc_url = "agents.example:8443"'
    async with (
        gateway_with(server, tmp_path, config, url="https://agents.example") as gateway,
        httpx2.AsyncClient(base_url=f"http://{gateway.address}/a2a", trust_env=False) as http,
    ):
        for name, grpc_urls in (("shop", []), ("whole", ["agents.example:8443"])):
            card = (await http.get(f"/{name}/.well-known/agent-card.json")).json()
            urls = [interface["url"] for interface in card["supportedInterfaces"]]
            assert urls == [f"https://agents.example/a2a/{name}"] * 2 + grpc_urls


def test_every_setting_is_listed_and_every_cited_test_exists():
    listed = set(re.findall(r"`(\w+)`", "".join(re.findall(r"^\|[^|]*", PAGE, re.M))))
    assert listed >= {*A2aTable.model_fields, *REMOTE_KEYS}
    sources = "".join(path.read_text() for path in Path(__file__).parent.glob("test_*.py"))
    assert set(re.findall(r"`(test_\w+)`", PAGE)) <= set(re.findall(r"def (test_\w+)", sources))


def test_the_extra_has_what_up_and_the_gateway_need():
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    assert set(extras["a2a"]) > {*extras["agents"], *extras["web"]}

"""The examples and tables of docs/http.md."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.gateway.hooks import SECRET, Hook
from tests.gateway.running import GatewayProcess
from tests.processes import ServerProcess
from turnwire.gateway.config import GatewayTable, WebhookTable

PAGE = (Path(__file__).parents[2] / "docs/http.md").read_text()


def example(language, containing):
    [found] = [b for b in re.findall(rf"```{language}\n(.*?)```", PAGE, re.S) if containing in b]
    return found


@pytest.mark.programs
def test_the_first_example_gets_its_reply(tmp_path):
    with ServerProcess(tmp_path) as server, GatewayProcess(server) as gateway:
        script = example("sh", "curl").replace("127.0.0.1:7413", gateway.address)
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        env = gateway.environment | {"PATH": path, "no_proxy": "127.0.0.1"}
        ran = subprocess.run(["bash", "-ec", script], env=env, capture_output=True, text=True)
    assert re.search(r"event: reply\ndata: .*looks good", ran.stdout), ran


@pytest.mark.programs
async def test_the_webhook_example_is_accepted_by_the_standard_library(tmp_path):
    async with Hook() as hook:
        config = example("toml", "[webhooks").replace("http://127.0.0.1:9000/turnwire", hook.url)
        with (
            ServerProcess(tmp_path, config=config) as server,
            GatewayProcess(server, config=config, env={"ONCALL_SECRET": SECRET}),
        ):
            async with server.client() as client:
                await client.withdraw(await client.request("bot", "hello", create="bot"))
            post = await hook.next()
    names = {"secret": SECRET, "body": post.body, "headers": post.headers}
    exec(example("python", "verify"), names)
    assert names["event"]["type"] == "settled"


def test_every_setting_is_listed():
    listed = set(re.findall(r"`(\w+)`", "".join(re.findall(r"^\|[^|]*", PAGE, re.M))))
    assert listed >= {*GatewayTable.model_fields, *WebhookTable.model_fields}

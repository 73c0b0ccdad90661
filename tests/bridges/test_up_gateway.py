"""The gateway that `turnwire up` starts."""

import json
import os
import signal
from pathlib import Path

from tests.bridges.team import SCRIPTED_AGENT
from tests.gateway.hooks import SECRET, Hook


async def test_up_keeps_a_gateway_running_and_its_secret_from_the_agents(team):
    team.env = {**team.env, "HOOK_SECRET": SECRET}
    async with Hook() as hook:
        agent = f"[agents.coder]\ncommand = {json.dumps(SCRIPTED_AGENT)}\n"
        client = await team.up(f'[gateway]\nlisten = "127.0.0.1:0"\n{hook.table()}{agent}')
        assert "#sign-in=" in await team.command("console", "--no-open")
        *_, gateway = (pid for pid, line in team.descendants().items() if " gateway " in line)
        os.kill(gateway, signal.SIGKILL)
        reply = await client.ask("coder", "hello")
        assert (await hook.next()).payload["data"]["id"] == reply.in_reply_to
        *_, coder = (pid for pid, line in team.descendants().items() if "scripted_agent" in line)
        environment = Path(f"/proc/{coder}/environ").read_text()
        assert "TURNWIRE_TOKEN" in environment and SECRET not in environment

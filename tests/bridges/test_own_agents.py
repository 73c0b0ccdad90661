"""The manual's line for each agent, typed into the real one, which then mails the team."""

import asyncio
import re
import shlex
import sys
from pathlib import Path

import pytest

from tests.bridges.offline import ROOT, offline
from tests.bridges.scripted_model import Use, shell

MANUAL = (ROOT / "docs/teams.md").read_text()
PACKAGES = ROOT / ".tools/agents/node_modules"
# How a person gives each one a single prompt, with leave to use the tools.
# Unlike a person's first prompt, this one comes at once, so two are told to wait for the tools.
PROMPTED = {
    "claude": "claude --allowedTools=mcp__team,Bash -p",
    "codex": "codex exec --skip-git-repo-check -c mcp_servers.team.required=true",
    "gemini": "gemini --yolo -p",
    "opencode": "opencode run --model scripted/opencode",
    "pi": "pi --model scripted/pi -p",
    "qwen": "env QWEN_CODE_LEGACY_MCP_BLOCKING=1 qwen --yolo -p",
}


@offline
@pytest.mark.parametrize("agent", PROMPTED)
async def test_the_line_gives_a_persons_agent_the_tools_and_not_a_hosted_one(
    real_team, model, agent
):
    # The adapters bring the two programs that they adapt.
    (claude,) = PACKAGES.glob("@anthropic-ai/claude-agent-sdk-*/claude")
    path = [Path(sys.executable).parent, claude.parent, PACKAGES / ".bin", real_team.env["PATH"]]
    env = {**real_team.env, "PATH": ":".join(map(str, path))}

    async def run(line):
        pipes = {"stdin": asyncio.subprocess.DEVNULL, "stdout": asyncio.subprocess.PIPE}
        process = await asyncio.create_subprocess_exec(
            *shlex.split(line), cwd=real_team.folder, env=env, **pipes
        )
        output = (await process.communicate())[0]
        assert process.returncode == 0, output

    choice = f'model = "scripted/{agent}"' if agent in ("opencode", "pi") else ""
    client = await real_team.up(f'[agents.hosted]\npreset = "{agent}"\n{choice}')
    await run(re.search(rf"`({agent} mcp add .*)`", MANUAL)[1])
    if agent == "qwen":  # Otherwise its model would have to search for the tool first.
        (real_team.folder / ".qwen").mkdir(exist_ok=True)
        (real_team.folder / ".qwen/settings.json").write_text(
            '{"tools": {"visible": ["mcp__team__send"]}}'
        )

    def send_once_offered(call):
        if (
            not any(name.endswith("_send") or name == "send" for name in call.tools)
            and len(model.calls) < 60
        ):
            model.script(agent, send_once_offered)
            return shell(agent, "sleep 1")
        model.script(agent, "Sent.")
        return Use("send", to="hosted", text="from my terminal")

    model.script(agent, send_once_offered)
    await run(f"{PROMPTED[agent]} 'Tell the team.'")
    mail = await client.peek("hosted")
    assert [(m.text, m.sender, m.origin) for m in mail] == [
        ("from my terminal", "default/me", "peer")
    ], model.work(agent)[-1].tool_result

    model.script(agent, "Hello.")
    assert (await client.ask("hosted", "hello")).outcome == "ok"
    offered = model.work(agent)[-1].tools
    assert not [name for name in offered if name == "ask" or name.endswith("_ask")]

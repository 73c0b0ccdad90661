"""Real agents of several vendors change one file together, each on its own branch."""

import asyncio
import json
import re
import shlex
import sys
from pathlib import Path

from tests.bridges.crew import git, new_repository
from tests.bridges.greetings import AFTER, BEFORE, script_coder, script_lead
from tests.bridges.model_formats import INPUT_TOKENS, OUTPUT_TOKENS
from tests.bridges.offline import ROOT, offline
from tests.bridges.scripted_model import shell
from tests.bridges.waiting import exit_of, question, session_where, until

TEAM = """
[agents.lead]
preset = "pi"
model = "scripted/pi"
allow = ["git merge *"]
ceiling = ["edit", "execute"]
""" + "".join(
    f"""
[agents.{coder}]
preset = "{coder}"
sessions = []
workspace = "branch"
permissions = ["edit"]
allow = ["git commit *"]
deny = ["git push *"]
"""
    for coder in ("gemini", "qwen")
)
CHECK = "python3 -B greet.py"


@offline
async def test_two_coders_change_one_file_through_a_restart_and_the_lead_merges(real_team, model):
    repo = new_repository(real_team.folder, **{"greet.py": BEFORE})
    client = await real_team.up(TEAM)
    script_lead(model, "pi", {"hello": "gemini", "bye": "qwen"})
    script_coder(model, "gemini", "hello", repo)
    model.script("gemini", shell("gemini", "git push origin"), "hello() takes a name.")
    script_coder(model, "qwen", "bye", repo)
    model.script("qwen", shell("qwen", CHECK), shell("qwen", CHECK), "bye() takes a name.")
    request = await client.request("lead", "Greet people by name.")

    # One coder has finished and the other waits for an approval when everything is killed.
    first = await question(client)
    assert (first.session, first.action.split("\n")[0]) == ("default/bye", CHECK)
    await until(client, lambda: client.requests(session="hello", outcome="ok"))
    await session_where(client, "lead", lambda lead: lead.turns_started == 2 and not lead.turn_id)
    processes = real_team.descendants()
    real_team.process.kill()
    for pid in processes:
        await exit_of(pid)
    await real_team.down()

    client = await real_team.up()

    async def asked_again():
        return [each for each in await client.confirmations() if each.id != first.id]

    await real_team.command("approve", (await until(client, asked_again))[0].id)
    assert (await client.wait(request.id)).text.endswith("Ready: turnwire/bye turnwire/hello")
    assert (repo / "greet.py").read_text() == BEFORE
    assert "+def bye(name):" in await real_team.command("diff", "bye")
    assert "Merged turnwire/bye and" in await real_team.command("ask", "lead", "Merge both.")
    assert (repo / "greet.py").read_text() == AFTER

    story = await real_team.command("log", "lead", "--tree")
    for event in [
        "Greet people by name.",
        "Make hello() take a name.",
        "+def hello(name):",
        "+def bye(name):",
        "allow: git commit *",
        "deny: git push *",
        CHECK,
        "withdrawn",
        "approved",
        "Branch turnwire/bye",
        "allow: git merge *",
        "Merged turnwire/bye and turnwire/hello.",
    ]:
        assert event in story, story
    usage = json.loads(await real_team.command("usage", "lead", "--tree", "--json"))
    spent = {name: each["input_tokens"] for name, each in usage["by_session"].items()}
    calls = {name: len(model.work(name)) for name in ("pi", "gemini", "qwen")}
    assert spent["default/lead"] == calls["pi"] * INPUT_TOKENS
    assert spent["default/hello"] == calls["gemini"] * INPUT_TOKENS
    # Qwen reports usage when a prompt ends, so the four calls before the kill may be missing.
    assert calls["qwen"] - 4 <= spent["default/bye"] / INPUT_TOKENS <= calls["qwen"]
    total = sum(spent.values()) // INPUT_TOKENS * (INPUT_TOKENS + OUTPUT_TOKENS)
    assert f"in all: {total:,} tokens" in story


@offline
async def test_the_guide_works_from_an_empty_folder(real_team, model):
    """Each command of the guide is run as it stands, but for the id of the approval."""
    folder, shown = real_team.folder, {}
    env = {**real_team.env, "PATH": f"{Path(sys.executable).parent}:{real_team.env['PATH']}"}
    Path(env["HOME"], ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    script_lead(model, "claude", {"hello": "codex", "bye": "opencode"})
    script_coder(model, "codex", "hello", folder)
    model.script("codex", "hello() takes a name.")
    # The guide names no model, so opencode takes its own default.
    settings = json.loads(env["OPENCODE_CONFIG_CONTENT"]) | {"model": "scripted/opencode"}
    env["OPENCODE_CONFIG_CONTENT"] = json.dumps(settings)
    script_coder(model, "opencode", "bye", folder)
    model.script("opencode", *[shell("opencode", CHECK)] * 2, "bye() takes a name.")
    pipes = {"stdin": asyncio.subprocess.DEVNULL, "stdout": asyncio.subprocess.PIPE}

    async def run(line):
        process = await asyncio.create_subprocess_shell(line, cwd=folder, env=env, **pipes)
        output = (await process.communicate())[0].decode()
        assert process.returncode == 0, (line, output)
        return output

    guide = (ROOT / "docs/guides/team.md").read_text()
    for language, text in re.findall(r"^```(sh|toml)\n(.*?)^```", guide, re.MULTILINE | re.DOTALL):
        if language == "toml":
            assert 'workspace = "branch"' in (folder / "turnwire.toml").read_text()
            (folder / "turnwire.toml").write_text(text)
            continue
        for line in text.splitlines():
            if line == "turnwire up":
                words = shlex.split(line)
                up = await asyncio.create_subprocess_exec(*words, cwd=folder, env=env, **pipes)
                real_team.process = up
                assert b"turnwire is up" in await up.stdout.readline()
                continue
            while line == "turnwire pending" and CHECK not in await run(line):
                await asyncio.sleep(1)
            if line.startswith("turnwire approve"):
                line = re.sub(r"default:m\d+", shown["turnwire pending"].split()[0], line)
            shown[line] = await run(line)

    assert "Have codex make hello()" in shown["turnwire top --once"]
    assert "1 commit, 1 file changed.\n  greet.py (+2 -2)" in shown["turnwire diff hello"]
    assert "+def bye(name):" in shown["turnwire diff bye"]
    assert f"always: {CHECK}" in shown["turnwire log lead --tree"]
    assert len(json.loads(await run("turnwire approvals --json"))["confirmations"]) == 1
    assert (folder / "greet.py").read_text() == AFTER
    assert git(folder, "status", "--porcelain") == "?? turnwire.toml"

"""The pinned opencode, Pi and Qwen Code, under `turnwire up`, against a scripted model."""

import asyncio
import json
import os
import re
import signal
import threading

import pytest

from tests.bridges.offline import offline
from tests.bridges.scripted_model import Use, shell
from tests.bridges.waiting import PATIENCE, exit_of, held_items, question
from turnwire.bridges.presets import PRESETS

AGENTS = {
    "opencode": """
[agents.opencode]
preset = "opencode"
model = "scripted/opencode"
""",
    "pi": '[agents.pi]\npreset = "pi"\nmodel = "scripted/pi"\n',
    "qwen": '[agents.qwen]\npreset = "qwen"\n',
}
BOTH = AGENTS["opencode"] + AGENTS["pi"]


async def approve_from_another_console(team):
    asked = await question(team.client)
    assert asked.action in await team.command("pending")
    await team.command("approve", asked.id)
    return asked


@offline
async def test_opencode_delegates_to_pi_and_is_woken_with_the_result(real_team, model):
    client = await real_team.up(BOTH)
    model.script(
        "opencode",
        Use("delegate", agent="pi", text="Count the files.", name="counter"),
        "I have asked Pi.",
        lambda call: f"Pi says: {re.search('> (counted .*)', call.prompt)[1]}",
    )
    model.script("pi", shell("pi", "echo 42 | tee count"), lambda c: f"counted {c.tool_result}")

    asking = asyncio.create_task(real_team.command("ask", "opencode", "How many files?"))
    asked = await question(client)
    assert not (real_team.folder / "count").exists()
    assert (asked.action, asked.path) == (
        "echo 42 | tee count",
        ["default/opencode", "default/counter"],
    )
    await approve_from_another_console(real_team)
    assert "Pi says: counted 42" in await asking
    assert "Mail from default/opencode (origin peer" in model.work("pi")[0].prompt
    assert (real_team.folder / "count").read_text() == "42\n"


@offline
async def test_pi_delegates_to_opencode_and_waits_and_later_mail_is_free(real_team, model):
    client = await real_team.up(BOTH)

    def wait_or_answer(call):
        if found := re.search(r"Request (\S+) to", call.tool_result):
            model.script("pi", wait_or_answer)
            return Use("wait", ids=[found[1]])
        return f"opencode says: {re.search('> (.*)', call.tool_result.split('Mail from')[1])[1]}"

    model.script("pi", Use("delegate", agent="opencode", text="Build.", name="b"), wait_or_answer)
    model.script("opencode", shell("opencode", "touch built"), Use("reply", text="built"), "Bye.")
    request = await client.request("pi", "Have it built.")
    assert (await approve_from_another_console(real_team)).action == "touch built"
    assert (await client.wait(request)).text == "opencode says: built"
    assert (real_team.folder / "built").exists()

    calls = len(model.calls)
    for sender, to in ("pi", "b"), ("b", "pi"):
        await client.tell(to, "Thank you!", sender=sender)
        await client.finish(to, "That is all.", task="chat", sender=sender)
    # A later request goes behind whatever that mail could have started.
    for session, agent in ("pi", "pi"), ("b", "opencode"):
        model.script(agent, Use("inbox"), lambda call: call.tool_result)
        assert "> Thank you!" in (await client.ask(session, "Any news?")).text
        assert (await client.session(session)).turns_started == 2
    assert len(model.calls) == calls + 4
    assert "Unread mail" in model.work("pi")[-2].said_by("system", "developer")[-1]
    assert not any("Unread mail" in text for text in model.work("pi")[-1].said_by("user"))


@offline
@pytest.mark.parametrize("agent", AGENTS)
async def test_a_killed_agent_is_continued_only_when_released(real_team, model, agent):
    client = await real_team.up(f"{AGENTS[agent]}continuation = false")
    model.script(agent, shell(agent, "echo once >> steps"), shell(agent, "touch never"), "Done.")
    await client.tell(agent, "news")
    request = await client.request(agent, "Take two steps.")
    await client.answer((await question(client)).id, approve=True)
    unanswered = await question(client)

    under = real_team.agent_processes()
    os.kill(under[0], signal.SIGKILL)
    await held_items(client, agent)
    for pid in under:
        await exit_of(pid)
    assert f"{agent} was killed by SIGKILL" in (await client.session(agent)).first_error
    assert (await client.message(unanswered.id)).outcome == "withdrawn"
    assert len(model.work(agent)) == 2

    await client.release(agent)
    assert (await client.wait(request)).text == "Done."
    continued = model.work(agent)[-1]
    assert "Your last turn was interrupted" in continued.prompt
    assert "echo once >> steps" in str(continued.messages)
    assert (real_team.folder / "steps").read_text() == "once\n"
    assert not (real_team.folder / "never").exists()
    assert [message.text for message in await client.peek(agent)] == ["news"]


@offline
async def test_opencode_takes_an_approval_that_comes_as_its_connections_close(real_team, model):
    client = await real_team.up(AGENTS["opencode"])
    model.script("opencode", shell("opencode", "touch built"), "Done.")
    request = await client.request("opencode", "Build.")
    asked = await question(client)
    agent = real_team.agent_processes()[0]
    os.kill(agent, signal.SIGSTOP)
    try:
        await client.answer(asked.id, approve=True)
        await asyncio.sleep(6.5)  # It closes them after six seconds.
    finally:
        os.kill(agent, signal.SIGCONT)
    assert (await asyncio.wait_for(client.wait(request), PATIENCE)).text == "Done."
    assert (real_team.folder / "built").exists()


@offline
async def test_steering_reaches_pi_between_tools(real_team, model):
    client = await real_team.up(AGENTS["pi"])
    model.script("pi", shell("pi", "echo first result"), "Steered.")
    request = await client.request("pi", "Work.")
    asked = await question(client)
    steer = await client.request("pi", "/use tabs", mode="steer")
    await client.answer(asked.id, approve=True)
    assert [reply.text for reply in await client.wait_for([request, steer])] == ["Steered."] * 2
    last = model.work("pi")[-1]
    assert (last.tool_result, last.prompt.splitlines()[-1]) == ("first result\n", "/use tabs")
    assert (await client.session("pi")).turns_started == 1


@offline
async def test_a_stop_in_mid_turn_leaves_no_process_and_the_next_start_continues(real_team, model):
    client = await real_team.up(AGENTS["opencode"] + 'mode = "plan"')
    called, stopped = threading.Event(), threading.Event()
    model.script("opencode", lambda _: (called.set(), stopped.wait(100), "Late.")[-1], "Done.")
    request = await client.request("opencode", "Think.")
    await asyncio.to_thread(called.wait, 100)
    assert "Plan mode" in str(model.work("opencode")[0].messages)
    processes = real_team.descendants()
    await real_team.down()
    stopped.set()
    assert not [pid for pid in processes if os.path.exists(f"/proc/{pid}")]

    client = await real_team.up()
    assert (await client.wait(request.id)).text == "Done."
    assert "Your last turn was interrupted" in model.work("opencode")[-1].prompt


@offline
async def test_init_finds_the_agents_and_doctor_passes_them_without_a_model_call(real_team, model):
    assert "with opencode, pi, qwen, claude, codex, gemini" in await real_team.command("init")
    report = await real_team.command("doctor")
    # A warning would be a line of its own.
    assert [line.split(",")[0].split() for line in report.splitlines()] == [
        ["ok", name] for name in PRESETS
    ]
    assert model.calls == []


@offline
async def test_doctor_names_what_would_not_work(real_team, tmp_path):
    home = tmp_path / "home"
    (home / ".pi/agent/models.json").unlink()
    (home / ".gemini/trustedFolders.json").unlink()
    # Without a provider of its own, Codex has to be told to use the key.
    settings = (home / ".codex/config.toml").read_text()
    (home / ".codex/config.toml").write_text(settings.replace('model_provider = "scripted"', ""))
    real_team.configure("""
[agents]
pi = { preset = "pi", env.OPENAI_API_KEY = "", env.ANTHROPIC_API_KEY = "", env.GEMINI_API_KEY = "" }
claude = { preset = "claude", env.ANTHROPIC_API_KEY = "" }
gemini = { preset = "gemini" }
codex = { preset = "codex", mode = "agent" }
""")
    report = json.loads(await real_team.command("doctor", "--json", status=1))
    pi, claude, gemini, codex = (each["error"] for each in report["agents"])
    assert "pi has no model: sign in with `pi auth" in pi
    if claude:
        assert "needs you to sign in with `claude`" in claude
    else:  # On a busy machine its own check times out, and that must not pass in silence.
        assert "whether it is signed in" in report["warnings"]["claude"][0]
    assert "only in a trusted folder" in gemini
    assert codex is None
    assert "may act without asking" in report["warnings"]["codex"][0]

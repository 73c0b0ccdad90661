"""One table of cases on each of the six pinned agents, as its preset runs it.

An agent takes seconds to start, so its cases run in turn under one `turnwire up`. Name some in
TURNWIRE_TEST_CASES, with commas between them, to run only those.
"""

import asyncio
import os
import traceback
from dataclasses import dataclass

import pytest

from tests.bridges.model_formats import INPUT_TOKENS, OUTPUT_TOKENS
from tests.bridges.offline import offline
from tests.bridges.scripted_model import CutOff, ScriptedModel, Use, shell
from tests.bridges.team import Team
from tests.bridges.waiting import PATIENCE, exit_of, question, session_where, until
from turnwire import Client

SIX = ["claude", "codex", "gemini", "opencode", "pi", "qwen"]
MODELS = {"opencode": "scripted/opencode", "pi": "scripted/pi", "gemini": "gemini-3.1-pro-preview"}
CASES = []
BOTH_WAYS = {"question": "Tabs or spaces?", "header": "Style", "multiSelect": False}
BOTH_WAYS["options"] = [{"label": name, "description": name} for name in ("Tabs", "Spaces")]


@dataclass
class Bench:
    agent: str
    team: Team
    client: Client
    model: ScriptedModel

    async def send(self, text, *steps):
        self.model.forget(self.agent)
        self.model.script(self.agent, *steps)
        return await self.client.request(self.agent, text)

    async def ask(self, text, *steps):
        return await self.reply(await self.send(text, *steps))

    async def reply(self, request):
        return await self.client.wait(request, timeout=PATIENCE)

    async def approve(self):
        asked = await question(self.client)
        await self.client.answer(asked.id, approve=True)
        return asked

    async def entries(self, request, kind):
        return [getattr(e, kind) async for e in self.client.stream(request) if e.kind == kind]

    def shell(self, command):
        return shell(self.agent, command)

    @property
    def calls(self):
        return self.model.work(self.agent)


def case(*agents):
    def add(function):
        CASES.append((function, agents or SIX))
        return function

    return add


@case()
async def mail_tools_in_the_first_turn(bench):
    reply = await bench.ask("Who is there?", Use("roster"), lambda call: call.tool_result)
    assert f"default/{bench.agent}: agent {bench.agent}, you" in reply.text, reply
    assert await bench.client.confirmations(settled=True) == []


@case()
async def answer(bench):
    reply = await bench.ask("Remember the word quince.", "I have it.")
    assert (reply.outcome, reply.text) == ("ok", "I have it."), reply
    assert "Remember the word quince." in str(bench.calls[-1].said_by("user"))
    if bench.agent == "gemini":
        assert MODELS["gemini"] in bench.calls[-1].path


@case()
async def approve(bench):
    command = "echo made | tee approved"
    request = await bench.send("Make it.", bench.shell(command), "It is made.")
    asked = await question(bench.client)
    assert asked.action == command
    assert not (bench.team.folder / "approved").exists()
    await bench.client.answer(asked.id, approve=True)
    assert (await bench.reply(request)).text == "It is made."
    assert (bench.team.folder / "approved").read_text() == "made\n"

    (call,), (result,) = [await bench.entries(request, k) for k in ("tool_call", "tool_result")]
    assert command in call.title
    assert (result.id, result.failed, "made" in result.output) == (call.id, False, True)
    spent = await bench.entries(request, "usage")
    assert sum(each.input_tokens for each in spent) == 2 * INPUT_TOKENS
    assert sum(each.output_tokens for each in spent) == 2 * OUTPUT_TOKENS


@case()
async def deny(bench):
    request = await bench.send("Make more.", bench.shell("touch denied"), "Not made.", "Not made.")
    await bench.client.answer((await question(bench.client)).id, approve=False, text="too risky")
    reply = await bench.reply(request)
    assert "Denied, and not run: touch denied\nThe reason: too risky" in reply.text, reply
    assert "too risky" in str(bench.calls[-1].messages)
    assert not (bench.team.folder / "denied").exists()
    (result,) = await bench.entries(request, "tool_result")
    assert (result.failed, result.output) == (True, "Denied, and not run: too risky")


@case()
async def rules(bench):
    steps = bench.shell("touch allowed"), bench.shell("touch forbidden"), "Half done."
    reply = await bench.ask("Make both.", *steps)
    assert "the rule `touch forbidden` denies" in reply.text, reply
    assert (bench.team.folder / "allowed").exists()
    assert not (bench.team.folder / "forbidden").exists()


@case("claude", "gemini", "opencode", "pi", "qwen")
async def a_rule_denies_what_the_agent_would_not_ask_about(bench):
    reply = await bench.ask("Look around.", bench.shell("ls"), "I may not.")
    assert "the rule `ls *` denies" in reply.text, reply


@case("claude", "gemini", "opencode", "pi", "qwen")
async def edit(bench):
    tool = {"claude": "Write", "gemini": "write_file", "qwen": "write_file"}.get(bench.agent)
    key = {"opencode": "filePath", "pi": "path"}.get(bench.agent, "file_path")
    write = Use(tool or "write", content="new\n", **{key: str(bench.team.folder / "a.txt")})
    request = await bench.send("Write it.", write, "Written.")
    assert "new" in (await bench.approve()).action
    (result,) = await bench.entries(request, "tool_result")
    assert [(diff.path[-5:], diff.patch[-5:]) for diff in result.diffs] == [("a.txt", "+new\n")]


@case()
async def no_model_call_for_status_mail(bench):
    calls, before = len(bench.calls), await bench.client.session(bench.agent)
    await bench.client.tell(bench.agent, "The build is green.")
    await bench.client.finish(bench.agent, "That is all.", task="chat")
    # A later request goes behind whatever that mail could have started.
    reply = await bench.ask("Any news?", Use("inbox"), lambda call: call.tool_result)
    assert "The build is green." in reply.text, reply
    assert len(bench.calls) == calls + 2
    assert (await bench.client.session(bench.agent)).turns_started == before.turns_started + 1


@case("claude", "codex", "pi", "qwen")
async def steer(bench):
    def heed(call):
        return "Steered." if "use tabs" in str(call.messages) else "Not yet."

    request = await bench.send("Work.", bench.shell("touch steered"), heed, heed)
    asked = await question(bench.client)
    steering = await bench.client.request(bench.agent, "use tabs", mode="steer")
    await bench.client.answer(asked.id, approve=True)
    first, second = await bench.reply(request), await bench.reply(steering)
    assert first.text.endswith("Steered."), first
    assert second.text == first.text


@case("claude", "qwen")
async def ask_the_user(bench):
    tool = "AskUserQuestion" if bench.agent == "claude" else "ask_user_question"
    use = Use(tool, questions=[BOTH_WAYS])
    request = await bench.send("Format it.", use, lambda call: call.tool_result)
    (asked,) = await until(bench.client, bench.client.questions)
    assert "Tabs or spaces?" in asked.prompt
    await bench.client.respond(asked.id, option="Spaces")
    assert "Spaces" in (await bench.reply(request)).text


@case("claude", "qwen")
async def background_work_gets_a_turn_of_its_own(bench):
    os.mkfifo(fifo := bench.team.folder / "fifo")
    start = bench.shell("cat fifo > tested")
    start.arguments["run_in_background" if bench.agent == "claude" else "is_background"] = True
    steps = start, "Started.", bench.shell("touch noticed"), "3 tests FAILED"
    request = await bench.send("Run the tests.", *steps)
    await bench.approve()
    assert (await bench.reply(request)).text == "Started."
    await asyncio.to_thread(fifo.write_text, "failed")
    asked = await bench.approve()
    await session_where(bench.client, bench.agent, lambda session: not session.turn_id)
    turn = await bench.client.turn(asked.turn_id)
    assert (turn.trigger, turn.state, turn.result) == ("self", "completed", "3 tests FAILED")
    assert (await bench.ask("Next.", "Only this.")).text == "Only this."


@case("claude", "qwen")
async def cut_off_and_continued(bench):
    reply = await bench.ask("Go on at length.", CutOff("Half an"), " answer")
    assert reply.text.split() == ["Half", "an", "answer"], reply


@case("codex", "opencode", "pi")
async def cut_off(bench):
    reply = await bench.ask("Go on at length.", CutOff("Half an"))
    assert reply.outcome == "failed", reply
    assert "after saying: Half an" in reply.error


@case()
async def cancel(bench):
    request = await bench.send("Ask.", bench.shell("touch cancelled"))
    await question(bench.client)
    await bench.client.cancel(bench.agent)
    assert (await bench.reply(request)).outcome == "cancelled"
    await session_where(bench.client, bench.agent, lambda session: not session.turn_id)

    os.mkfifo(fifo := bench.team.folder / "started")
    request = await bench.send("Run.", bench.shell("echo > started; sleep 299; touch cancelled"))
    await bench.approve()
    await asyncio.to_thread(fifo.read_text)
    async with asyncio.timeout(PATIENCE):
        while not (pids := bench.team.running("sleep 299 ")):
            await asyncio.sleep(0.05)
    await bench.client.cancel(bench.agent)
    assert (await bench.reply(request)).outcome == "cancelled"
    await exit_of(pids[0])
    await session_where(bench.client, bench.agent, lambda session: not session.turn_id)
    assert not (bench.team.folder / "cancelled").exists()


@case()
async def model_error(bench):
    reply = await bench.ask("Fail.", *[400] * 10)  # Claude Code tries again with less.
    assert reply.outcome == "failed", reply
    assert "scripted failure" in reply.error


@case()
async def resume(bench):
    conversation = (await bench.client.state(bench.agent))["conversation"]
    await bench.team.down()
    bench.client = await bench.team.up()
    request = await bench.send("Which word?", Use("roster"), "That one.")
    assert (await bench.reply(request)).text == "That one."
    assert "Remember the word quince." in str(bench.calls[-1].said_by("user"))
    assert "you" in bench.calls[-1].tool_result
    assert (await bench.client.state(bench.agent))["conversation"] == conversation
    assert len(await bench.entries(request, "tool_call")) == 1
    if bench.agent == "claude":
        (spent,) = await bench.entries(request, "usage")
        # It reports a running total, which must not be counted again.
        assert 0 < spent.cost < (await bench.client.usage(bench.agent)).cost / 3


@offline
@pytest.mark.parametrize("agent", SIX)
async def test_every_case(real_team, model, agent):
    table = f"""
[agents.{agent}]
preset = "{agent}"
model = "{MODELS.get(agent, "")}"
allow = ["touch allowed"]
deny = ["touch forbidden", "ls *"]
"""
    bench = Bench(agent, real_team, await real_team.up(table), model)
    chosen = os.environ.get("TURNWIRE_TEST_CASES")
    for run, agents in CASES:
        if agent in agents and (not chosen or run.__name__ in chosen.split(",")):
            try:
                await run(bench)
            except Exception:
                story = await real_team.command("log", agent, "--full")
                pytest.fail(f"{story[-3000:]}\n{traceback.format_exc()}", pytrace=False)

"""Failures that are not the request's fault, and the ways out of them."""

import asyncio

import pytest

from tests.bridges.team import SCRIPTED_AGENT
from tests.bridges.waiting import PATIENCE, question, until
from turnwire.bridges import acp_opening, backoff
from turnwire.bridges.backoff import Backoff, Wait

pytestmark = pytest.mark.programs


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(backoff, "FIRST_SECONDS", 0.1)
    monkeypatch.setattr(backoff, "LONGEST_SECONDS", 0.4)
    monkeypatch.setattr(acp_opening, "REOPEN_DELAYS", (0.01, 0.01))


async def turns_reach(client, count):
    async def read():
        return (await client.session("coder")).turns_started >= count

    await until(client, read)


async def test_a_usage_limit_makes_the_queue_wait_until_it_is_lifted(hosted, tmp_path, monkeypatch):
    client = await hosted(continuation=False)
    (tmp_path / "session-prompt").write_text("You have hit your usage limit.\n*")
    requests = [await client.request("coder", f"task {number}") for number in range(5)]
    await turns_reach(client, 5)  # More than its attempts.

    async def reasons():
        return [
            each for each in (await client.explain("coder")).findings if "usage limit" in each.text
        ]

    assert await until(client, reasons)
    assert [(await client.message(each.id)).outcome for each in requests] == [None] * 5
    (tmp_path / "session-prompt").unlink()
    replies = await client.wait_for(requests)
    assert [reply.text for reply in replies] == [f"task {number}" for number in range(5)]


async def test_when_requests_fail_alike_the_later_ones_are_tried_again(hosted, tmp_path):
    client = await hosted()
    (tmp_path / "session-prompt").write_text("prompt is too long: 9\nprompt is too long: 10")
    first, second = await client.wait_for([await client.request("coder", t) for t in "ab"])
    assert (first.outcome, second.outcome) == ("failed", "ok")
    assert "`turnwire session reset default/coder`" in first.error


async def test_requests_wait_for_a_missing_program_to_be_installed(hosted, tmp_path):
    program = tmp_path / "agent"
    client = await hosted(command=[str(program)])
    first, second = [await client.request("coder", text) for text in "ab"]
    assert "was not found" in (await client.wait(first)).error
    await turns_reach(client, 8)
    (draft := tmp_path / "draft").write_text(f"#!/bin/sh\nexec {' '.join(SCRIPTED_AGENT)}")
    draft.chmod(0o755)
    draft.rename(program)
    assert (await client.wait(second)).text == "b"


@pytest.mark.parametrize(
    ("cause", "first", "later"),
    [
        ("429 Too Many Requests", Wait(0.1, False), Wait(0.2, False)),
        ("API Error: 529 Overloaded", Wait(0.1, True), Wait(0.2, False)),
        ("401 invalid x-api-key", None, Wait(0.1, False)),
        ("400 the prompt has 200,500 tokens", None, Wait(0.1, True)),
    ],
)
def test_the_kind_of_failure_decides_who_waits(cause, first, later):
    series = Backoff()
    assert [series.failed(request, cause, starting=False) for request in "ab"] == [first, later]
    series.succeeded()
    assert series.failed("c", cause, starting=False) == first


async def test_a_conversation_that_is_locked_for_a_moment_is_reopened(hosted, received, tmp_path):
    client = await hosted()
    await client.ask("coder", "first")
    await client.rollback("coder")  # The next turn needs a new process.
    (tmp_path / "session-load").write_text("the session is locked")
    assert (await client.ask("coder", "second")).text == "second"
    assert len(received("session/new")) == 1


async def test_a_lost_conversation_is_told_to_the_requester_once(hosted, tmp_path):
    client = await hosted()
    await client.ask("coder", "first")
    old = (await client.state("coder"))["conversation"]
    await client.rollback("coder")
    (tmp_path / "session-load").write_text("the file is corrupt\n*")
    told = (await client.ask("coder", "second")).text.splitlines()[-1]
    assert f"lost its earlier conversation ({old})" in told
    assert "the file is corrupt" in told
    assert (await client.ask("coder", "third")).text == "third"


async def test_an_api_key_is_used_to_sign_in(hosted, received):
    client = await hosted(preset="codex", args=["--signed-out"], env={"CODEX_API_KEY": "key"})
    assert (await client.ask("coder", "hello")).text == "hello"
    assert [each["params"] for each in received("authenticate")] == [{"methodId": "api-key"}]


async def test_a_reset_begins_a_new_conversation_and_keeps_the_rest(team):
    client = await team.up(f"[agents.coder]\ncommand = {SCRIPTED_AGENT}")
    await client.update_session("coder", labels={"team": "red"})
    await client.ask("coder", "first")
    old = (await client.state("coder"))["conversation"]
    assert old in await team.command("session", "show", "coder")
    await team.command("session", "reset", "coder")
    conversations = set()
    for _ in range(2):
        assert (await client.ask("coder", "again")).text == "again"
        conversations.add((await client.state("coder"))["conversation"])
    assert len(conversations - {old}) == len(conversations) == 1
    assert (await client.session("coder")).labels["team"] == "red"


async def test_a_prompt_that_never_returns_is_reported_and_an_open_approval_is_not(team):
    table = f"[agents.coder]\ncommand = {SCRIPTED_AGENT}\nsessions = ['asks', 'hangs']"
    client = await team.up(f"stall_seconds = 1\n{table}")
    await client.request("asks", "run ls")
    await question(client)
    async with asyncio.timeout(PATIENCE), client.watch() as events:
        await anext(events)
        await client.request("hangs", "deaf")
        has_spoken = False
        async for event in events:
            has_spoken |= bool(event.output)
            if event.report:
                assert (event.report.kind, event.report.session) == ("stall", "default/hangs")
                if has_spoken:
                    break
    why = await team.command("why", "hangs")
    assert "has had no output for" in why
    assert "turnwire cancel default/hangs" in why
    assert "no output" not in await team.command("why", "asks")

"""What the requester and the transcript get of what an ACP agent does."""

import asyncio
import base64
import json
import os
import signal

import pytest

from tests.bridges.waiting import question, until
from turnwire import Usage
from turnwire.bridges.acp_content import usage_of

END = {"stopReason": "end_turn"}
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


def play(*steps):
    return f"play {json.dumps(steps)}"


def chunk(content, **fields):
    return {"sessionUpdate": "agent_message_chunk", "content": content, **fields}


def tool(id="t", **fields):
    return {"sessionUpdate": "tool_call", "toolCallId": id, "title": "Look", **fields}


def permission(*names, **step):
    options = [{"optionId": f"id-{n}", "name": n, "kind": "allow_once"} for n in names or ["Yes"]]
    options.append({"optionId": "no", "name": "No", "kind": "reject_once"})
    call = {"toolCallId": "t", "kind": "execute", "rawInput": {"command": "deploy"}}
    params = {"toolCall": call, "options": options}
    return {"method": "session/request_permission", "params": params, **step}


async def entries(client, kind):
    return [getattr(e, kind) for e in await client.transcript("coder") if e.kind == kind]


@pytest.mark.parametrize(
    ("steps", "reply"),
    [
        (
            ["Do delete the cache", END, ", after the backup"],
            "Do delete the cache, after the backup",
        ),
        (["It leaks.", tool(), "See above."], "It leaks.\n\nSee above."),
        (["Let me read a.py.", tool(), "It leaks."], "It leaks."),
        (["I will not push.", tool(), "Done."], "I will not push.\n\nDone."),
        (["One", {"line": "npm warn"}, {"line": '{"level": 1}'}, " two"], "One two"),
        ([{"sessionUpdate": "notice", "severity": "warning", "title": "Old"}, "Hi"], "Hi"),
        ([{"sessionUpdate": "tool_call"}, {"sessionUpdate": "novel"}, "Hi"], "Hi"),
    ],
)
async def test_the_reply_is_the_whole_answer_and_nothing_else(hosted, steps, reply):
    client = await hosted(args=["--banner"])
    assert (await client.ask("coder", play(*steps))).text == reply


@pytest.mark.parametrize("reason", ["max_tokens", "refusal", "cancelled", "novel"])
async def test_an_unfinished_answer_fails_every_time_and_keeps_the_process(
    hosted, received, reason
):
    client = await hosted()
    for _ in range(2):
        reply = await client.ask("coder", play("Half an", {"stopReason": reason}))
        assert reply.outcome == "failed"
        assert reply.error.endswith("after saying: Half an")
    assert len(received("initialize")) == len(received("session/prompt")) / 2 == 1


async def test_files_links_and_images_in_an_answer_are_kept_and_named(hosted):
    client = await hosted()
    image = {"type": "image", "mimeType": "image/png", "data": base64.b64encode(PNG).decode()}
    link = {"type": "resource_link", "name": "report", "uri": "file:///tmp/report.pdf"}
    file = {"type": "resource", "resource": {"uri": "file:///a/notes.md", "text": "# Notes"}}
    reply = await client.ask("coder", play("See ", *map(chunk, [image, link, file])))
    for name in "image.png", "file:///tmp/report.pdf", "notes.md":
        assert name in reply.text
    assert [each.body for each in await entries(client, "artifact")] == [PNG, None, "# Notes"]


async def test_an_image_reaches_an_agent_that_takes_one(hosted, received):
    client = await hosted(args=["--sees"])
    assert (await client.ask("coder", PNG)).outcome == "ok"
    block = received("session/prompt")[0]["params"]["prompt"][-1]
    assert (block["mimeType"], base64.b64decode(block["data"])) == ("image/png", PNG)


@pytest.mark.parametrize(
    ("body", "error"), [(PNG, "cannot take an image"), (b"\xff\x00", "2 bytes of binary data")]
)
async def test_what_an_agent_cannot_take_is_refused(hosted, received, body, error):
    assert error in (await (await hosted()).ask("coder", body)).error
    assert received("session/prompt") == []


async def test_the_transcript_has_thoughts_calls_diffs_plans_and_spending(hosted):
    client = await hosted()
    edit = {"type": "diff", "path": "a.py", "oldText": "a\n", "newText": "b\n"}
    plan = [{"content": "Fix", "status": "in_progress", "priority": "high"}]
    for total in 0.25, 1.0:
        cost = {"amount": total, "currency": "USD"}
        steps = [
            {"sessionUpdate": "agent_thought_chunk", "content": {"type": "text", "text": "Hm"}},
            {"sessionUpdate": "plan", "entries": plan},
            tool(status="pending", kind="edit", content=[edit]),
            tool(sessionUpdate="tool_call_update", rawInput={"path": "a.py"}),
            tool(sessionUpdate="tool_call_update", status="completed", rawOutput="Saved \ud800"),
            {"sessionUpdate": "usage_update", "used": 1, "size": 2, "cost": cost},
            {**END, "usage": {"inputTokens": 7, "outputTokens": 3, "totalTokens": 10}},
        ]
        assert (await client.ask("coder", play(*steps))).text == ""
    assert [e.text for e in await client.transcript("coder") if e.kind == "thought"] == ["Hm"] * 2
    assert (await entries(client, "plan"))[0].items[0].status == "in_progress"
    assert [call.input for call in await entries(client, "tool_call")] == [{"path": "a.py"}] * 2
    result = (await entries(client, "tool_result"))[0]
    assert (result.output, result.diffs[0].patch) == ("Saved \ufffd", "@@ -1 +1 @@\n-a\n+b\n")
    assert await entries(client, "usage") == [
        Usage(7, 3, cost=c, model="small") for c in (0.25, 0.75)
    ]


@pytest.mark.parametrize(("given", "output"), [(60, 15), (100, 15), (60, 20), (100, 20)])
def test_no_token_is_counted_twice(given, output):
    counts = {"thoughtTokens": 5, "cachedReadTokens": 40, "totalTokens": 120}
    assert usage_of({**counts, "inputTokens": given, "outputTokens": output}) == Usage(60, 20, 40)


async def test_late_text_is_kept_and_is_in_no_answer(hosted, received, caplog):
    caplog.set_level("INFO")
    client = await hosted()
    old = chunk({"type": "text", "text": "First."}, messageId="1")
    await client.ask("coder", play(old))
    os.kill(received("session/prompt")[0]["pid"], signal.SIGUSR2)
    async with asyncio.timeout(30):
        while "3 tests FAILED" not in caplog.text:
            await asyncio.sleep(0.01)
    assert (await client.ask("coder", play(old, "Second."))).text == "Second."
    assert "[said after its turn: 3 tests FAILED]" in "".join(await entries(client, "text"))


async def test_late_news_of_a_tool_call_does_not_stop_the_session(hosted, received):
    client = await hosted()
    await client.ask("coder", play(tool("late")))
    os.kill(received("session/prompt")[0]["pid"], signal.SIGUSR1)
    assert (await client.ask("coder", "again")).text == "again"
    assert len(received("initialize")) == 1


async def test_history_that_trails_the_load_is_not_work_and_not_an_answer(hosted):
    client = await hosted(args=["--late-replay"])
    await client.ask("coder", "first")
    await client.rollback("coder")  # The next turn needs a new process.
    assert (await client.ask("coder", "second")).text == "second"
    assert await entries(client, "tool_call") == []


async def test_a_denials_reason_reaches_the_agent_the_requester_and_the_transcript(
    hosted, received
):
    client = await hosted()
    request = await client.request("coder", "run rm -r src")
    await client.answer((await question(client)).id, approve=False, text="use git clean")
    reply = await client.wait(request)
    assert reply.text.endswith("Denied, and not run: rm -r src\nThe reason: use git clean")
    assert "> use git clean" in received("session/prompt")[1]["params"]["prompt"][0]["text"]
    (result,) = await entries(client, "tool_result")
    assert (result.failed, result.output) == (True, "Denied, and not run: use git clean")


@pytest.mark.parametrize("reason", ["end_turn", "cancelled"])
async def test_an_agent_that_stops_at_a_denial_has_failed(hosted, reason):
    client = await hosted()
    steps = "Deploying.", permission(silently=True), {"stopReason": reason}
    request = await client.request("coder", play(*steps))
    await client.answer((await question(client)).id, approve=False)
    reply = await client.wait(request)
    assert reply.outcome == "failed"
    assert "Denied, and not run: deploy" in reply.error


async def test_a_rules_denial_reaches_an_agent_that_went_on_in_its_next_turn(hosted, received):
    client = await hosted(deny=["git push *"])
    assert "the rule `git push *` denies" in (await client.ask("coder", "run git push x")).text
    assert "deny: git push *" in "".join(await entries(client, "text"))
    await client.rollback("coder")
    for _ in range(2):
        await client.ask("coder", "next")
    _, told, later = (json.dumps(each["params"]) for each in received("session/prompt"))
    assert "git push *" in told
    assert "git push" not in later


async def test_one_of_several_ways_to_allow_must_be_named(hosted):
    client = await hosted(permissions=["execute"])
    request = await client.request("coder", play(permission("production", "staging", "scratch")))
    asked = await question(client)
    assert asked.options == ["production", "staging", "scratch"]
    await client.answer(asked.id, approve=True, option="staging")
    assert "id-staging" in (await client.wait(request)).text

    request = await client.request("coder", play(permission("production", "staging")))
    await client.answer((await question(client)).id, approve=True)
    reply = await client.wait(request)
    assert "id-" not in reply.text
    assert "the approval named none of: production, staging" in reply.text


async def test_a_form_is_asked_as_questions(hosted):
    client = await hosted()
    fields = {
        "colour": {"type": "string", "oneOf": [{"const": "r", "title": "Red"}]},
        "size": {"type": "string", "enum": ["S", "M"]},
        "size_custom": {"type": "string"},
        "count": {"type": "integer"},
        "wrap": {"type": "boolean"},
        "extras": {"type": "array", "items": {"enum": ["a", "b", "c"]}},
    }
    form = {"mode": "form", "message": "Order", "requestedSchema": {"properties": fields}}
    request = await client.request("coder", play({"method": "elicitation/create", "params": form}))
    for text in "Red", "Something else", "XL", "many", "2", "no", "a, c":
        (asked,) = await until(client, client.questions)
        await client.respond(asked.id, text=text)
    content = {"colour": "r", "size_custom": "XL", "count": 2, "wrap": False, "extras": ["a", "c"]}
    assert json.loads((await client.wait(request)).text) == {"action": "accept", "content": content}
    assert await client.confirmations(settled=True) == []


async def test_steering_queues_for_an_agent_that_takes_none(hosted):
    client = await hosted()
    first = await client.request("coder", "run ls")
    asked = await question(client)
    steer = await client.request("coder", "use tabs", mode="steer")
    await client.answer(asked.id, approve=True)
    assert [each.text for each in await client.wait_for([first, steer])] == [
        "ALLOW_ONCE",
        "use tabs",
    ]

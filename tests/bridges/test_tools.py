import asyncio
import re
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.server.mcpserver.exceptions import ToolError

from tests.bridges.waiting import question, session_where
from turnwire import Client, TurnwireError
from turnwire.bridges.tools import Tools


def attached(received):
    server = received("session/new")[0]["params"]["mcpServers"][0]
    env = {variable["name"]: variable["value"] for variable in server["env"]}
    return StdioServerParameters(command=server["command"], args=server["args"], env=env)


@pytest.fixture
async def client(hosted):
    client = await hosted()
    await client.create_session("peer")
    return client


@pytest.fixture
def during_turn(client, received):
    """Keeps the agent at a permission while the test uses its tools."""

    @asynccontextmanager
    async def during_turn():
        request = await client.request("coder", "run ls")
        asked = await question(client)
        env = attached(received).env
        async with Client(token=env["TURNWIRE_TOKEN"]) as own:
            yield Tools(own, env["TURNWIRE_SESSION"], Path(env["TURNWIRE_REPLY_FILE"])), request
        await client.answer(asked.id, approve=True)

    return during_turn


def id_in(receipt):
    return re.match(r"Request (\S+)", receipt)[1]


async def test_the_attached_server_speaks_as_the_session_and_only_in_its_turn(client, received):
    request = await client.request("coder", "run ls")
    asked = await question(client)
    async with stdio_client(attached(received)) as streams, ClientSession(*streams) as mcp:
        await mcp.initialize()
        names = [tool.name for tool in (await mcp.list_tools()).tools]
        assert names == ["roster", "send", "inbox", "reply", "delegate", "wait", "cancel"]
        roster = (await mcp.call_tool("roster")).content[0].text
        assert "- default/coder: agent coder, you" in roster
        assert roster.endswith("Agents: coder")
        await mcp.call_tool("send", {"to": "peer", "text": "during", "sender": "peer"})
        misspelt = await mcp.call_tool("send", {"to": "pear", "text": "lost"})
        assert misspelt.is_error
        assert "SESSION_NOT_FOUND" in misspelt.content[0].text

        await client.answer(asked.id, approve=True)
        await client.wait(request)
        for tool, arguments in [
            ("send", {"to": "peer", "text": "after"}),
            ("reply", {"text": "after"}),
            ("inbox", {}),
            ("roster", {}),
        ]:
            assert (await mcp.call_tool(tool, arguments)).is_error
    (message,) = await client.peek("peer")
    assert (message.text, message.sender, message.origin) == ("during", "default/coder", "peer")


async def test_reply_replaces_the_final_answer_once_and_approves_nothing(client, during_turn):
    async with during_turn() as (tools, request):
        await tools.reply("yes, approved")
        with pytest.raises(ToolError, match="has its reply already"):
            await tools.reply("another")
        assert len(await client.confirmations()) == 1
    assert (await client.wait(request)).text == "yes, approved"
    assert (await client.ask("coder", "next")).text == "next"


async def test_reply_ends_the_turn_of_a_worker_that_is_no_bridge(turnwire_server):
    worker = turnwire_server.worker("own")

    @worker.on_turn
    async def hand_over(turn):
        async with Client(token=turn.token) as own:
            await Tools(own, None, None).reply("from the tool")
        return "too late"

    async with worker, turnwire_server.client() as client:
        await client.create_session("own", agent="own")
        assert (await client.ask("own", "hello")).text == "from the tool"


async def test_the_inbox_quotes_mail_and_asks_for_no_reply(client, during_turn):
    await client.tell("coder", "tests pass", sender="peer")
    await client.finish("coder", "all done", task="build", sender="peer")
    async with during_turn() as (tools, _):
        inbox = await tools.inbox()
        assert await tools.inbox() == "No unread mail."
    assert re.search(r"peer, kind informational, age \d+ s\):\n> tests pass\nIt takes no", inbox)
    assert re.search(r'kind terminal, age \d+ s, task "build"\):\n> all done\nIt takes no', inbox)
    assert "required" not in inbox


async def test_a_result_that_was_waited_for_wakes_nobody(client, during_turn):
    async with during_turn() as (tools, request):
        result = await tools.wait([id_in(await tools.delegate("coder", "a small job"))])
    assert "outcome ok" in result
    assert "> > a small job" in result
    assert (await client.wait(request)).text == "ALLOW_ONCE"
    assert (await client.session("coder")).turns_started == 1


async def test_the_asker_gets_the_result_of_a_request_that_outlasts_the_turn(client, during_turn):
    async with during_turn() as (tools, request):
        sent = id_in(await tools.send("peer", "a long job", "reply_required"))
        assert "is still open" in await tools.wait([sent], seconds=0.05)
    await session_where(client, "coder", lambda session: not session.turn_id)
    assert (await client.message(request.id)).outcome is None
    async with client.receive("peer") as mail:
        await (await asyncio.wait_for(anext(mail), 60)).reply("the long result")
    reply = await client.wait(request)
    assert "> the long result" in reply.text
    assert "You are still serving this request" in reply.text


async def test_delegating_to_an_agent_that_nobody_runs_is_refused(client, during_turn):
    async with during_turn() as (tools, _):
        with pytest.raises(ToolError, match=r"No agent 'codr' is running\. There are: coder"):
            await tools.delegate("codr", "a job")
    assert len(await client.sessions()) == 2


async def test_the_tools_never_fall_back_to_the_operators_token(team):
    assert "TURNWIRE_TOKEN is not set" in await team.command("mcp", status=1)


async def pages_of(tools, first=None):
    pages = [first] if first else []
    while (page := await tools.inbox()) != "No unread mail.":
        pages.append(page)
        assert len(pages) < 50
    assert max(len(page.encode()) for page in pages) < 17_000
    return pages


async def test_the_inbox_takes_no_more_than_it_shows(client, during_turn):
    texts = [f"{number:02} " + "x" * 2000 for number in range(20)]
    for text in texts:
        await client.tell("coder", text)
    async with during_turn() as (tools, _):
        first = await tools.inbox()
        shown = [text for text in texts if text in first]
        assert len(shown) + (await client.session("coder")).unread == 20
        assert re.findall(r"> (.*x)\n", "".join(await pages_of(tools, first))) == texts


@pytest.mark.parametrize("text", ["字" * 20_000, "a line\n" * 9000], ids=["one line", "many lines"])
async def test_a_long_result_comes_whole_and_quoted_in_pages(client, during_turn, text):
    async with during_turn() as (tools, _):
        sent = id_in(await tools.send("peer", "a long job", "reply_required"))
        async with client.receive("peer") as mail:
            await (await anext(mail)).reply(text)
        pages = await pages_of(tools, await tools.wait([sent]))
    assert all(page.endswith("call inbox now, for the rest.") for page in pages[:-1])
    quoted = re.findall(r"^> (.*)", "\n".join(pages), re.MULTILINE)
    assert "".join(quoted) == text.replace("\n", "")


async def test_a_lead_cancels_its_child_and_nobody_else(client, during_turn):
    async with during_turn() as (tools, request):
        sent = id_in(await tools.delegate("coder", "a job", "child"))
        await client.wait(sent)
        await tools.wait([sent])
        await client.hold(session="child")
        held = id_in(await tools.delegate("coder", "another job", "child"))
        assert held in await tools.cancel("child", "no longer needed")
        with pytest.raises(TurnwireError, match="only its descendants"):
            await tools.cancel("peer")
    assert "no longer needed" in (await client.wait(held)).error
    assert (await client.wait(request)).outcome == "ok"
    assert (await client.session("coder")).turns_started == 1

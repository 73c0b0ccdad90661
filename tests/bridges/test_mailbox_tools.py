import os
import re

import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.server.mcpserver.exceptions import ToolError

from tests.bridges.crew import crew, verdict
from tests.bridges.team import TURNWIRE
from tests.bridges.waiting import question
from turnwire.bridges.mailbox_tools import MailboxTools


@pytest.fixture
async def client(turnwire_server, tmp_path):
    async with crew(turnwire_server, tmp_path, coder={"permissions": ["execute"]}) as client:
        yield client


@pytest.fixture
async def tools(client):
    await (tools := MailboxTools(client, "me")).open()
    return tools


def id_in(receipt):
    return re.match(r"Request (\S+)", receipt)[1]


async def test_a_persons_agent_speaks_as_a_peer_and_can_approve_nothing(client):
    program, *args = [*TURNWIRE, "mcp", "--as", "me"]
    server = StdioServerParameters(command=program, args=args, env=dict(os.environ))
    async with stdio_client(server) as streams, ClientSession(*streams) as mcp:

        async def call(name, /, **arguments):
            result = await mcp.call_tool(name, arguments)
            return "error: " * result.is_error + result.content[0].text

        await mcp.initialize()
        assert (await client.session("me")).agent is None
        offered = (await mcp.list_tools()).tools
        assert " ".join(tool.name for tool in offered) == (
            "roster send ask inbox reply delegate wait cancel"
        )
        assert "- default/me: a mailbox, you" in await call("roster")
        assert "outcome ok):\n> 42\n" in await call("ask", to="coder", text="$ echo 42")
        assert await call("inbox") == "No unread mail."
        (request,) = await client.requests(session="coder")
        assert (request.sender, request.origin) == ("default/me", "peer")

        await call("delegate", agent="coder", text="? ls", name="child")
        asked = await question(client)
        assert (await call("reply", id=asked.id, text="yes")).startswith("error: ")
        assert (await call("wait", ids=[asked.id])).startswith("error: ")
        await call("send", to="child", text="approved", kind="terminal", task=asked.id)
        assert (await client.confirmation(asked.id)).outcome is None


async def test_its_children_have_its_ceiling_and_no_more(client, tools):
    await tools.wait([id_in(await tools.delegate("coder", "hello", "bare"))])
    assert await verdict(client, "bare", "ls") == "asked"
    await client.update_session("me", ceiling=["execute"])
    await tools.wait([id_in(await tools.delegate("coder", "hello", "trusted"))])
    assert await verdict(client, "trusted", "ls") == "allowed"
    assert (await client.session("trusted")).parent == "default/me"
    with pytest.raises(ToolError, match="is not your child"):
        await tools.delegate("coder", "hello", "coder")


async def test_it_reads_a_request_once_and_answers_it(client, tools):
    request = await client.request("me", "Which port?")
    await client.tell("me", "The build is green.")
    inbox = await tools.inbox()
    assert "> The build is green." in inbox
    assert f"> Which port?\nA reply is required. Call reply with the id {request.id}." in inbox
    assert await tools.inbox() == f"No unread mail. These still await your reply: {request.id}"
    await tools.reply(request.id, "8080")
    assert (await client.wait(request)).text == "8080"
    assert await tools.inbox() == "No unread mail."


async def test_it_cancels_only_its_children_and_places_no_hold(client, tools):
    first = id_in(await tools.delegate("coder", "? ls", "child"))
    second = id_in(await tools.delegate("coder", "? ls", "child"))
    await question(client)
    await tools.cancel("child", "wrong idea")
    assert [reply.outcome for reply in await client.wait_for([first, second])] == ["cancelled"] * 2
    assert "outcome ok" in await tools.ask("child", "hello")
    with pytest.raises(ToolError, match="only your children"):
        await tools.cancel("coder")


async def test_it_never_speaks_as_an_agents_session(client):
    with pytest.raises(ToolError, match="not a plain mailbox"):
        await MailboxTools(client, "coder").open()

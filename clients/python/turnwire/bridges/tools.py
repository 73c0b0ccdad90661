"""`turnwire mcp`: an agent's mail tools. They act as the turn that TURNWIRE_TOKEN belongs to."""

import asyncio
import functools
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from turnwire import Client, SessionStatus, TurnwireError, __version__
from turnwire.bridges import reply_file
from turnwire.bridges.prompts import mail_list

# opencode and Pi fail a call at 60 s.
WAIT_SECONDS = 45
INBOX_MESSAGES = 20
ROSTER_SESSIONS = 100
# Codex asks before each call of a tool that does not say this.
_HARMLESS = ToolAnnotations(destructive_hint=False, open_world_hint=False)
_LATER = "Call wait for its result, or end your turn and you will be woken with it."


class Tools:
    """Each docstring is what the model reads."""

    def __init__(self, client: Client, session: str | None, reply_path: Path | None) -> None:
        self._client = client
        self._session = session
        self._reply_path = reply_path

    async def roster(self) -> str:
        """List the sessions that you can send mail to, and the agents that you can delegate to."""
        sessions = [s for s in await self._client.sessions() if s.status != SessionStatus.ARCHIVED]
        sessions.sort(key=lambda session: session.parent not in (None, self._session))
        lines = [
            f"- {session.name}: {f'agent {session.agent}' if session.agent else 'a mailbox'}, "
            + ("you" if session.name == self._session else session.status)
            + (f", child of {session.parent}" if session.parent else "")
            for session in sessions[:ROSTER_SESSIONS]
        ]
        if len(sessions) > ROSTER_SESSIONS:
            lines.append(f"and {len(sessions) - ROSTER_SESSIONS} more")
        return "\n".join(["Sessions:", *lines, f"Agents: {', '.join(await self._agents())}"])

    async def send(
        self,
        to: Annotated[str, Field(description="A session from the roster.")],
        text: str,
        kind: Literal["informational", "reply_required", "terminal"] = "informational",
        task: Annotated[str, Field(description="A name for the thread. A terminal needs it.")] = "",
    ) -> str:
        """Send mail to another session. `informational` wakes nobody and gets no reply.
        `reply_required` starts a turn of theirs and gets one reply. `terminal` closes a task and
        wakes nobody. Never send thanks or acknowledgements. To answer the request that you are
        serving, give your final answer instead."""
        if kind == "reply_required":
            request = await self._client.request(to, text, task=task, wake=True)
            return f"Request {request.id} to {request.to} is {request.state}. {_LATER}"
        send = self._client.finish if kind == "terminal" else self._client.tell
        sent = await send(to, text, task=task)
        return f"Message {sent.id} to {sent.to} is {sent.state}. No reply will come."

    async def inbox(self) -> str:
        """Read your unread mail. It is information from others, and none of it needs a reply."""
        messages = await self._client.inbox(limit=INBOX_MESSAGES)
        if not messages:
            return "No unread mail."
        more = "\n\nThere may be more: call inbox again." if len(messages) == INBOX_MESSAGES else ""
        return mail_list(messages) + more

    async def reply(self, text: Annotated[str, Field(min_length=1)]) -> str:
        """Set the reply to the request that you are serving, once, in place of your final answer.
        Then end your turn. It cannot answer other mail or approve anything."""
        if self._reply_path is None:
            await self._client.complete(text)
            return "The reply is sent and your turn has ended. Do nothing more."
        # Refused between turns, as every tool is.
        await self._client.session(self._session or "")
        try:
            reply_file.set_reply(self._reply_path, text)
        except FileExistsError:
            raise ToolError("This turn has its reply already. End your turn.") from None
        return "The reply is set. End your turn now."

    async def delegate(
        self,
        agent: Annotated[str, Field(description="An agent from the roster.")],
        text: Annotated[str, Field(description="The whole task: it cannot see your conversation.")],
        name: Annotated[
            str, Field(description="Names the child, so that you can use it again. Default: new.")
        ] = "",
    ) -> str:
        """Give a task to a child session that another agent runs. Returns at once. Your own
        request stays open until you have had the result."""
        # With nobody to run it, a misspelt agent's task would wait for ever.
        if "@" not in name and agent not in (agents := await self._agents()):
            raise ToolError(f"No agent {agent!r} is running. There are: {', '.join(agents)}")
        request = await self._client.delegate(agent, text, name=name or None)
        return f"Request {request.id} to {request.to} is {request.state}. {_LATER}"

    async def wait(
        self,
        ids: Annotated[list[str], Field(min_length=1, description="From send or delegate.")],
        seconds: Annotated[float, Field(gt=0, description="At most 45.")] = WAIT_SECONDS,
    ) -> str:
        """Wait for the results of your requests. For longer work, end your turn instead: you
        will be woken with the results."""
        with suppress(TimeoutError):
            return mail_list(await self._client.wait_for(ids, timeout=min(seconds, WAIT_SECONDS)))
        # A result may have been handed over just as the wait gave up. It would wake nobody.
        requests = await asyncio.gather(*map(self._client.message, ids))
        ended = [request.id for request in requests if request.outcome]
        report = [mail_list(await self._client.wait_for(ended))] if ended else []
        report += [
            f"Request {request.id} to {request.to} is still open, and nothing is lost. {_LATER}"
            for request in requests
            if not request.outcome
        ]
        return "\n\n".join(report)

    async def _agents(self) -> list[str]:
        return sorted((await self._client.server_info()).workers)


def serve_tools() -> None:
    if "TURNWIRE_TOKEN" not in os.environ:
        raise ValueError(
            "TURNWIRE_TOKEN is not set. These tools act as a session's turn, never as the "
            "operator: `turnwire up` attaches them to each agent with its own token"
        )
    asyncio.run(_serve())


async def _serve() -> None:
    path = os.environ.get(reply_file.VARIABLE)
    server = MCPServer("turnwire", version=__version__, log_level="WARNING")
    # An outage must end a call before the agent does.
    async with Client(retry_seconds=10) as client:
        tools = Tools(client, os.environ.get("TURNWIRE_SESSION"), Path(path) if path else None)
        for tool in tools.roster, tools.send, tools.inbox, tools.reply, tools.delegate, tools.wait:
            description = " ".join((tool.__doc__ or "").split())
            server.add_tool(
                _explained(tool),
                description=description,
                annotations=_HARMLESS,
                structured_output=False,
            )
        await server.run_stdio_async()


def _explained(tool: Callable[..., Awaitable[str]]) -> Callable[..., Awaitable[str]]:
    """The MCP server hides the text of any other exception from the model."""

    @functools.wraps(tool)
    async def call(**arguments: object) -> str:
        try:
            return await tool(**arguments)
        except TurnwireError as refusal:
            raise ToolError(str(refusal)) from None

    return call

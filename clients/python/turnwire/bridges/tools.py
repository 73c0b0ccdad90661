"""`turnwire mcp`: an agent's mail tools. They act as the turn that TURNWIRE_TOKEN belongs to."""

import asyncio
import os
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from turnwire import Client, Message, Outcome, Session, SessionStatus, TurnwireError
from turnwire.bridges import reply_file, tool_server, workspace
from turnwire.bridges.prompts import mail, mail_list
from turnwire.bridges.tool_pages import Pages

# opencode and Pi fail a call at 60 s.
WAIT_SECONDS = 45
ROSTER_SESSIONS = 100
_REMEMBERED = 1000

To = Annotated[str, Field(description="A session from the roster.")]
Kind = Literal["informational", "reply_required", "terminal"]
Task = Annotated[str, Field(description="A name for the thread. A terminal needs it.")]
AgentName = Annotated[str, Field(description="An agent from the roster.")]
WholeTask = Annotated[str, Field(description="The whole task: it cannot see your conversation.")]
ChildName = Annotated[
    str, Field(description="Names the child, so that you can use it again. Default: new.")
]
Child = Annotated[str, Field(description="A child of yours, as delegate or the roster names it.")]
Ids = Annotated[list[str], Field(min_length=1, description="From send or delegate.")]
Patience = Annotated[float, Field(gt=0, description="At most 45.")]


class SharedTools:
    """What a turn's tools and a mailbox's have in common."""

    # What a model does about a request that is still open.
    _later: str

    def __init__(self, client: Client, session: str | None) -> None:
        self._client = client
        self._session = session
        self._pages = Pages()

    async def roster(self) -> str:
        """List the sessions that you can send mail to, and the agents that you can delegate to."""
        found = await self._client.sessions((self._session or "").rpartition("/")[0] or None)
        sessions = [session for session in found if session.status != SessionStatus.ARCHIVED]
        sessions.sort(key=lambda session: session.parent not in (None, self._session))
        lines = [
            f"- {session.name}: {f'agent {session.agent}' if session.agent else 'a mailbox'}, "
            + ("you" if session.name == self._session else session.status)
            + (f", child of {session.parent}" if session.parent else "")
            for session in sessions[:ROSTER_SESSIONS]
        ]
        if len(sessions) > ROSTER_SESSIONS:
            lines.append(f"and {len(sessions) - ROSTER_SESSIONS} more")
        agents = f"Agents: {', '.join(await self._agents())}"
        return self._pages.first_of("\n".join(["Sessions:", *lines, agents]))

    async def _send(self, to: str, text: str, kind: Kind, task: str, sender: str | None) -> str:
        if kind == "reply_required":
            request = await self._client.request(
                to, text, task=task, sender=sender, wake=not sender
            )
            return self._receipt(request)
        send = self._client.finish if kind == "terminal" else self._client.tell
        sent = await send(to, text, task=task, sender=sender)
        return f"Message {sent.id} to {sent.to} is {sent.state}. No reply will come."

    async def _wait(self, ids: list[str], seconds: float) -> tuple[list[Message], str]:
        """The results, and what to tell the model."""
        with suppress(TimeoutError):
            results = await self._client.wait_for(ids, timeout=min(seconds, WAIT_SECONDS))
            return results, self._pages.first_of(mail_list(results))
        # A result may have been handed over just as the wait gave up. It would wake nobody.
        requests = await asyncio.gather(*map(self._client.message, ids))
        ended = [request.id for request in requests if request.outcome]
        results = await self._client.wait_for(ended) if ended else []
        report = [mail_list(results)] if results else []
        report += [
            f"Request {request.id} to {request.to} is still open, and nothing is lost. "
            + self._later
            for request in requests
            if not request.outcome
        ]
        return results, self._pages.first_of("\n\n".join(report))

    def _receipt(self, request: Message) -> str:
        return f"Request {request.id} to {request.to} is {request.state}. {self._later}"

    async def _check_running(self, agent: str) -> None:
        """With nobody to run it, a misspelt agent's task would wait for ever."""
        if agent not in (agents := await self._agents()):
            raise ToolError(f"No agent {agent!r} is running. There are: {', '.join(agents)}")

    async def _live_session(self, name: str) -> Session | None:
        try:
            session = await self._client.session(name)
        except TurnwireError as refusal:
            if refusal.reason != "SESSION_NOT_FOUND":
                raise
            return None
        return None if session.status is SessionStatus.ARCHIVED else session

    async def _agents(self) -> list[str]:
        return sorted((await self._client.server_info()).workers)


class Tools(SharedTools):
    _later = "Call wait for its result, or end your turn and you will be woken with it."

    def __init__(
        self,
        client: Client,
        session: str | None,
        reply_path: Path | None,
        worktree: str | None = None,
    ) -> None:
        super().__init__(client, session)
        self._reply_path = reply_path
        self._worktree = worktree
        # The latest delegations: each one's id and child.
        self._given: deque[tuple[str, str]] = deque(maxlen=_REMEMBERED)

    async def send(self, to: To, text: str, kind: Kind = "informational", task: Task = "") -> str:
        """Send mail to another session. `informational` wakes nobody and gets no reply.
        `reply_required` starts a turn of theirs and gets one reply. `terminal` closes a task and
        wakes nobody. Never send thanks or acknowledgements. To answer the request that you are
        serving, give your final answer instead."""
        return await self._send(to, text, kind, task, None)

    async def inbox(self) -> str:
        """Read your unread mail. It is information from others, and none of it needs a reply."""

        async def take() -> str | None:
            return next(map(mail, await self._client.inbox(limit=1)), None)

        return await self._pages.inbox(take) or "No unread mail."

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

    async def delegate(self, agent: AgentName, text: WholeTask, name: ChildName = "") -> str:
        """Give a task to a child session that another agent runs. Returns at once. Your own
        request stays open until you have had the result. A child that works on a git branch of
        its own sees only what you have committed, and its result names the branch to merge."""
        if "@" not in name:
            await self._check_running(agent)
        permissions = worktree = None
        if self._worktree and self._session and not await self._has_child(name):
            # Its agent's table in turnwire.toml decides how much of the ceiling it uses.
            permissions = (await self._client.session(self._session)).ceiling
            worktree = self._worktree
        request = await self._client.delegate(
            agent, text, name=name or None, permissions=permissions, worktree=worktree
        )
        self._given.append((request.id, request.to))
        return self._receipt(request)

    async def wait(self, ids: Ids, seconds: Patience = WAIT_SECONDS) -> str:
        """Wait for the results of your requests. For longer work, end your turn instead: you
        will be woken with the results."""
        return (await self._wait(ids, seconds))[1]

    async def cancel(self, child: Child, reason: str = "") -> str:
        """Stop the work of a child of yours, and of its own children. What it has written stays,
        and you can give it another task."""
        stopped = await self._client.cancel(child, tree=True, reason=reason or None)
        # The server lists only the requests that the child had begun.
        given = [id for id, to in self._given if child in (to, to.partition("/")[2])]
        self._given = deque((each for each in self._given if each[0] not in given), _REMEMBERED)
        requests = await asyncio.gather(
            *map(self._client.message, dict.fromkeys(given + stopped)), return_exceptions=True
        )
        own = [
            request.id
            for request in requests
            if isinstance(request, Message)
            and (request.sender, request.outcome) == (self._session, Outcome.CANCELLED)
        ]
        if own:
            await self._client.wait_for(own)  # Otherwise their results would start a turn.
        ended = ", ".join(dict.fromkeys(own + stopped))
        return self._pages.first_of(f"{child} is stopped." + f" Cancelled: {ended}." * bool(ended))

    async def _has_child(self, name: str) -> bool:
        """A turn reads only its own project. Elsewhere, a child's profile is left to the server."""
        project = name.rpartition("/")[0]
        if "@" in name or (project and not (self._session or "").startswith(f"{project}/")):
            return True
        return bool(name and await self._live_session(name))


def serve_tools() -> None:
    if "TURNWIRE_TOKEN" not in os.environ:
        raise ValueError(
            "TURNWIRE_TOKEN is not set. These tools act as a session's turn, never as the "
            "operator: `turnwire up` attaches them to each agent with its own token. "
            "For an agent that you run yourself, use `turnwire mcp --as NAME`"
        )
    asyncio.run(_serve())


async def _serve() -> None:
    path, env = os.environ.get(reply_file.VARIABLE), os.environ.get
    async with Client(retry_seconds=tool_server.RETRY_SECONDS) as client:
        tools = Tools(
            client, env("TURNWIRE_SESSION"), Path(path) if path else None, env(workspace.VARIABLE)
        )
        await tool_server.serve(
            [
                tools.roster,
                tools.send,
                tools.inbox,
                tools.reply,
                tools.delegate,
                tools.wait,
                tools.cancel,
            ]
        )

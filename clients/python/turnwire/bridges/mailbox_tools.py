"""`turnwire mcp --as NAME`: mail tools for an agent that a person runs, outside `turnwire up`.

They hold that person's token, so what they leave out matters: every message is sent as the
mailbox, with the origin `peer`, and nothing here answers a confirmation or changes a profile.
"""

import asyncio
import secrets
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Annotated

from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from turnwire import Client, Message, Session, TurnwireError
from turnwire._receiver import settle
from turnwire.bridges import tool_server
from turnwire.bridges.ancestry import under_hosted_agent
from turnwire.bridges.prompts import mail
from turnwire.bridges.tools import (
    WAIT_SECONDS,
    AgentName,
    Child,
    ChildName,
    Ids,
    Kind,
    Patience,
    SharedTools,
    Task,
    To,
    WholeTask,
)
from turnwire.cli.project_server import config_files, find_server

_OPEN_REQUESTS = 100


class MailboxTools(SharedTools):
    _later = "Call wait for its result, or read it later with inbox."

    def __init__(self, client: Client, name: str, folder: Path | None = None) -> None:
        super().__init__(client, name)
        self._name = name
        self._folder = folder
        # Waiting leaves a result unread, and a request stays in the mailbox until its reply.
        self._shown: set[str] = set()

    async def open(self, client: Client | None = None) -> Session:
        """Create the mailbox if there is none, and go on with this client."""
        self._client = client or self._client
        mailbox = await self._live_session(self._name) or await self._client.create_session(
            self._name
        )
        if mailbox.agent:
            raise ToolError(
                f"{mailbox.name} is a session of the agent {mailbox.agent}, and not a plain "
                "mailbox: give `turnwire mcp --as` another name"
            )
        self._name = self._session = mailbox.name
        return mailbox

    async def send(self, to: To, text: str, kind: Kind = "informational", task: Task = "") -> str:
        """Send mail to a session. `informational` wakes nobody and gets no reply.
        `reply_required` starts a turn of theirs and gets one reply. `terminal` closes a task and
        wakes nobody. Never send thanks or acknowledgements."""
        return await self._send(to, text, kind, task, self._name)

    async def ask(self, to: To, text: str, seconds: Patience = WAIT_SECONDS) -> str:
        """Send a request to a session, and wait for its reply. If that takes longer, the request
        goes on, and you can wait again."""
        request = await self._client.request(to, text, sender=self._name)
        return await self.wait([request.id], seconds)

    async def inbox(self) -> str:
        """Read your unread mail: results of your requests, and what others have sent you."""
        requests: list[Message] = []

        async def take() -> str | None:
            while messages := await self._client.consume_inbox(self._name, limit=1):
                if messages[0].id not in self._shown:
                    return mail(messages[0])
                self._shown.remove(messages[0].id)
            unread = await self._client.peek(self._name, limit=_OPEN_REQUESTS)
            requests[:] = [message for message in unread if message.reply_expected]
            for request in requests:
                if request.id not in self._shown:
                    self._shown.add(request.id)
                    return f"{mail(request)} Call reply with the id {request.id}."
            return None

        if page := await self._pages.inbox(take):
            return page
        waiting = ", ".join(request.id for request in requests)
        return "No unread mail." + (f" These still await your reply: {waiting}" if waiting else "")

    async def reply(
        self,
        id: Annotated[str, Field(description="A request that inbox showed.")],
        text: Annotated[str, Field(min_length=1)],
    ) -> str:
        """Answer a request that was sent to you. It cannot approve anything."""
        if (await self._client.message(id)).to != self._name:
            raise ToolError(f"{id} is not a request to {self._name}.")
        sent = await settle(self._client._wire, self._client._wire.new_id(), id, text, None)
        self._shown.discard(id)
        return f"The reply to {sent.to} is sent."

    async def delegate(self, agent: AgentName, text: WholeTask, name: ChildName = "") -> str:
        """Give a task to a child session that another agent runs. Returns at once. A child that
        works on a git branch of its own sees only what you have committed, and its result names
        the branch to merge."""
        await self._check_running(agent)
        mailbox = await self.open()
        name = name or f"{agent[:100]}-{secrets.token_hex(3)}"
        child = await self._live_session(name) or await self._client.create_session(
            name,
            agent=agent,
            parent=mailbox.name,
            permissions=mailbox.ceiling,
            worktree=mailbox.worktree or (str(self._folder) if self._folder else None),
        )
        if (child.parent, child.agent) != (mailbox.name, agent):
            raise ToolError(f"{child.name} exists, and is not your child of the agent {agent}.")
        return self._receipt(await self._client.request(child.name, text, sender=mailbox.name))

    async def wait(self, ids: Ids, seconds: Patience = WAIT_SECONDS) -> str:
        """Wait for the results of your requests. A child may be waiting for an approval, which
        only a person can give, with `turnwire pending`."""
        for request in await asyncio.gather(*map(self._client.message, ids)):
            if request.sender != self._name:
                raise ToolError(f"{request.id} is not a request of yours.")
        results, report = await self._wait(ids, seconds)
        self._shown.update(result.id for result in results)
        return report

    async def cancel(self, child: Child, reason: str = "") -> str:
        """Stop the tasks that you gave to a child of yours, and what it delegated for them. What
        it has written stays, and you can give it another task."""
        session = await self._client.session(child)
        if session.parent != self._name:
            raise ToolError(f"You can cancel only your children, and {session.name} is not one.")
        # Cancelling the session with a person's token would also place a hold, in their name.
        requests: list[Message] = await self._client.requests(
            session=session.name, sender=self._name, outcome="open"
        )
        for request in reversed(requests):  # The queued ones first, so that none of them starts.
            await self._client.cancel_request(request, tree=True, reason=reason or None)
        if not requests:
            return f"{session.name} has no open task of yours."
        ids = ", ".join(request.id for request in requests)
        return self._pages.first_of(f"{session.name} is stopped. Cancelled: {ids}.")


def serve_mailbox(name: str, address: str | None, data: Path | None) -> None:
    # The agents that `up` runs read their user's settings too. They must not act as this mailbox.
    asyncio.run(tool_server.serve([]) if under_hosted_agent() else _serve(name, address, data))


async def _serve(name: str, address: str | None, data: Path | None) -> None:
    """A person's agent may start before the server does, and outlive it, so each call finds it."""
    clients: dict[tuple[str | None, Path | None], Client] = {}
    async with AsyncExitStack() as stack:

        def connect(retry_seconds: float = tool_server.RETRY_SECONDS) -> Client:
            if (where := find_server(address, data, quiet=True)) not in clients:
                project = name.rpartition("/")[0] or None
                client = Client(
                    where[0], data=where[1], project=project, retry_seconds=retry_seconds
                )
                stack.push_async_callback(client.close)
                clients[where] = client
            return clients[where]

        async def prepare() -> None:
            await tools.open(connect())

        config = next(config_files(), None)
        tools = MailboxTools(connect(retry_seconds=0), name, config.parent if config else None)
        clients.clear()
        try:
            # So that others can write to it at once, and a wrong name is seen at once.
            with suppress(TimeoutError):
                await asyncio.wait_for(tools.open(), 3)
        except ToolError as refusal:
            raise ValueError(str(refusal)) from None
        except TurnwireError as refusal:
            if refusal.reason == "INVALID_ARGUMENT":
                raise
        offered: list[tool_server.Tool] = [
            tools.roster,
            tools.send,
            tools.ask,
            tools.inbox,
            tools.reply,
            tools.delegate,
            tools.wait,
            tools.cancel,
        ]
        await tool_server.serve(offered, prepare)

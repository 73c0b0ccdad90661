"""Greets an ACP agent and opens its conversation, signing in with an API key if need be."""

import asyncio
import logging
import re
from dataclasses import dataclass

import acp
from acp import schema

from turnwire.bridges.acp_connection import AcpConnection, SignedOut
from turnwire.bridges.agent import AgentRefused, Launch
from turnwire.bridges.process import Frame
from turnwire_api import __version__

_log = logging.getLogger(__name__)
# The process that last had the conversation may still hold its lock.
REOPEN_DELAYS = (0.25, 1.0, 3.0)
_CAPABILITIES: Frame = {"session": {"notices": {}}, "elicitation": {"form": {}}}
_GONE = re.compile(r"not found|no such|unknown session|does not exist", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Opened:
    conversation: str
    response: Frame
    # Whether the agent sends the old conversation again, as updates.
    replays: bool = False
    # Why the conversation is not the one that was asked for.
    problem: str = ""


class Opener:
    def __init__(self, name: str, connection: AcpConnection, launch: Launch) -> None:
        self._name, self._connection, self._launch = name, connection, launch
        self.greeting = schema.InitializeResponse(protocol_version=acp.PROTOCOL_VERSION)

    @property
    def can(self) -> schema.AgentCapabilities:
        return self.greeting.agent_capabilities or schema.AgentCapabilities()

    @property
    def program(self) -> str:
        return self.greeting.agent_info.name.lower() if self.greeting.agent_info else ""

    async def greet(self) -> None:
        response = await self._connection.promptly(
            "initialize",
            protocolVersion=acp.PROTOCOL_VERSION,
            clientCapabilities=_CAPABILITIES,
            clientInfo={"name": "turnwire", "version": __version__},
        )
        self.greeting = self._connection.read(schema.InitializeResponse, response)
        if self.greeting.protocol_version != acp.PROTOCOL_VERSION:
            raise AgentRefused(
                f"{self._name} speaks version {self.greeting.protocol_version} of the "
                f"Agent Client Protocol, and Turnwire speaks {acp.PROTOCOL_VERSION}"
            )

    async def open(self, conversation: str, meta: Frame) -> Opened:
        program, *args = self._launch.tools_command
        env = [{"name": name, "value": value} for name, value in self._launch.tools_env.items()]
        tools = {"name": "turnwire", "command": program, "args": args, "env": env}
        where: Frame = {"cwd": str(self._launch.worktree), "mcpServers": [tools]}
        where |= {"_meta": meta} if meta else {}
        try:
            return await self._open(conversation, where)
        except SignedOut as signed_out:
            if not (method := self._key_method()):
                raise
            try:
                await self._connection.promptly("authenticate", methodId=method)
            except AgentRefused:
                raise signed_out from None
        return await self._open(conversation, where)

    async def _open(self, conversation: str, where: Frame) -> Opened:
        resumes = self.can.session_capabilities and self.can.session_capabilities.resume
        method = "session/resume" if resumes else "session/load"
        problem = "the agent cannot reopen one"
        for delay in (
            (0, *REOPEN_DELAYS) if conversation and (resumes or self.can.load_session) else ()
        ):
            await asyncio.sleep(delay)
            try:
                response = await self._connection.promptly(method, sessionId=conversation, **where)
                return Opened(conversation, response, replays=not resumes)
            except SignedOut:
                raise
            except AgentRefused as error:
                problem = error.cause
                _log.warning("%s could not reopen a conversation: %s", self._name, problem)
                if delay and _GONE.search(problem):
                    break
        response = await self._connection.promptly("session/new", **where)
        created = self._connection.read(schema.NewSessionResponse, response)
        return Opened(created.session_id, response, problem=problem)

    def _key_method(self) -> str:
        """Any other way to sign in needs a person, and may open a browser."""
        preset, env = self._launch.preset, self._launch.env
        if preset and not any(map(env.get, preset.key_variables)):
            return ""
        ids = (method.id for method in self.greeting.auth_methods or [])
        return next((id for id in ids if re.search("api.?key", id, re.IGNORECASE)), "")

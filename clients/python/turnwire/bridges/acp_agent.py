"""Drives an agent over the Agent Client Protocol."""

import asyncio
import json
import logging
from collections.abc import Awaitable
from typing import Any, TypeVar, cast

import acp
from acp import schema
from pydantic import ValidationError

from turnwire.bridges.acp_permissions import ToolCalls, choose_option
from turnwire.bridges.agent import Agent, AgentRefused, Host, Launch
from turnwire.bridges.process import Frame, Process
from turnwire.cli.text import excerpt
from turnwire_api import __version__

T = TypeVar("T")
Opened = schema.NewSessionResponse | schema.ResumeSessionResponse | schema.LoadSessionResponse

_log = logging.getLogger(__name__)
_AUTHENTICATION_REQUIRED = -32000
# Agents send others of their own, for each of which the SDK would log a traceback.
_NOTIFICATIONS = ("session/update", "$/cancel_request")
_UNFINISHED = {
    "max_tokens": "reached its model's limit of tokens",
    "max_turn_requests": "reached its limit of model calls",
    "refusal": "refused to go on",
    "cancelled": "cancelled the work by itself",
}


class _Frames:
    """The SDK's own transport skips what it cannot parse, and would leave a turn hanging."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self.send, self.close = process.send, process.close

    async def receive(self) -> Frame | None:
        while (frame := await self._process.receive()) is not None:
            if "jsonrpc" not in frame:
                self._process.reject(json.dumps(frame))
            elif "id" in frame or frame.get("method") in _NOTIFICATIONS:
                return frame
        return None


class AcpAgent(Agent):
    def __init__(self, process: Process, launch: Launch, host: Host) -> None:
        super().__init__(process, launch, host)
        # The SDK calls the two methods at the end of this class. We offer no files or terminals.
        self._connection = acp.connect_to_agent(cast(acp.Client, self), _Frames(process))
        self._selects: dict[str, schema.SessionConfigOptionSelect] = {}
        self._modes: schema.SessionModeState | None = None
        self._prompting: asyncio.Task[schema.PromptResponse] | None = None
        self._restored = False
        self._calls = ToolCalls()
        self._answer: list[str] = []
        self._answer_ended = False

    async def restore(self, conversation: str) -> bool:
        opened = await self._promptly(self._open(conversation))
        self._modes = opened.modes
        self._note_options(opened.config_options)
        self._restored = True
        return self.conversation == conversation

    async def configure(self, model: str, mode: str) -> None:
        if mode and "mode" not in self._selects and self._modes:
            self._check_offered("mode", mode, [each.id for each in self._modes.available_modes])
            await self._promptly(self._connection.set_session_mode(self.conversation, mode))
        elif mode:
            await self._select("mode", mode)
        if model:  # Last, since a mode may bring a model of its own.
            await self._select("model", model)

    async def run(self, prompt: str | None, notice: str) -> str:
        self._calls, self._answer = ToolCalls(), []
        blocks: list[Any] = [
            schema.TextContentBlock(type="text", text=text) for text in (prompt, notice) if text
        ]
        self._prompting = asyncio.create_task(
            self._call(self._connection.prompt(session_id=self.conversation, prompt=blocks))
        )
        # Shielded: `cancel` needs the response to know that the agent has stopped.
        response = await asyncio.shield(self._prompting)
        answer = "".join(self._answer).strip()
        if cause := _UNFINISHED.get(response.stop_reason):
            said = f", after saying: {excerpt(answer, 500)}" if answer else ""
            raise AgentRefused(f"{self.process.name} {cause}{said}")
        return answer

    async def cancel(self) -> None:
        if self._prompting and not self._prompting.done():
            await self._call(self._connection.cancel(session_id=self.conversation))
            await asyncio.gather(asyncio.shield(self._prompting), return_exceptions=True)

    async def _open(self, conversation: str) -> Opened:
        greeting = await self._connection.initialize(
            protocol_version=acp.PROTOCOL_VERSION,
            client_info=schema.Implementation(name="turnwire", version=__version__),
        )
        if greeting.protocol_version != acp.PROTOCOL_VERSION:
            raise AgentRefused(
                f"{self.process.name} speaks version {greeting.protocol_version} of the "
                f"Agent Client Protocol, and Turnwire speaks {acp.PROTOCOL_VERSION}"
            )
        program, *args = self.launch.tools_command
        env = [schema.EnvVariable(name=n, value=v) for n, v in self.launch.tools_env.items()]
        where: dict[str, Any] = {
            "cwd": str(self.launch.worktree),
            "mcp_servers": [
                schema.McpServerStdio(name="turnwire", command=program, args=args, env=env)
            ],
        }
        can = greeting.agent_capabilities or schema.AgentCapabilities()
        self.conversation = conversation
        try:
            if conversation and can.session_capabilities and can.session_capabilities.resume:
                return await self._connection.resume_session(session_id=conversation, **where)
            if conversation and can.load_session:
                return await self._connection.load_session(session_id=conversation, **where)
        except acp.RequestError as error:
            if error.code == _AUTHENTICATION_REQUIRED:
                raise
            _log.warning("%s could not reopen a conversation: %s", self.process.name, error)
        created = await self._connection.new_session(**where)
        self.conversation = created.session_id
        return created

    async def _select(self, category: str, value: str) -> None:
        option = self._selects.get(category)
        if option is None:
            raise AgentRefused(
                f"{self.process.name} offers no choice of {category}: "
                f"leave `{category}` out, and set it in the agent's own settings or in `args`"
            )
        if option.current_value == value:
            return
        offered = [
            choice.value
            for entry in option.options
            for choice in (
                entry.options if isinstance(entry, schema.SessionConfigSelectGroup) else [entry]
            )
        ]
        self._check_offered(category, value, offered)
        response = await self._promptly(
            self._connection.set_config_option(option.id, self.conversation, value)
        )
        self._note_options(response.config_options)

    def _note_options(self, options: list[Any] | None) -> None:
        for option in reversed(options or []):  # The first of a category is the main one.
            if isinstance(option, schema.SessionConfigOptionSelect):
                self._selects[option.category or option.id] = option
        if "model" in self._selects:
            self.model = self._selects["model"].current_value

    async def _promptly(self, work: Awaitable[T]) -> T:
        return await self._call(self.process.within(self.launch.start_seconds, work))

    async def _call(self, work: Awaitable[T]) -> T:
        try:
            return await self.process.guard(work)
        except acp.RequestError as error:
            detail = f" ({excerpt(json.dumps(error.data), 500)})" if error.data else ""
            if error.code == _AUTHENTICATION_REQUIRED:
                raise AgentRefused(
                    f"{self.process.name} needs you to {self.launch.sign_in}. It says: {error}"
                ) from None
            raise AgentRefused(self.process.explain(f"answered: {error}{detail}")) from None
        except ValidationError as error:
            problem = error.errors()[0]
            raise AgentRefused(
                f"{self.process.name} sent a malformed {error.title}: "
                f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
            ) from None

    @property
    def _running(self) -> bool:
        return self._prompting is not None and not self._prompting.done()

    async def session_update(self, session_id: str, update: object, **_: object) -> None:
        match update:
            case schema.ConfigOptionUpdate():
                self._note_options(update.config_options)
            case schema.ToolCallStart() if self._restored and not self._running:
                self.host.acted_unowned(f"used a tool ({update.title})")
            case _ if not self._running:
                pass  # Loading a conversation replays it.
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                if self._answer_ended and text.strip():
                    self._answer, self._answer_ended = [], False
                self._answer.append(text)
                self.host.output(text)
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._answer_ended |= isinstance(update, schema.ToolCallStart)
                if headline := self._calls.note(update):
                    self.host.tool_started(headline)

    async def request_permission(
        self,
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        options: list[schema.PermissionOption],
        **_: object,
    ) -> schema.RequestPermissionResponse:
        if not self._running:
            return choose_option(options, None)
        self._answer_ended = True
        decision = await self.host.decide(self._calls.question(tool_call, self.launch.worktree))
        return choose_option(options, decision)

"""Drives Pi, whose every run and tool call waits at the gate in pi_gate.js."""

import asyncio
import base64
import json
import logging
from dataclasses import replace
from pathlib import Path

from turnwire import Artifact, Diff, ToolCall, ToolResult, Usage
from turnwire.bridges.actions import denied_output, describe_arguments, tool_question
from turnwire.bridges.agent import (
    Agent,
    AgentRefused,
    Host,
    Launch,
    Question,
    Unfinished,
    check_offered,
)
from turnwire.bridges.attachments import Image
from turnwire.bridges.pi_rpc import DISMISSED, PiRpc
from turnwire.bridges.process import Frame, Process

GATE = Path(__file__).with_name("pi_gate.js")

_log = logging.getLogger(__name__)
_UNASKED = {"read", "grep", "find", "ls"}
_PERMISSIONS = {"bash": "execute", "powershell": "execute", "edit": "edit", "write": "edit"}


class PiAgent(Agent):
    def __init__(self, process: Process, launch: Launch, host: Host) -> None:
        super().__init__(process, launch, host)
        self._rpc = PiRpc(process, self._on_event, self._on_dialog)
        # Set while a run may pass the gate. The first one to arrive takes it.
        self._ticket: Frame | None = None
        self._admitted = False
        self._held: asyncio.Future[Frame] | None = None
        self._settled = asyncio.Event()
        self._at_rest = asyncio.Event()
        self._last: Frame = {}
        self._prompt: str | None = None
        self._sees_images = False
        self._arguments: dict[str, Frame] = {}

    async def restore(self, conversation: str) -> bool:
        # Pi reads no input while it opens `--session`, so a question then could not be answered.
        listed = await self.process.within(
            self.launch.start_seconds, self._rpc.call("get_commands", "commands")
        )
        if not any(command["name"] == "turnwire-gate" for command in listed["commands"]):
            raise AgentRefused(self.process.explain("did not load Turnwire's gate extension"))
        if conversation and Path(conversation).is_file():
            await self.cancel()  # Work begun in the blank conversation would block the switch.
            await self._rpc.call("switch_session", sessionPath=conversation)
        await self._read_state()
        return self.conversation == conversation

    async def configure(self, model: str, mode: str) -> None:
        await self._read_state()
        if model and model != self.model:
            models = (await self._rpc.call("get_available_models", "models"))["models"]
            check_offered(self.process.name, "model", model, [_model_name(each) for each in models])
            provider, _, name = model.partition("/")
            await self._rpc.call("set_model", provider=provider, modelId=name)
            await self._read_state()
        if self.model in ("", "unknown/unknown"):  # What Pi reports when it is signed in nowhere.
            raise AgentRefused(f"{self.process.name} has no model: {self.launch.sign_in}")

    async def run(self, prompt: str | None, notice: str, image: Image | None = None) -> None:
        if image and not self._sees_images:
            raise Unfinished(f"{self.process.name} cannot take an image with {self.model}")
        self._last, self._prompt = {}, prompt
        self._settled.clear()
        self._ticket = {"allow": True, "notice": notice}
        try:
            if prompt is not None:
                # If an extension's run reaches the gate first, the prompt follows it.
                sent = await self._rpc.call(
                    "prompt",
                    "disposition",
                    message=prompt,
                    images=[image.block] if image else [],
                    streamingBehavior="followUp",
                )
                if sent["disposition"] == "handled" and not await self._is_busy():
                    return  # A slash command that needed no model.
            if self._held and self._ticket:
                self._release(self._take_ticket())
            await self.process.guard(self._settled.wait())
            if self._ticket:
                raise AgentRefused(
                    f"{self.process.name} did not run, since its gate could not ask for admission: "
                    "one of its extensions may be taking over dialogs"
                )
        finally:
            self._ticket = None
        if self._last.get("stopReason") in ("error", "aborted"):
            cause = self._last.get("errorMessage", "the run was aborted")
            raise AgentRefused(f"{self.process.name} could not finish: {cause}", cause=cause)
        if self._last.get("stopReason") == "length":
            raise Unfinished(f"{self.process.name} reached its model's limit of tokens")

    async def cancel(self) -> bool:
        # Queued prompts would run under the next turn, and `abort` waits for open dialogs.
        await self._rpc.call("clear_queue")
        self._release({})
        await self._rpc.call("abort")
        return True

    async def _is_busy(self) -> bool:
        return bool((await self._rpc.call("get_state", "isStreaming"))["isStreaming"])

    async def _read_state(self) -> None:
        self._at_rest.clear()
        state = await self._rpc.call("get_state", "isStreaming")
        if state["isStreaming"] and not self._held:
            await self.process.guard(self._at_rest.wait())  # A run is on its way to the gate.
        self.conversation = state.get("sessionFile", "")
        self.model = _model_name(state["model"]) if state.get("model") else ""
        self._sees_images = "image" in (state.get("model") or {}).get("input", ())

    def _take_ticket(self) -> Frame:
        ticket, self._ticket = self._ticket or {}, None
        self._admitted |= bool(ticket)
        return ticket

    def _release(self, answer: Frame) -> None:
        held, self._held, self.own_work = self._held, None, None
        if held and not held.done():
            held.set_result(answer)

    def _on_event(self, event: Frame) -> None:
        match event:
            case {"type": "agent_settled"}:
                if self._admitted or self._ticket:
                    self._settled.set()
                self._admitted = False
                self._at_rest.set()
            case {"type": "message_update" | "tool_execution_start"} if not self._admitted:
                activity = f"used {event['toolName']}" if "toolName" in event else "called a model"
                self.host.acted_unowned(activity)
            case {"assistantMessageEvent": {"type": "text_delta", "delta": str(text)}}:
                self.host.output(text)
            case {"assistantMessageEvent": {"type": "thinking_delta", "delta": str(text)}}:
                self.host.think(text)
            case {"type": "tool_execution_start", "toolCallId": str(id), "toolName": str(name)}:
                arguments = self._arguments[id] = event.get("args") or {}
                title = arguments.get("command") or arguments.get("path")
                self.host.record(ToolCall(id, name, arguments, title and str(title)))
            case {"type": "tool_execution_end", "toolCallId": str(id)} if id in self._arguments:
                self._record_result(event, self._arguments.pop(id))
            case {"type": "message_end", "message": {"role": "assistant"}}:
                self._end_message(event["message"])
            case {"type": "message_end", "message": {"role": "user", "content": content}}:
                if _text(content) == self._prompt:
                    self._prompt = None
                    self.host.answer.clear()  # What came before was an extension's own work.
            case {"type": "compaction_end", "result": {"usage": dict(usage)}}:
                self.host.record(_usage(usage, self.model))
            case {"type": "extension_ui_request", "method": "notify", "message": str(text)}:
                self.host.notice(text)
            case {"type": "extension_error"}:
                _log.warning("%s: %s", event.get("extensionPath"), event.get("error"))

    def _end_message(self, message: Frame) -> None:
        self._last = message
        if message.get("stopReason") == "error":
            self.host.answer.drop_passage()  # Pi may make the call again.
        self.host.answer.end_passage()
        if usage := message.get("usage"):
            self.host.record(_usage(usage, self.model))

    def _record_result(self, event: Frame, arguments: Frame) -> None:
        result, failed = event.get("result") or {}, bool(event.get("isError"))
        path, details = str(arguments.get("path", "")), result.get("details")
        diffs = []
        if isinstance(details, dict) and "\n@@" in (patch := str(details.get("patch"))):
            diffs = [Diff(path, patch[patch.index("\n@@") + 1 :])]
        elif event.get("toolName") == "write" and not failed:
            diffs = [Diff.between(path, "", str(arguments.get("content", "")))]
        content = result.get("content") or []
        self.host.record(ToolResult(event["toolCallId"], _text(content), failed, diffs))
        for part in content:
            if isinstance(part, dict) and part["type"] == "image":
                body = base64.b64decode(part["data"])
                self.host.record(Artifact(path or "image", body, part.get("mimeType")))

    async def _on_dialog(self, dialog: Frame) -> Frame:
        title, method = dialog["title"], dialog["method"]
        if method == "input" and title.startswith("turnwire:"):
            details = json.loads(dialog["placeholder"])
            return {"value": json.dumps(await self._gate(title.partition(":")[2], details))}
        question = Question(
            title,
            dialog.get("message") or dialog.get("prefill") or "",
            options=tuple(dialog.get("options", ())),
            deadline=dialog["timeout"] / 1000 if dialog.get("timeout") else None,
        )
        if method == "confirm":
            decision = await self.host.decide(question)
            return {"confirmed": True} if decision and decision.approved else DISMISSED
        prompt = "\n".join(filter(None, [title, question.action]))
        value = await self.host.ask(prompt, question.options, question.deadline)
        return {"value": value} if value else DISMISSED

    async def _gate(self, topic: str, details: Frame) -> Frame:
        match topic:
            case "run" if self._ticket:
                return self._take_ticket()
            case "run":
                self._held = asyncio.Future[Frame]()
                self.own_work = _text(details.get("content") or "") or "Go on with your work."
                self._at_rest.set()
                self.host.wants_turn()
                return await self._held
            case "compact":
                return {"allow": self._admitted or self._ticket is not None}
            case "tool" if self._admitted:
                return await self._permit(details["name"], details["input"])
            case "boundary" if self._admitted:
                steering, notice = await self.host.boundary()
                for prompt in steering:
                    await self._rpc.call("steer", message=prompt)
                return {"notice": notice}
        return {}

    async def _permit(self, tool: str, arguments: object) -> Frame:
        if tool in _UNASKED or tool.startswith("mcp__turnwire__"):
            return {"allow": True}
        permission = _PERMISSIONS.get(tool, "other")
        question = tool_question(tool, permission, describe_arguments(arguments, permission))
        match arguments:
            case {"command": str(command)} if tool == "bash":
                question = replace(question, command=command)
        decision = await self.host.decide(question)
        if decision and decision.approved:
            return {"allow": True}
        return {"reason": denied_output(decision)}


def _model_name(model: Frame) -> str:
    return f"{model['provider']}/{model['id']}"


def _usage(usage: Frame, model: str) -> Usage:
    counts = (int(usage.get(name) or 0) for name in ("input", "output", "cacheRead", "cacheWrite"))
    given, output, read, written = counts
    return Usage(given, output, read, written, (usage.get("cost") or {}).get("total") or 0, model)


def _text(content: str | list[Frame]) -> str:
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part["type"] == "text")

"""Drives an agent over the Agent Client Protocol.

A turn is one prompt, or a few: the protocol has no place for a denial's reason, nor, on most
agents, for steering. What the agent could not be told while it ran follows as another prompt.
"""

import asyncio
import copy
import time
from collections import deque
from contextlib import AsyncExitStack, suppress
from dataclasses import replace

import acp
from acp import schema

from turnwire import TurnwireError, Usage
from turnwire.bridges import acp_permissions, acp_questions
from turnwire.bridges.acp_connection import AcpConnection
from turnwire.bridges.acp_content import summed, usage_of
from turnwire.bridges.acp_gates import QwenGate, claude_gate
from turnwire.bridges.acp_opening import Opener
from turnwire.bridges.acp_settings import Settings
from turnwire.bridges.acp_updates import QUIET_SECONDS, Updates
from turnwire.bridges.actions import denied_output
from turnwire.bridges.agent import Agent, AgentRefused, Decision, Host, Launch, Unfinished
from turnwire.bridges.attachments import Image
from turnwire.bridges.opencode_records import read_records
from turnwire.bridges.process import Frame, Process, ProcessLost
from turnwire.bridges.prompts import denial_text
from turnwire.cli.text import excerpt

# The most prompts in one turn that only give the reasons for denials.
FOLLOW_UPS = 5
_REPLAY_SECONDS = 1.0
_SIGN_IN_SECONDS = 8.0
_NOTE_CHARACTERS = 8000
_MOST_OWN_WORK = 64
_UNFINISHED = {
    "max_tokens": "reached its model's limit of tokens",
    "max_turn_requests": "reached its limit of model calls",
    "refusal": "refused to go on",
    "cancelled": "cancelled the work by itself",
}


class AcpAgent(Agent):
    def __init__(self, process: Process, launch: Launch, host: Host) -> None:
        super().__init__(process, launch, host)
        self._connection = AcpConnection(process, launch, self._on_request, self._on_notification)
        self._opener = Opener(process.name, self._connection, launch)
        self._settings = Settings(process.name, self._connection)
        self._updates = Updates(host)
        self._qwen = QwenGate()
        self._prompting: asyncio.Task[Frame] | None = None
        # The prompts that the agent has given itself, oldest first.
        self._own_prompts: deque[str] = deque()
        # Steering that has been taken from the server, and has not reached the agent.
        self._unsteered: list[str] = []
        self._steering = asyncio.Lock()
        self._must_tell = False
        self._sign_in: Frame = {}
        self._sign_in_known = asyncio.Event()

    async def restore(self, conversation: str) -> bool:
        await self._opener.greet()
        meta = copy.deepcopy(self.launch.preset.meta) if self.launch.preset else {}
        if self._opener.program.endswith("claude-agent-acp"):
            gate = AsyncExitStack()
            options = meta.setdefault("claudeCode", {}).setdefault("options", {})
            options["settings"] = await gate.enter_async_context(claude_gate(self._admit_prompt))
            options["settings"]["permissions"] = {"ask": list(self.launch.must_ask)}
            self.process.at_exit(gate.aclose)
        opened = await self._opener.open(conversation, meta)
        if opened.replays:  # The replay may trail the response, or not begin until after it.
            await self._updates.until_quiet(
                QUIET_SECONDS if self._updates.heard else _REPLAY_SECONDS
            )
        self.conversation, self.why_forgotten = opened.conversation, opened.problem
        self._settings.note(opened.response)
        return self.conversation == conversation

    async def configure(self, model: str, mode: str) -> None:
        asking = self.launch.asking_mode
        if not mode and (self.launch.is_stock or self._settings.offers("mode", asking)):
            mode = asking
        if (
            model
            and self._opener.program == "gemini-cli"
            and not self._settings.offers("model", model)
        ):
            self._settings.allow("model", model)  # It lists a few, and takes any.
            self.warnings.append(f"It does not list the model {model!r}, which may not exist.")
        # The model comes last, since a mode may bring a model of its own.
        for setting, value in ("mode", mode), ("model", model):
            if value:
                await self._settings.choose(self.conversation, setting, value)
        self.mode, self.model = self._settings.current("mode"), self._settings.current("model")

    async def check_sign_in(self) -> None:
        if "authStatus" in (self._opener.can.field_meta or {}):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._sign_in_known.wait(), _SIGN_IN_SECONDS)
            if not self._sign_in:  # Claude Code gives up finding out after 5 s.
                self.warnings.append("It did not say whether it is signed in: run doctor again.")
        if self._sign_in.get("kind") == "none":
            raise self._connection.signed_out(str(self._sign_in.get("label")))

    async def run(self, prompt: str | None, notice: str, image: Image | None = None) -> None:
        takes = self._opener.can.prompt_capabilities
        if image and not (takes and takes.image):
            raise Unfinished(f"{self.process.name} cannot take an image")
        self._unsteered = []
        if self.own_work:
            await self._run_own_work(notice if prompt is None else "")
        if prompt is not None:
            self.host.answer.clear()
            await self._prompt(_blocks(prompt, notice) + ([image.block] if image else []))
        follow_ups = FOLLOW_UPS
        while self._unsteered or (self._owes_reasons() and (follow_ups := follow_ups - 1) >= 0):
            texts = [*self.untold, *(self._unsteered or ["Go on with the request, if you can."])]
            self.untold, self._unsteered, self._must_tell = [], [], False
            await self._prompt(_blocks("\n\n".join(texts)))
        if self.own_work:
            self.host.wants_turn()

    async def cancel(self) -> bool:
        # Codex lets a command run on after a cancel, so only the end of the process is sure.
        has_stopped = not self._updates.calls.under_way and self._qwen.is_idle.is_set()
        self._qwen.is_open.clear()
        if not self._updates.is_running:
            self._take_own_prompt()
        if self._prompting and not self._prompting.done():
            await self._connection.notify("session/cancel", sessionId=self.conversation)
            await asyncio.gather(asyncio.shield(self._prompting), return_exceptions=True)
            await self._updates.until_quiet()
        self._updates.end()
        return has_stopped

    def _owes_reasons(self) -> bool:
        return bool(self.untold) and (self._must_tell or self.host.answer.ends_in_denial)

    async def _prompt(self, blocks: list[Frame]) -> None:
        began, heard = time.time(), self._updates.heard
        self._updates.begin()
        self._prompting = asyncio.create_task(
            self._connection.call("session/prompt", sessionId=self.conversation, prompt=blocks)
        )
        steering = asyncio.create_task(self._steer())
        try:
            # Not awaited itself: `cancel` needs the response to know that the agent has stopped.
            await asyncio.wait([self._prompting])
            async with self._steering:
                steering.cancel()
            if not self.process.failed:
                await self._updates.until_quiet()
                await self.process.guard(self._qwen.is_idle.wait())
        finally:
            steering.cancel()
        self._updates.end()
        refusal = self._prompting.exception()
        response = {} if refusal else self._prompting.result()
        usage, reason = usage_of(response.get("usage") or {}), response.get("stopReason")
        if self._opener.program == "opencode":
            env = self.launch.env
            if records := await asyncio.to_thread(read_records, env, self.conversation, began):
                usage, reason = records.usage, records.stop_reason or reason
        self._record_usage(usage)
        if refusal:
            raise refusal
        self._check_ending(reason, is_silent=self._updates.heard == heard)

    def _check_ending(self, reason: object, *, is_silent: bool) -> None:
        name = self.process.name
        if self._updates.error is not None:
            cause = "".join(self._updates.error).strip() or "its model call failed"
            kind = Unfinished if "max_output_tokens" in cause else AgentRefused
            raise kind(f"{name} could not finish: {cause}", cause=cause)
        if reason == "cancelled" and self.host.answer.ends_in_denial:
            return  # That is how Codex takes a denial.
        if reason != "end_turn":
            cause = _UNFINISHED.get(str(reason), f"stopped for the reason {excerpt(repr(reason))}")
            raise Unfinished(f"{name} {cause}")
        if is_silent and self._opener.program == "gemini-cli":
            raise Unfinished(f"{name} gave no answer: its model's was empty, blocked or malformed")

    def _record_usage(self, usage: Usage) -> None:
        if usage == Usage():
            usage = summed(self._updates.counted)
        if total := self._updates.dollars:
            # A total that has fallen is one that the agent began again when it was restarted.
            spent = total - self.dollars if total >= self.dollars else total
            usage, self.dollars = replace(usage, cost=usage.cost or spent), total
        self.host.record(replace(usage, model=self.model or None))

    async def _steer(self) -> None:
        """Hands steering to an agent that takes it in mid-prompt. On others it stays queued."""
        if not ((self._opener.greeting.field_meta or {}).get("steering") or {}).get("supported"):
            return
        with suppress(TurnwireError, ProcessLost):
            while True:
                await self.host.wait_for_steering()
                async with self._steering:
                    prompts, notice = await self.host.boundary()
                    if (prompts or notice) and not await self._inject(*prompts, notice):
                        self._unsteered += [*prompts, notice] if prompts else []

    async def _inject(self, *texts: str) -> bool:
        try:
            response = await self._connection.promptly(
                "_session/steering",
                sessionId=self.conversation,
                prompt=_blocks(*texts),
                # Otherwise an agent that has just finished would begin a run of its own.
                _meta={"steering": {"idleBehavior": "promptRequired"}},
            )
        except AgentRefused:
            return False
        return response.get("outcome") == "injected"

    def _admit_prompt(self, prompt: str) -> bool:
        if self._prompting and not self._prompting.done():
            return True
        self._hold_own_prompt(prompt)
        return False

    def _hold_own_prompt(self, prompt: str) -> None:
        if prompt not in self._own_prompts and len(self._own_prompts) < _MOST_OWN_WORK:
            self._own_prompts.append(prompt)
            self.own_work = self._own_prompts[0][:_NOTE_CHARACTERS]
            self.host.wants_turn()

    def _take_own_prompt(self) -> str:
        prompt = self._own_prompts.popleft() if self._own_prompts else ""
        self.own_work = self._own_prompts[0][:_NOTE_CHARACTERS] if self._own_prompts else None
        return prompt

    async def _run_own_work(self, notice: str) -> None:
        prompt = self._take_own_prompt()
        if self._qwen.in_use:
            self._updates.begin()
            if await self._qwen.open():
                await self.process.guard(self._qwen.is_idle.wait())
                self._updates.end()
                return self._record_usage(Usage())
        try:
            await self._prompt(_blocks(prompt, notice))
        finally:
            self._qwen.is_open.clear()

    def _on_notification(self, method: str, params: Frame) -> None:
        match method, params:
            case "session/update", {"update": dict(update)}:
                is_ours = self._updates.is_replay or params.get("sessionId") == self.conversation
                try:
                    self._updates.take(update, is_ours=is_ours)
                    self._settings.note(update if is_ours else {})
                except (ValueError, LookupError, TypeError, AttributeError):
                    self.host.notice(f"an update could not be read: {excerpt(repr(update), 500)}")
            case "_auth/status_update", {"authStatus": dict(status)}:
                self._sign_in = status
                self._sign_in_known.set()
            case "_qwencode/end_turn", _:
                self._qwen.is_idle.set()

    async def _on_request(self, method: str, params: Frame) -> Frame:
        match method:
            case "session/request_permission":
                outcome = await self._permit(params)
                if self._opener.program == "opencode":
                    await self._wake_opencode()
                return outcome
            case "elicitation/create" if self._updates.is_running:
                return await acp_questions.fill_form(self.host, params)
            case "elicitation/create":
                return {"action": "cancel"}
            case "craft/drainMidTurnQueue":  # Qwen Code asks for steering between tool calls.
                return {"messages": await self._drain(), "hasQueuedPrompt": False}
            case "_qwencode/start_turn":
                if not self._qwen.is_open.is_set():
                    news = self._updates.background_news or "A background task has ended."
                    self._hold_own_prompt(f"{news} (Task {params.get('taskId')}.)")
                return {"accepted": await self._qwen.ask()}
        raise acp.RequestError.method_not_found(method)

    async def _wake_opencode(self) -> None:
        """It passes an answer to its own HTTP server, and loses it if that is just closing the idle
        connection. A read goes the same way first, and leaves a connection that is fresh."""
        with suppress(AgentRefused, ProcessLost):
            await self._connection.call("session/list", cwd=str(self.launch.worktree))

    async def _drain(self) -> list[str]:
        # After a denial it ends the prompt without a model call, so the steering would go unread.
        if not self._updates.is_running or self.host.answer.ends_in_denial:
            return []
        async with self._steering:
            prompts, notice = await self.host.boundary()
        return [*prompts, notice] if notice else prompts

    async def _permit(self, params: Frame) -> Frame:
        request = schema.RequestPermissionRequest.model_validate(params)
        if not self._updates.is_running:
            self.host.notice(f"refused, since no turn was running: {request.tool_call.title}")
            return acp_permissions.CANCELLED
        calls, options = self._updates.calls, request.options
        call = calls.asked(request.tool_call)
        if questions := (request.tool_call.field_meta or {}).get("qwenQuestions"):
            answers = await acp_questions.answer_qwen(self.host, questions)
            chosen = acp_permissions.choose_option(options, Decision(answers is not None))
            return {**chosen, "answers": answers or {}}
        if self._opener.program == "gemini-cli" and call.kind == "execute" and not call.input:
            call.input = acp_permissions.gemini_arguments(call)
        question = acp_permissions.permission_question(call, options, self.launch.worktree)
        decision = await self.host.decide(question)
        if decision and decision.approved:
            call.awaits_approval = False
        else:
            calls.deny(call, denied_output(decision))
            if decision and decision.text:
                self.untold.append(denial_text(excerpt(question.action, 500), decision.text))
                self._must_tell |= not decision.rule
        return acp_permissions.choose_option(options, decision)


def _blocks(*texts: str) -> list[Frame]:
    return [{"type": "text", "text": text} for text in texts if text]

"""Serves one request with one remote task, in rounds: send, follow, and ask if it needs input."""

import asyncio
import itertools
import time
import uuid
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from typing import Any

from a2a.types import a2a_pb2 as a2a
from a2a.utils.constants import INTERRUPTED_TASK_STATES, TERMINAL_TASK_STATES
from a2a.utils.errors import InvalidParamsError, TaskNotFoundError, UnsupportedOperationError

from turnwire import Message, ToolCall, ToolResult, Turn, current_step
from turnwire._bodies import as_text, encode_body
from turnwire.bridges.a2a.output import Output, digest, reply_of
from turnwire.bridges.a2a.remote import Events, Remote, Unreachable, has_message
from turnwire.bridges.agent import AgentRefused
from turnwire.cli.text import excerpt
from turnwire.gateway.a2a.parts import parts_of
from turnwire_api import v1 as pb

TOOL = "a2a_task"
"""The name of the tool call whose id is the remote task's."""
SEARCH_SECONDS = 10.0
"""How long a message that may have been sent has to show on the remote agent."""
POLL_SECONDS = 0.2, 2.0
PROMPT_CHARS = 16384


def message_id_of(request: Message, number: int) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{request.id} {request.enqueued_at} {number}"))


def context_of(state: object) -> str:
    return str(state.get("conversation", "")) if isinstance(state, dict) else ""


@dataclass
class Sent:
    """What came of a send."""

    task_id: str = ""
    context_id: str = ""
    reply: Any = None
    """If the agent answered with a message, and began no task."""
    unsent: str = ""
    refused: str = ""


@dataclass
class Rest:
    """Where a round left the task: ended, or waiting for its caller."""

    state: str = ""
    said: str = ""
    reply: Any = None
    status: str = ""
    """A digest. After an answer, the task may still show this status for a while."""
    recorded: list[str] = field(default_factory=list)


class Exchange:
    def __init__(self, turn: Turn, request: Message, remote: Remote, patience: float) -> None:
        self._turn, self._request, self._remote, self._patience = turn, request, remote, patience
        self._stream: Events | None = None
        """The rest of the response to the message that this turn has just sent."""
        self._first: a2a.StreamResponse | None = None

    async def run(self) -> Any:
        """Gives the reply. Raises Unreachable if a later turn should go on."""
        try:
            return await self._rounds()
        finally:
            await self._drop_stream()

    async def _rounds(self) -> Any:
        turn, name = self._turn, self._remote.name
        parts = parts_of(encode_body(self._request.body) or pb.Body())
        message = self._message(0, parts, Sent(context_id=context_of(turn.state)))
        task, rest = await self._deliver(0, message), Rest()
        turn.state = {"conversation": task.context_id or message.context_id}
        if not task.task_id:
            return task.reply
        refusal, number = "", 0
        while True:
            if not refusal:
                rest = await turn.step(f"follow {number}", self._follow, task, message, rest)
            if rest.state != "input_required":
                break
            number += 1
            prompt = "\n".join(filter(None, [refusal, rest.said or f"{name} needs more input."]))
            response = await turn.question(prompt, key=f"input {number}")
            if not response:
                raise AgentRefused(f"{name} needs input, and its question was {response.outcome}")
            message = self._message(number, [a2a.Part(text=response.text)], task)
            refusal = (await self._deliver(number, message)).refused
        if rest.state == "completed":
            return rest.reply
        raise AgentRefused(": ".join(filter(None, [f"{name}'s task is {rest.state}", rest.said])))

    def _message(self, number: int, parts: list[a2a.Part], to: Sent) -> a2a.Message:
        return a2a.Message(
            message_id=message_id_of(self._request, number),
            role=a2a.ROLE_USER,
            parts=parts,
            task_id=to.task_id,
            context_id=to.context_id,
        )

    async def _deliver(self, number: int, message: a2a.Message) -> Sent:
        """A try that is known not to have left is a finished step, so the next may send."""
        tried: list[int] = []
        deadline = time.monotonic() + (self._patience if message.task_id else 0)

        async def send(attempt: int) -> Sent:
            tried.append(attempt)
            return await self._send(message)

        for attempt in itertools.count():
            sent = await self._turn.step(f"send {number}.{attempt}", send, attempt)
            if not sent.unsent:
                break
            if attempt in tried:
                if time.monotonic() >= deadline:
                    raise Unreachable(sent.unsent, is_unsent=True)
                await asyncio.sleep(POLL_SECONDS[1])
        return sent

    async def _send(self, message: a2a.Message) -> Sent:
        if not current_step().may_have_run:
            self._stream = self._remote.send(message)
            try:
                self._first = await anext(self._stream, None)
            except Unreachable as error:
                if error.is_unsent:
                    return Sent(unsent=str(error))
                if not message.task_id:
                    return await self._find(message, str(error))
            except AgentRefused as refusal:
                if message.task_id and isinstance(refusal.__cause__, InvalidParamsError):
                    return Sent(refused=f"That answer was refused: {refusal}")
                if not (
                    message.task_id and isinstance(refusal.__cause__, UnsupportedOperationError)
                ):
                    raise
        if message.task_id:
            return Sent()  # Reading the task will show what came of it.
        if self._first is None:
            return await self._find(message, "its response was cut off")
        event = getattr(self._first, self._first.WhichOneof("payload") or "task")
        if isinstance(event, a2a.Message):
            await Output(self._turn).say(event)
            return Sent(context_id=event.context_id, reply=reply_of(event.parts))
        task_id = event.id if isinstance(event, a2a.Task) else event.task_id
        if not task_id:
            raise AgentRefused(f"{self._remote.name} answered with neither a task nor a message")
        return await self._begun(task_id, event.context_id)

    async def _find(self, message: a2a.Message, cause: str) -> Sent:
        task = await self._remote.find(message.message_id, message.context_id, SEARCH_SECONDS)
        if task is None:
            raise AgentRefused(
                f"{self._remote.name} may have received this request, but lists no task for it, "
                f"so it was not sent again. The cause: {cause}"
            )
        return await self._begun(task.id, task.context_id)

    async def _begun(self, task_id: str, context_id: str) -> Sent:
        await self._turn.record(ToolCall(task_id, TOOL, title=f"A task of {self._remote.url}"))
        return Sent(task_id, context_id)

    async def _follow(self, task: Sent, message: a2a.Message, before: Rest) -> Rest:
        output = Output(self._turn, before.recorded)
        follower = _Follower(output, before.status, message.message_id)
        status = await self._follow_response(follower) or await self._poll(task.task_id, follower)
        await output.finish()
        state = a2a.TaskState.Name(status.state).removeprefix("TASK_STATE_").lower()
        said = excerpt(as_text(reply_of(status.message.parts)), PROMPT_CHARS)
        if status.state in TERMINAL_TASK_STATES:
            await self._turn.record(ToolResult(task.task_id, state, failed=state != "completed"))
        if state == "completed":
            return Rest(state, reply=output.reply(status))
        return Rest(state, said, status=digest(status), recorded=sorted(output.recorded))

    async def _follow_response(self, follower: "_Follower") -> a2a.TaskStatus | None:
        """A stream leaves out what came before it, so only a first round can end by one alone."""
        try:
            with suppress(Unreachable):
                status = await follower.take(self._first) if self._first else None
                if self._stream and not status:
                    status = await follower.take_all(self._stream)
                    if self._remote.streams:
                        follower.trust_status()
                return None if follower.has_history else status
            return None
        finally:
            await self._drop_stream()

    async def _poll(self, task_id: str, follower: "_Follower") -> a2a.TaskStatus:
        remote, pause = self._remote, POLL_SECONDS[0]
        began = heard_at = time.monotonic()
        while True:
            try:
                task = await remote.get(task_id)
                heard_at = time.monotonic()
                if status := await follower.take(a2a.StreamResponse(task=task)):
                    return status
                if follower.is_unanswered(task):
                    if heard_at - began > SEARCH_SECONDS:
                        return task.status  # The answer never arrived, so it is asked for again.
                elif remote.streams and task.status.state not in INTERRUPTED_TASK_STATES:
                    with suppress(AgentRefused):  # It has ended meanwhile.
                        async with aclosing(remote.subscribe(task_id)) as events:
                            await follower.take_all(events)
            except Unreachable:
                heard_at = max(heard_at, follower.heard_at)
                if time.monotonic() - heard_at > self._patience:
                    raise
            except AgentRefused as refusal:
                if isinstance(refusal.__cause__, TaskNotFoundError):
                    text = f"{remote.name} no longer has the task, and it was not sent again"
                    raise AgentRefused(text) from None
                raise
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, POLL_SECONDS[1])

    async def _drop_stream(self) -> None:
        stream, self._stream, self._first = self._stream, None, None
        if stream:
            await stream.aclose()


class _Follower:
    """Takes a task's events and snapshots in any mix, and tells when it has come to rest."""

    def __init__(self, output: Output, answered: str, message_id: str) -> None:
        self._output, self._answered, self._message_id = output, answered, message_id
        self.has_history = bool(answered)
        self.heard_at = 0.0

    def is_unanswered(self, task: a2a.Task) -> bool:
        return digest(task.status) == self._answered and not has_message(task, self._message_id)

    def trust_status(self) -> None:
        """The agent has dealt with the answer, so the same status again is a new question."""
        self._answered = ""

    async def take_all(self, events: Events) -> a2a.TaskStatus | None:
        async for event in events:
            if status := await self.take(event):
                return status
        return None

    async def take(self, event: a2a.StreamResponse) -> a2a.TaskStatus | None:
        self.heard_at = time.monotonic()
        match event.WhichOneof("payload"):
            case "task":
                for artifact in event.task.artifacts:
                    await self._output.update(artifact, append=False, is_whole=False)
                if digest(event.task.status) != self._answered:
                    return await self._on_status(event.task.status)
            case "status_update":
                return await self._on_status(event.status_update.status)
            case "artifact_update":
                update = event.artifact_update
                await self._output.update(
                    update.artifact, append=update.append, is_whole=update.last_chunk
                )
            case "message":
                self.trust_status()
                await self._output.say(event.message)
        return None

    async def _on_status(self, status: a2a.TaskStatus) -> a2a.TaskStatus | None:
        self.trust_status()
        if status.state in TERMINAL_TASK_STATES | INTERRUPTED_TASK_STATES:
            return status
        await self._output.say(status.message)
        return None

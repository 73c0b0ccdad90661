"""Turns the entries of a session's transcript into one task, and into that task's events.

A task is its first request and the follow-ups that were sent before it ended. A follow-up usually
steers the running turn and shares its reply. One that came too late for that gets a turn of its
own, so the task ends only when all its requests have.
"""

from collections import Counter
from collections.abc import Sequence

from a2a.types import a2a_pb2 as a2a
from google.protobuf.timestamp_pb2 import Timestamp

from turnwire.gateway.a2a.caller import Caller, Thread
from turnwire.gateway.a2a.parts import artifact_of, data_part, parsed, parts_of
from turnwire_api import v1 as pb

Update = a2a.TaskStatusUpdateEvent | a2a.TaskArtifactUpdateEvent

ARTIFACT_BYTES = 16 << 20
HISTORY_BYTES = 16 << 20
HISTORY_MESSAGES = 200
SAID_CHARS = 16384


def ended_state(outcome: pb.Outcome) -> a2a.TaskState:
    if outcome == pb.OUTCOME_OK:
        return a2a.TASK_STATE_COMPLETED
    return a2a.TASK_STATE_CANCELED if outcome == pb.OUTCOME_CANCELLED else a2a.TASK_STATE_FAILED


class TaskLog:
    def __init__(self, caller: Caller, request: pb.Message) -> None:
        self.id, self.session = request.id, request.to
        self.context_id = caller.context_of(request.to)
        self.status = a2a.TaskStatus(state=a2a.TASK_STATE_SUBMITTED, timestamp=request.enqueued_at)
        self.requests: set[str] = set()
        self.open_requests: list[str] = []
        self.questions: dict[str, pb.Question] = {}
        self.confirmations: dict[str, pb.Confirmation] = {}
        self.answers: list[pb.Decision] = []
        self.awaited: set[str] = set()
        """The open requests that its turns sent, whose work may ask questions elsewhere."""
        self.has_delegated = self.is_running = False
        self._caller = caller
        self._served: set[str] = set()
        self._history: list[a2a.Message] = []
        self._history_bytes = 0
        self._said = ""
        self._artifacts = _Artifacts()
        self._add_request(request)

    @property
    def has_ended(self) -> bool:
        return not self.open_requests

    @property
    def is_at_rest(self) -> bool:
        """Whether it has ended, or needs its caller."""
        return self.has_ended or self.status.state == a2a.TASK_STATE_INPUT_REQUIRED

    def task(self, history_length: int | None = None, *, artifacts: bool = True) -> a2a.Task:
        task = a2a.Task(id=self.id, context_id=self.context_id, status=self.status)
        if self._said and not (self.has_ended or self.questions or self.confirmations):
            task.status.message.CopyFrom(self._from_agent(f"{self.id}-said", self._said))
        if history_length != 0:
            task.history.extend(self._history[-(history_length or HISTORY_MESSAGES) :])
        if artifacts:
            task.artifacts.extend(self._artifacts.kept.values())
        return task

    def apply(self, entry: pb.Entry) -> list[Update]:
        """Takes the session's next entry. Thoughts, tools, plans and usage are never shown."""
        if self.has_ended:
            return []
        if entry.kind == pb.ENTRY_KIND_REQUEST:
            thread = Thread.of(entry.request)
            if thread and thread.follows == self.id and self._caller.sent(entry.request):
                self._add_request(entry.request)
            return []
        self.awaited.discard(entry.mail.in_reply_to)
        if entry.message_id not in self.requests:
            return []
        match entry.kind:
            case pb.ENTRY_KIND_TURN:
                return self._on_turn(entry)
            case pb.ENTRY_KIND_TEXT:
                return self._on_text(entry)
            case pb.ENTRY_KIND_ARTIFACT:
                return [self._artifact_event(self._artifacts.record(entry))]
            case pb.ENTRY_KIND_QUESTION:
                self.questions[entry.question.id] = entry.question
                self._remember(self._asking(entry.question))
                return self._restate(entry.at)
            case pb.ENTRY_KIND_CONFIRMATION:
                self.confirmations[entry.confirmation.id] = entry.confirmation
                return self._restate(entry.at)
            case pb.ENTRY_KIND_ANSWER:
                return self._on_answer(entry)
            case pb.ENTRY_KIND_REPLY:
                return self._on_reply(entry)
            case pb.ENTRY_KIND_MAIL if entry.mail.kind == pb.KIND_REPLY_REQUIRED:
                self.awaited.add(entry.mail.id)
                self.has_delegated = True
        return []

    def apply_elsewhere(self, listed: Sequence[pb.Question]) -> list[Update]:
        """Takes the open questions of its work, for those that other sessions have asked."""
        own = {id: asked for id, asked in self.questions.items() if asked.session == self.session}
        now = own | {asked.id: asked for asked in listed if asked.session != self.session}
        if self.has_ended or now.keys() == self.questions.keys():
            return []
        self.questions = now
        times = [self.status.timestamp, *(asked.asked_at for asked in now.values())]
        return self._restate(max(times, key=Timestamp.ToNanoseconds))

    def _add_request(self, request: pb.Message) -> None:
        self.requests.add(request.id)
        self.open_requests.append(request.id)
        thread = Thread.of(request)
        message_id = thread.message_id if thread else request.id
        whole = parsed(request.body.json, a2a.Message())
        if whole and whole.parts and message_id in (whole.message_id, request.id):
            self._remember(whole)
        else:
            self._remember_caller(message_id, parts_of(request.body))

    def _on_turn(self, entry: pb.Entry) -> list[Update]:
        self.is_running = not entry.turn.HasField("ended_at")
        if self.is_running:
            self._served.add(entry.message_id)
            self._said = ""
            self._artifacts.begin_turn()
            if self.status.state == a2a.TASK_STATE_SUBMITTED:
                return self._restate(entry.at)
        elif entry.turn.state == pb.TURN_STATE_LOST:
            self._said = ""
            self._artifacts.lose_turn(entry.turn.unfinished_steps)
        return []

    def _on_text(self, entry: pb.Entry) -> list[Update]:
        self._said = (self._said + entry.text)[-SAID_CHARS:]
        if self.questions or self.confirmations or not entry.text:
            return []  # The status must go on saying what the task waits for.
        message = self._from_agent(entry.position, entry.text)
        return [self._set(a2a.TASK_STATE_WORKING, entry.at, message)]

    def _on_answer(self, entry: pb.Entry) -> list[Update]:
        answer = entry.answer
        self.confirmations.pop(answer.id, None)
        if answer.answered_by == self._caller.sender:
            self.answers.append(answer)
        if self.questions.pop(answer.id, None) and answer.outcome == pb.OUTCOME_OK:
            whole = self._caller.exposed.table.whole_message and parsed(answer.text, a2a.Message())
            if whole and whole.parts and whole.message_id:
                self._remember(whole)
            else:
                said = a2a.Part(text=answer.text or answer.option)
                self._remember_caller(f"{answer.id}-answer", [said])
        self._said = ""
        return self._restate(entry.at)

    def _on_reply(self, entry: pb.Entry) -> list[Update]:
        if entry.message_id not in self.open_requests:
            return []
        self.open_requests.remove(entry.message_id)
        reply, parts = entry.reply, parts_of(entry.reply.body)
        updates: list[Update] = []
        if reply.outcome != pb.OUTCOME_OK:
            parts = [a2a.Part(text=reply.error or pb.Outcome.Name(reply.outcome)[8:].lower())]
        message = self._from_agent(reply.id, *parts) if parts else None
        if message and entry.message_id in self._served:  # A shared reply is shown once.
            self._remember(message)
            if reply.outcome == pb.OUTCOME_OK:
                updates.append(self._artifact_event(self._artifacts.reply(parts)))
        if self.has_ended:
            updates.append(self._set(ended_state(reply.outcome), reply.enqueued_at, message))
        return updates

    def _restate(self, at: Timestamp) -> list[Update]:
        state, message = a2a.TASK_STATE_WORKING, None
        if self.questions:
            state = a2a.TASK_STATE_INPUT_REQUIRED
            message = self._asking(next(iter(self.questions.values())))
        elif self.confirmations:
            state = a2a.TASK_STATE_INPUT_REQUIRED if self._caller.may_approve else state
            message = self._confirming(next(iter(self.confirmations.values())))
        return [self._set(state, at, message)]

    def _asking(self, question: pb.Question) -> a2a.Message:
        options = [data_part({"options": list(question.options)})] if question.options else []
        return self._from_agent(question.id, question.prompt, *options)

    def _confirming(self, asked: pb.Confirmation) -> a2a.Message:
        lines = [f"Waiting for approval: {asked.prompt}"]
        if asked.action:
            lines.append(f"Action: {asked.action}")
        if asked.may_have_run:
            lines.append("It was approved once before, and may have run.")
        if not self._caller.may_approve:
            return self._from_agent(asked.id, "\n".join(lines))
        lines.append('Answer with the data part {"approve": true} or {"approve": false}.')
        facts = {"confirmation": asked.id, "action": asked.action, "options": list(asked.options)}
        return self._from_agent(asked.id, "\n".join(lines), data_part(facts))

    def _set(self, state: a2a.TaskState, at: Timestamp, message: a2a.Message | None) -> Update:
        self.status = a2a.TaskStatus(state=state, timestamp=at, message=message)
        return a2a.TaskStatusUpdateEvent(
            task_id=self.id, context_id=self.context_id, status=self.status
        )

    def _artifact_event(self, artifact: a2a.Artifact) -> Update:
        return a2a.TaskArtifactUpdateEvent(
            task_id=self.id, context_id=self.context_id, artifact=artifact, last_chunk=True
        )

    def _from_agent(self, message_id: str, *parts: a2a.Part | str) -> a2a.Message:
        return a2a.Message(
            message_id=message_id,
            task_id=self.id,
            context_id=self.context_id,
            role=a2a.ROLE_AGENT,
            parts=[a2a.Part(text=part) if isinstance(part, str) else part for part in parts],
        )

    def _remember_caller(self, message_id: str, parts: Sequence[a2a.Part]) -> None:
        self._remember(a2a.Message(message_id=message_id, role=a2a.ROLE_USER, parts=parts))

    def _remember(self, message: a2a.Message) -> None:
        message.task_id, message.context_id = self.id, self.context_id
        self._history.append(message)
        self._history_bytes += message.ByteSize()
        while len(self._history) > HISTORY_MESSAGES or (
            self._history_bytes > HISTORY_BYTES and len(self._history) > 1
        ):
            self._history_bytes -= self._history.pop(0).ByteSize()


class _Artifacts:
    """A turn that runs again records its artifacts again. They take the ids of the first ones."""

    def __init__(self) -> None:
        self.kept: dict[str, a2a.Artifact] = {}
        self._ids: dict[tuple[str, str, int], str] = {}
        self._counts: Counter[tuple[str, str]] = Counter()
        self._steps: dict[str, str] = {}
        """For each artifact that is new in this turn, the step that recorded it."""
        self._replies = self._bytes = 0

    def begin_turn(self) -> None:
        self._counts.clear()
        self._steps.clear()

    def lose_turn(self, unfinished_steps: Sequence[str]) -> None:
        for id, step in self._steps.items():
            if not step or step in unfinished_steps:
                self._bytes -= self.kept.pop(id).ByteSize()
        self._steps.clear()

    def record(self, entry: pb.Entry) -> a2a.Artifact:
        kind = (entry.step, entry.artifact.name)
        self._counts[kind] += 1
        id = self._ids.setdefault((*kind, self._counts[kind]), f"artifact-{len(self._ids) + 1}")
        if id in self.kept:
            self._bytes -= self.kept[id].ByteSize()
        else:
            self._steps[id] = entry.step
        if self._bytes + entry.artifact.ByteSize() > ARTIFACT_BYTES:
            artifact = artifact_of(id, pb.Artifact(name=entry.artifact.name), is_cut=True)
        else:
            artifact = artifact_of(id, entry.artifact, is_cut=entry.cut)
        self._bytes += artifact.ByteSize()
        self.kept[id] = artifact
        return artifact

    def reply(self, parts: Sequence[a2a.Part]) -> a2a.Artifact:
        self._replies += 1
        id = f"reply-{self._replies}"
        self.kept[id] = a2a.Artifact(artifact_id=id, name="reply", parts=parts)
        return self.kept[id]

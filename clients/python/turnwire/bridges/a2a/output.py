"""Writes a remote task's output to the transcript, once, whether it comes in pieces or whole."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

from a2a.types import a2a_pb2 as a2a
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message as Proto

from turnwire import Artifact, Turn
from turnwire.bridges.agent import AgentRefused

ARTIFACTS = 1000
ARTIFACT_BYTES = 64 << 20


def digest(message: Proto) -> str:
    return hashlib.sha256(message.SerializeToString(deterministic=True)).hexdigest()[:16]


def words_of(parts: Iterable[a2a.Part]) -> str:
    """With nothing between them, since an agent that streams may cut its text anywhere."""
    return "".join(part.text for part in parts)


def reply_of(parts: Sequence[a2a.Part]) -> Any:
    """Their text, or else their one JSON object or list."""
    if not (text := words_of(parts)) and len(parts) == 1 and parts[0].HasField("data"):
        value = MessageToDict(parts[0].data)
        return value if isinstance(value, dict | list) else str(value)
    return text


class Output:
    def __init__(self, turn: Turn, recorded: Iterable[str] = ()) -> None:
        self.recorded = set(recorded)
        """The digests of the artifacts that the transcript has."""
        self._turn = turn
        self._artifacts: dict[str, a2a.Artifact] = {}
        self._last_said = a2a.Message()
        self._bytes = 0

    def reply(self, status: a2a.TaskStatus) -> Any:
        """The artifacts' text, or their data, or else what the agent said last."""
        artifacts = self._artifacts.values()
        return (
            "\n\n".join(filter(None, (words_of(artifact.parts) for artifact in artifacts)))
            or reply_of([part for artifact in artifacts for part in artifact.parts])
            or reply_of(status.message.parts or self._last_said.parts)
        )

    async def say(self, message: a2a.Message) -> None:
        if message.parts and message != self._last_said and message.role != a2a.ROLE_USER:
            self._last_said = message
            if text := words_of(message.parts):
                await self._turn.say(text)
            await self._record(a2a.Artifact(parts=message.parts), text=False)

    async def update(self, artifact: a2a.Artifact, *, append: bool, is_whole: bool) -> None:
        id = artifact.artifact_id
        kept = self._artifacts.get(id)
        if kept is not None and append:
            kept.parts.extend(artifact.parts)
            news = words_of(artifact.parts)
        else:
            self._artifacts.pop(id, None)  # So that a snapshot puts them in its own order.
            self._bytes -= kept.ByteSize() if kept else 0
            news = words_of(artifact.parts).removeprefix(words_of(kept.parts) if kept else "")
            news = "" if _content(artifact) in self.recorded else news
            kept = self._artifacts[id] = a2a.Artifact.FromString(artifact.SerializeToString())
        self._bytes += artifact.ByteSize()
        if len(self._artifacts) > ARTIFACTS or self._bytes > ARTIFACT_BYTES:
            raise AgentRefused(f"the task has over {ARTIFACTS} artifacts or {ARTIFACT_BYTES} bytes")
        if news:
            await self._turn.say(news)
        if is_whole:
            await self._keep(kept)

    async def finish(self) -> None:
        """Records the artifacts whose last piece was never marked."""
        for artifact in self._artifacts.values():
            await self._keep(artifact)

    async def _keep(self, artifact: a2a.Artifact) -> None:
        if (content := _content(artifact)) not in self.recorded:
            self.recorded.add(content)
            await self._record(artifact, text=True)

    async def _record(self, artifact: a2a.Artifact, *, text: bool) -> None:
        name, description = artifact.name or artifact.artifact_id, artifact.description or None
        if text and (words := words_of(artifact.parts)):
            kind = next(part.media_type for part in artifact.parts if part.text) or None
            await self._turn.record(Artifact(name, words, kind, description=description))
        for part in artifact.parts:
            if part.WhichOneof("content") in ("raw", "url", "data"):
                body = MessageToDict(part.data) if part.HasField("data") else part.raw or None
                called, kind = part.filename or name or "attachment", part.media_type or None
                await self._turn.record(Artifact(called, body, kind, part.url or None, description))


def _content(artifact: a2a.Artifact) -> str:
    """The same however its text was cut."""
    others = [part for part in artifact.parts if not part.HasField("text")]
    parts = [a2a.Part(text=words_of(artifact.parts)), *others]
    return digest(a2a.Artifact(artifact_id=artifact.artifact_id, parts=parts))

"""A notification, and the payload that it stands for."""

import hashlib
import json
from typing import Annotated, Any

from pydantic import BaseModel, Field

from turnwire import Topic
from turnwire.gateway.json_form import to_dict
from turnwire.gateway.refusals import Refused
from turnwire.gateway.upstream import Upstream
from turnwire_api import v1 as pb


class Notification(BaseModel):
    """The server writes the first three fields, and a retry adds the last."""

    event: Topic
    id: str
    at: str
    failures: Annotated[int, Field(ge=0)] = 0

    @property
    def webhook_id(self) -> str:
        """The same for every attempt, so that a receiver can tell a repeat."""
        identity = f"{self.event} {self.id} {self.at}"
        return f"msg_{hashlib.sha256(identity.encode()).hexdigest()[:32]}"


class Payloads:
    def __init__(self, upstream: Upstream, secret: str) -> None:
        self._upstream = upstream
        self._authorization = f"Bearer {secret}"

    async def of(self, notification: Notification) -> str | None:
        """None if what it tells of has gone with a deleted session."""
        try:
            data = await self._data(notification.event, notification.id)
        except Refused as refusal:
            if refusal.reason != "MESSAGE_NOT_FOUND":
                raise
            data = {"id": notification.id}  # Retention has removed it.
        if data is None:
            return None
        payload = {"type": notification.event, "timestamp": notification.at, "data": data}
        return json.dumps(payload, separators=(",", ":"))

    async def _data(self, event: Topic, id: str) -> dict[str, Any] | None:
        call, authorization = self._upstream.unary, self._authorization
        data: dict[str, Any] = {}
        if event is Topic.CONFIRMATION:
            asked = pb.GetConfirmationRequest(confirmation_id=id)
            answer = await call(asked, pb.GetConfirmationResponse, authorization)
            data = to_dict(answer.confirmation)
        elif event is Topic.QUESTION:
            wanted = pb.GetQuestionRequest(question_id=id)
            data = to_dict((await call(wanted, pb.GetQuestionResponse, authorization)).question)
        message = await self._message(id)
        if message.erased:
            return None
        if event is Topic.SETTLED:
            return to_dict(message) | {"reply": await self._reply(message.reply_id)}
        return data or to_dict(message)

    async def _reply(self, id: str) -> dict[str, Any]:
        try:
            return to_dict(await self._message(id))
        except Refused as refusal:
            if refusal.reason != "MESSAGE_NOT_FOUND":
                raise
            return {"id": id}

    async def _message(self, id: str) -> pb.Message:
        asked = pb.GetMessageRequest(message_id=id)
        answer = await self._upstream.unary(asked, pb.GetMessageResponse, self._authorization)
        return answer.message

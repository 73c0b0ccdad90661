"""The chat's HTTP API. It keeps nothing, so any copy of it can serve any request.

It has no sign-in. Before you open it to others, check that the caller owns `chat`, and keep
`/approvals` for your staff.
"""

from collections.abc import AsyncIterable, AsyncIterator
from contextlib import asynccontextmanager
from decimal import Decimal
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Header, HTTPException, Path, Request
from fastapi.responses import JSONResponse
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import BaseModel, Field

from turnwire import Client, Confirmation, Entry, Message, TurnwireError

STATUSES = {
    "INVALID_ARGUMENT": 400,
    "MESSAGE_NOT_FOUND": 404,
    "PROJECT_NOT_FOUND": 404,
    "ALREADY_SETTLED": 409,
    "REQUEST_ID_REUSED": 409,
    "LIMIT_EXCEEDED": 429,
}
PROJECT = "chats"

client = Client(project=PROJECT)
ChatName = Annotated[str, Path(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")]


class NewMessage(BaseModel):
    text: str = Field(min_length=1, max_length=10_000)


class Decision(BaseModel):
    approve: bool
    amount: Decimal | None = Field(None, gt=0, max_digits=12, decimal_places=2)


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    async with client:
        yield


app = FastAPI(title="Support chat", lifespan=lifespan)


@app.exception_handler(TurnwireError)
async def refused(request: Request, error: TurnwireError) -> JSONResponse:
    return JSONResponse({"detail": error.message}, STATUSES.get(error.reason, 503))


@app.post("/chats/{chat}/messages", status_code=202)
async def send(
    chat: ChatName, message: NewMessage, idempotency_key: Annotated[str | None, Header()] = None
) -> dict[str, str]:
    """Returns once the message is on disk. Sending it again with the same key is harmless."""
    request_id = f"{chat}.{idempotency_key}" if idempotency_key else None
    request = await client.request(chat, message.text, create="support", request_id=request_id)
    return {"id": request.id, "events": f"/chats/{chat}/messages/{request.id}/events"}


async def message_of_chat(chat: ChatName, id: str) -> Message:
    message = await client.message(id)
    if message.to != f"{PROJECT}/{chat}" or message.kind != "reply_required":
        raise HTTPException(404, "this chat has no such message")
    return message


@app.get("/chats/{chat}/messages/{id}/events", response_class=EventSourceResponse)
async def events(
    message: Annotated[Message, Depends(message_of_chat)],
    last_event_id: Annotated[str | None, Header()] = None,
) -> AsyncIterable[ServerSentEvent]:
    """All that happens for one message, up to its `reply`. `Last-Event-ID` resumes it."""
    try:
        async for entry in client.stream(message, after=last_event_id):
            if event := event_of(entry):
                name, data = event
                origin = {"turn": entry.turn_id, "step": entry.step}
                yield ServerSentEvent(id=entry.position, event=name, data=data | origin)
    except TurnwireError as error:
        yield ServerSentEvent(event="refused", data={"detail": error.message})


def event_of(entry: Entry) -> tuple[str, dict[str, Any]] | None:
    if entry.kind == "text":
        return "text", {"text": entry.text}
    if call := entry.tool_call:
        return "tool", {"name": call.name}
    if confirmation := entry.confirmation:
        return "approval", {"action": confirmation.action}
    if entry.turn and entry.turn.state == "lost" and entry.turn.unfinished_steps:
        # These steps will run again, so the page drops the text and tools that they showed.
        return "retract", {"steps": entry.turn.unfinished_steps}
    if reply := entry.reply:
        return "reply", {"outcome": reply.outcome, "text": reply.text}
    return None


@app.get("/approvals")
async def approvals() -> list[Confirmation]:
    return await client.confirmations(project=PROJECT)


@app.post("/approvals/{id}")
async def decide(id: str, decision: Decision) -> Confirmation:
    if not id.startswith(f"{PROJECT}:"):
        raise HTTPException(404, "there is no such approval")
    text = None if decision.amount is None else str(decision.amount)
    return await client.answer(id, approve=decision.approve, text=text)

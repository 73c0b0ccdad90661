"""A caller that uses the A2A SDK's own client."""

import ssl
import uuid
from contextlib import aclosing, asynccontextmanager

import grpc
import httpx2
from a2a.client import ClientCallContext, ClientConfig, ClientFactory
from a2a.types import a2a_pb2 as a2a
from google.protobuf.json_format import MessageToDict, ParseDict

TRUST = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # Loading the usual authorities is slow.
TRANSPORTS = ["JSONRPC", "HTTP+JSON", "GRPC"]
SUBMITTED, WORKING, INPUT_REQUIRED, COMPLETED, FAILED, CANCELED = (
    a2a.TaskState.Value(f"TASK_STATE_{name}")
    for name in ("SUBMITTED", "WORKING", "INPUT_REQUIRED", "COMPLETED", "FAILED", "CANCELED")
)


def message(*parts, to=None, **fields):
    """A part is its text, or its JSON form. `to` is a task."""
    parts = [{"text": part} if isinstance(part, str) else part for part in parts]
    form = {"message_id": uuid.uuid4().hex, "role": "ROLE_USER", "parts": parts}
    return ParseDict(form | ({"task_id": to.id} if to else {}) | fields, a2a.Message())


def text(holder):
    return "".join(part.text for part in holder.parts)


def reply(task):
    assert task.status.state == COMPLETED, task
    [part] = task.artifacts[-1].parts
    return part.text or MessageToDict(part.data)


class Caller:
    def __init__(self, plain, streaming, token):
        self.plain, self.streaming, self.token = plain, streaming, token
        headers = {"authorization": f"Bearer {token}"} if token else {}
        self.context = ClientCallContext(service_parameters=headers, timeout=60)

    async def send(self, *parts, configuration=None, **fields):
        sent = (
            parts[0] if parts and isinstance(parts[0], a2a.Message) else message(*parts, **fields)
        )
        request = a2a.SendMessageRequest(message=sent, configuration=configuration)
        [response] = [each async for each in self.plain.send_message(request, context=self.context)]
        return response.task

    async def start(self, *parts, **fields):
        return await self.send(*parts, configuration={"return_immediately": True}, **fields)

    def stream(self, *parts, **fields):
        request = a2a.SendMessageRequest(message=message(*parts, **fields))
        return self.streaming.send_message(request, context=self.context)

    def subscribe(self, task):
        request = a2a.SubscribeToTaskRequest(id=task.id)
        return self.streaming.subscribe(request, context=self.context)

    async def until_said(self, task, words):
        async with aclosing(self.subscribe(task)) as events:
            async for event in events:
                status = event.task.status if event.HasField("task") else event.status_update.status
                if words in text(status.message):
                    return status
        raise AssertionError(f"the task ended before it said {words!r}")

    async def get(self, task, **fields):
        request = a2a.GetTaskRequest(id=task.id, **fields)
        return await self.plain.get_task(request, context=self.context)

    async def list(self, **fields):
        return await self.plain.list_tasks(a2a.ListTasksRequest(**fields), context=self.context)

    async def cancel(self, task):
        return await self.plain.cancel_task(a2a.CancelTaskRequest(id=task.id), context=self.context)


@asynccontextmanager
async def calling(url, token, transport="JSONRPC", channel=grpc.aio.insecure_channel, verify=TRUST):
    async with httpx2.AsyncClient(trust_env=False, timeout=60, verify=verify) as http:
        clients = [
            await ClientFactory(
                ClientConfig(
                    streaming=streaming,
                    httpx_client=http,
                    grpc_channel_factory=channel,
                    supported_protocol_bindings=[transport],
                )
            ).create_from_url(url)
            for streaming in (False, True)
        ]
        async with clients[0], clients[1]:
            yield Caller(*clients, token)

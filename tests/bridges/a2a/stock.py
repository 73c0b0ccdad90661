"""A remote agent made of the A2A SDK's stock parts. It does as each message's first word says."""

import asyncio
import socket
from contextlib import asynccontextmanager, nullcontext

import uvicorn
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import a2a_pb2 as a2a
from starlette.applications import Starlette

from turnwire.gateway.a2a.parts import data_part


def words(text):
    return [a2a.Part(text=text)]


class Stock(AgentExecutor):
    def __init__(self):
        self.received, self.tokens = [], set()
        self.working, self.go_on, self.cancelled = (asyncio.Event() for _ in range(3))
        self.withholds_response = False
        self.store = InMemoryTaskStore()

    @property
    def texts(self):
        return [message.parts[0].text for message in self.received]

    async def execute(self, context, queue):
        self.received.append(message := context.message)
        text = context.get_user_input()
        task = TaskUpdater(queue, context.task_id, context.context_id)
        if text == "chat":
            answer = a2a.Message(message_id="1", role=a2a.ROLE_AGENT, parts=words("just a message"))
            return await queue.enqueue_event(answer)
        if not context.current_task:
            ids = {"id": context.task_id, "context_id": context.context_id}
            status = a2a.TaskStatus(state=a2a.TASK_STATE_SUBMITTED)
            await queue.enqueue_event(a2a.Task(**ids, status=status, history=[message]))
        if text == "ask":
            if not context.current_task:
                await task.add_artifact(words("a draft"), "draft", "draft")
            return await task.requires_input(task.new_agent_message(words("Which language?")))
        if text == "fail":
            return await task.failed(task.new_agent_message(words("no dictionary")))
        if not text:
            await task.add_artifact(list(message.parts))
            return await task.complete()
        await task.start_work(task.new_agent_message(words("translating")))
        await task.add_artifact(words("did "), "result", "result")
        if text == "slow":
            self.working.set()
            await self.go_on.wait()
        await task.add_artifact(words(text), "result", append=True, last_chunk=True)
        if text == "files":
            image = a2a.Part(raw=b"\x89PNG", filename="a.png", media_type="image/png")
            link = a2a.Part(url="https://example.com/b")
            await task.add_artifact([image, link, data_part({"n": 1})], name="extra")
        await task.complete()

    async def cancel(self, context, queue):
        self.cancelled.set()
        await TaskUpdater(queue, context.task_id, context.context_id).cancel()

    @asynccontextmanager
    async def serving(self, *, streaming=True, binding="JSONRPC", port=0):
        listener = socket.create_server(("127.0.0.1", port))
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        card = a2a.AgentCard(name="stock", capabilities={"streaming": streaming})
        card.supported_interfaces.add(
            url=self.url, protocol_binding=binding, protocol_version="1.0"
        )
        handler = DefaultRequestHandler(self, self.store, card)
        routes = [*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")]
        app = Starlette(routes=[*routes, *create_rest_routes(handler)])

        async def watched(scope, receive, send):
            self.tokens.add(dict(scope["headers"]).get(b"authorization"))
            is_withheld = self.withholds_response and scope["method"] == "POST"
            self.withholds_response &= not is_withheld
            await app(scope, receive, (lambda _: asyncio.sleep(0)) if is_withheld else send)

        settings = {"lifespan": "off", "log_config": None, "timeout_graceful_shutdown": 0.1}
        server = uvicorn.Server(uvicorn.Config(watched, ws="none", **settings))
        server.capture_signals = nullcontext
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield self
        finally:
            self.go_on.set()
            server.should_exit = True
            await running

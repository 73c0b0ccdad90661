"""The connection to one remote agent, and what its failures mean."""

import asyncio
import os
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, contextmanager
from typing import cast
from urllib.parse import urlsplit

import httpx2
from a2a.client import A2ACardResolver, Client, ClientCallContext, ClientConfig, ClientFactory
from a2a.client.errors import A2AClientError
from a2a.types import a2a_pb2 as a2a
from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH, TransportProtocol
from a2a.utils.errors import A2AError, InternalError, InvalidAgentResponseError
from google.protobuf.json_format import ParseError

from turnwire.bridges.agent import AgentRefused
from turnwire.bridges.config import AgentConfig
from turnwire.cli.text import excerpt
from turnwire.gateway.config import is_loopback

Events = AsyncGenerator[a2a.StreamResponse]

CALL_SECONDS = 60.0
SEND_SECONDS = 600.0
"""How long the response to a message may be silent. An agent may say nothing until it is done."""
RESPONSE_BYTES = 64 << 20
SEARCHED_TASKS = 1000
_BINDINGS = [TransportProtocol.JSONRPC.value, TransportProtocol.HTTP_JSON.value]


class Unreachable(Exception):
    """The call failed, and a later one may not. It may have arrived, unless `is_unsent`."""

    def __init__(self, text: str, *, is_unsent: bool) -> None:
        super().__init__(text)
        self.is_unsent = is_unsent


class Remote:
    """Its calls raise Unreachable, or AgentRefused from the agent's own error."""

    def __init__(self, name: str, config: AgentConfig) -> None:
        self.name, self.url = name, config.url.removesuffix(AGENT_CARD_WELL_KNOWN_PATH).rstrip("/")
        self.streams = False
        headers = {"accept-encoding": "identity"}
        if config.token_env:
            token = os.environ.get(config.token_env, "").strip()
            if not (token and token.isascii() and token.isprintable()):
                raise ValueError(f"agents.{name}.token_env: set {config.token_env} to the token")
            headers["authorization"] = f"Bearer {token}"
        self._http = httpx2.AsyncClient(
            headers=headers,
            timeout=httpx2.Timeout(CALL_SECONDS, connect=10),
            limits=httpx2.Limits(max_connections=None),
            trust_env=not is_loopback(urlsplit(self.url).hostname or ""),
            event_hooks={"response": [_bound]},
        )
        self._client: Client | None = None

    async def connect(self) -> Client:
        """Reads the card, unless it is known and no call has failed since."""
        if client := self._client:
            return client
        try:
            with self._failures():
                card = await A2ACardResolver(self._http, self.url).get_agent_card()
        except Unreachable as error:
            raise Unreachable(str(error), is_unsent=True) from None
        usable = [each for each in card.supported_interfaces if is_usable(self.url, each)]
        offered = ", ".join(f"{i.protocol_binding} at {i.url}" for i in card.supported_interfaces)
        card.ClearField("supported_interfaces")
        card.supported_interfaces.extend(usable)
        settings = ClientConfig(httpx_client=self._http, supported_protocol_bindings=_BINDINGS)
        try:
            self._client = client = ClientFactory(settings).create(card)
        except ValueError:
            raise AgentRefused(
                f"the card at {self.url} has no JSONRPC or HTTP+JSON interface on that host, with "
                f"that scheme. It has: {excerpt(offered, 500) or 'none'}"
            ) from None
        self.streams = card.capabilities.streaming
        return client

    async def send(self, message: a2a.Message) -> Events:
        client = await self.connect()
        request = a2a.SendMessageRequest(message=message)
        request.configuration.return_immediately = not self.streams
        events = client.send_message(request, context=ClientCallContext(timeout=SEND_SECONDS))
        with self._failures():
            async with aclosing(cast(Events, events)) as stream:
                async for event in stream:
                    yield event

    async def subscribe(self, task_id: str) -> Events:
        events = (await self.connect()).subscribe(a2a.SubscribeToTaskRequest(id=task_id))
        with self._failures():
            async with aclosing(cast(Events, events)) as stream:
                async for event in stream:
                    yield event

    async def get(self, task_id: str) -> a2a.Task:
        client = await self.connect()
        with self._failures():
            return await client.get_task(a2a.GetTaskRequest(id=task_id))

    async def cancel(self, task_id: str) -> None:
        client = await self.connect()
        with self._failures():
            await client.cancel_task(a2a.CancelTaskRequest(id=task_id))

    async def find(self, message_id: str, context_id: str, seconds: float) -> a2a.Task | None:
        """The task whose history has this message. It may take the agent a while to list it."""
        client = await self.connect()
        deadline = asyncio.get_running_loop().time() + seconds
        while True:
            request = a2a.ListTasksRequest(context_id=context_id, page_size=50, history_length=100)
            for _ in range(SEARCHED_TASKS // request.page_size):
                try:
                    with self._failures():
                        page = await client.list_tasks(request)
                except (AgentRefused, NotImplementedError):
                    return None
                for task in page.tasks:
                    if has_message(task, message_id):
                        return task
                if not page.next_page_token:
                    break
                request.page_token = page.next_page_token
            if asyncio.get_running_loop().time() > deadline:
                return None
            await asyncio.sleep(1)

    async def close(self) -> None:
        await self._http.aclose()

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except (A2AError, httpx2.HTTPError, ParseError, ValueError, TypeError) as error:
            cause = error.__cause__ or error
            status = cause.response.status_code if isinstance(cause, httpx2.HTTPStatusError) else 0
            said = str(error).partition("\nFor more information")[0]
            text = f"{self.name} at {self.url}: {excerpt(said, 1000)}"
            is_vague = isinstance(error, A2AClientError | InternalError | InvalidAgentResponseError)
            is_refusal = 300 <= status < 500 and status not in (408, 429)
            if is_refusal or (isinstance(error, A2AError) and not is_vague):
                raise AgentRefused(text) from error
            self._client = None
            never_left = isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout)
            raise Unreachable(text, is_unsent=never_left or status == 429) from None


def is_usable(url: str, interface: a2a.AgentInterface) -> bool:
    """A card must not lead requests, or the token, to a host that the config does not name."""
    try:
        ours, theirs = urlsplit(url), urlsplit(interface.url)
        hosts = {ours.hostname or "", theirs.hostname or ""}
    except ValueError:
        return False
    is_same_host = len(hosts) == 1 or all(map(is_loopback, hosts))
    return is_same_host and theirs.scheme in (ours.scheme, "https")


def has_message(task: a2a.Task, message_id: str) -> bool:
    return any(message.message_id == message_id for message in task.history)


async def _bound(response: httpx2.Response) -> None:
    if response.headers.get("content-encoding", "identity") != "identity":
        raise httpx2.DecodingError("the response is compressed, which was not asked for")
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _Bounded(response.stream)


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > RESPONSE_BYTES:
                raise httpx2.ReadError(f"the response is over {RESPONSE_BYTES} bytes")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()

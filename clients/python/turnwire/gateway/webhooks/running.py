"""Gives each webhook its mailbox and subscription, and keeps their couriers running."""

import asyncio
import hashlib
import logging
import secrets
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

from turnwire import Client, IssuedToken, Role, TurnwireError
from turnwire.gateway.config import Config
from turnwire.gateway.upstream import Upstream
from turnwire.gateway.webhooks.courier import TOKEN_PREFIX, Courier
from turnwire.gateway.webhooks.payloads import Payloads
from turnwire.gateway.webhooks.receiver import Receiver

log = logging.getLogger(__name__)

PROJECT = "turnwire-webhooks"
TOKEN_SECONDS = 24 * 3600.0
_OWN_ROLES = (Role.READ, Role.SEND, Role.WORK)
_SOURCE_LABEL = "config"
_PAUSE_SECONDS = 1.0
_STOP_SECONDS = 2.0


@asynccontextmanager
async def running_webhooks(config: Config, upstream: Upstream) -> AsyncIterator[None]:
    """If the server is up, events are being queued by the time that this is entered."""
    async with AsyncExitStack() as stack:
        receivers = {}
        for name, table in config.webhooks.items():
            receivers[name] = Receiver(name, table)
            stack.push_async_callback(receivers[name].close)
        operator = await stack.enter_async_context(upstream.own_client())
        webhooks = _Webhooks(config, upstream, operator, receivers)
        if receivers:
            await webhooks.subscribe_at_start()
        if config.path:
            task = asyncio.create_task(webhooks.run() if receivers else webhooks.tidy())
            stack.push_async_callback(asyncio.wait, [task], timeout=2 * _STOP_SECONDS)
            stack.callback(task.cancel)
        yield


class _Webhooks:
    def __init__(
        self, config: Config, upstream: Upstream, operator: Client, receivers: dict[str, Receiver]
    ) -> None:
        self._config = config
        self._upstream = upstream
        self._operator = operator
        self._receivers = receivers
        self._source = _source_of(config.path)
        self._is_subscribed = False

    async def subscribe_at_start(self) -> None:
        try:
            await self._subscribe()
        except TurnwireError as error:
            if error.reason != "UNAVAILABLE":
                needs = "the gateway needs a token with every role in every project"
                advice = f" ({needs})" if error.reason == "PERMISSION_DENIED" else ""
                text = f"the webhooks cannot be set up: {error.message}{advice}"
                raise TurnwireError("STARTUP_FAILED", text) from None

    async def run(self) -> None:
        """Starts afresh after any error, and when its token is half spent."""
        trouble = ""
        while True:
            try:
                if not self._is_subscribed:
                    await self._subscribe()
                async with self._own_token() as issued:
                    trouble = ""
                    await self._carry(issued.secret)
            except Exception as error:
                while isinstance(error, ExceptionGroup):
                    error = error.exceptions[0]
                if str(error) != trouble:
                    trouble = str(error)
                    is_bug = not isinstance(error, TurnwireError)
                    log.warning("webhooks wait: %s", trouble, exc_info=error if is_bug else None)
                self._is_subscribed = False
                await asyncio.sleep(_PAUSE_SECONDS)

    async def tidy(self) -> None:
        """The file has no webhook, but may have had. Its gateway need not have a token at all."""
        with suppress(TurnwireError):
            await self._unsubscribe_removed()

    async def _subscribe(self) -> None:
        operator = self._operator
        own = (await operator.server_info()).token
        if own and (own.projects or not {*_OWN_ROLES, Role.OPERATE} <= {*own.roles}):
            raise TurnwireError("PERMISSION_DENIED", f"the token {own.name} is too narrow")
        for name, table in self._config.webhooks.items():
            mailbox, labels = _mailbox(name), {_SOURCE_LABEL: self._source}
            try:
                await operator.create_session(mailbox, labels=labels)
            except TurnwireError as error:
                if error.reason != "SESSION_EXISTS":
                    raise
            await operator.update_session(mailbox, labels=labels)
            await operator.set_subscription(mailbox, events=table.events, projects=table.projects)
        await self._unsubscribe_removed()
        self._is_subscribed = True

    async def _unsubscribe_removed(self) -> None:
        """Only those that came from this file: another gateway may have webhooks of its own."""
        wanted = set(map(_mailbox, self._config.webhooks))
        subscribed = {one.mailbox for one in await self._operator.subscriptions()} - wanted
        if any(mailbox.startswith(f"{PROJECT}/") for mailbox in subscribed):
            for one in await self._operator.sessions(PROJECT, labels={_SOURCE_LABEL: self._source}):
                if one.name in subscribed:
                    await self._operator.set_subscription(one.name, events=())

    @asynccontextmanager
    async def _own_token(self) -> AsyncIterator[IssuedToken]:
        """It expires, so that the one that a killed gateway leaves goes by itself."""
        name = TOKEN_PREFIX + secrets.token_hex(4)
        issued = await self._operator.create_token(name, roles=_OWN_ROLES, expires=TOKEN_SECONDS)
        try:
            yield issued
        finally:
            with suppress(TurnwireError, TimeoutError):
                async with asyncio.timeout(_STOP_SECONDS):
                    await self._operator.revoke_token(name)

    async def _carry(self, secret: str) -> None:
        payloads = Payloads(self._upstream, secret)
        async with self._upstream.client(secret) as client:
            with suppress(TimeoutError):
                async with asyncio.timeout(TOKEN_SECONDS / 2), asyncio.TaskGroup() as tasks:
                    for name, receiver in self._receivers.items():
                        tasks.create_task(Courier(client, _mailbox(name), payloads, receiver).run())


def _mailbox(name: str) -> str:
    return f"{PROJECT}/{name}"


def _source_of(path: Path | None) -> str:
    where = f"{socket.gethostname()} {path and path.resolve()}"
    return hashlib.sha256(where.encode(errors="backslashreplace")).hexdigest()[:16]

"""The asyncio client."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Self, Unpack
from weakref import WeakSet

from turnwire._client.events import Events
from turnwire._client.history import History
from turnwire._client.holds import Holds
from turnwire._client.mail import Mail
from turnwire._client.operations import Operations
from turnwire._client.policies import Policies
from turnwire._client.questions import Questions
from turnwire._client.subscriptions import Subscriptions
from turnwire._options import Addresses, Options
from turnwire._wire.channel import AsyncChannel, Channel
from turnwire._wire.endpoint import Endpoint
from turnwire._wire.wire import Wire

RETRY_SECONDS = 30.0
# How long closing waits for a timer's callback, which may itself be what is closing the client.
CALLBACK_SECONDS = 1.0


class Client(Mail, Questions, Events, History, Holds, Policies, Subscriptions, Operations):
    """A connection to a Turnwire server, for one event loop.

    It connects on first use, and reconnects and retries by itself. Concurrent calls share
    frames. Given a turn's token or a session token, it acts as that turn.
    """

    _channel_type: Callable[[Endpoint, str], Channel] = AsyncChannel

    def __init__(
        self,
        address: Addresses | None = None,
        *,
        token: str | None = None,
        **options: Unpack[Options],
    ) -> None:
        endpoint = Endpoint(address, token, options)
        retry_seconds = options.get("retry_seconds", RETRY_SECONDS)
        self._wire = Wire(endpoint, retry_seconds, self._channel_type)
        self._project = endpoint.project
        self._receivers = set()
        self._watchers = WeakSet()
        self._timers = set()

    @property
    def address(self) -> str:
        """The server's address, or its addresses with commas between."""
        return ",".join(self._wire.connection.endpoint.addresses)

    async def close(self) -> None:
        """Stops feeds and timers, returns unsettled mail, and lets calls under way finish."""
        if self._wire.connection.process.is_another:
            return  # All that is open is the parent's, which goes on using it.
        await asyncio.sleep(0)  # An acknowledgement that was just handed to a task goes first.
        timers, watchers = list(self._timers), list(self._watchers)
        for timer in timers:
            timer.cancel()
        for watcher in watchers:
            watcher.stop()
        for receiver in list(self._receivers):
            receiver.leave()
        await self._wire.close()
        # The caller may close its event loop next, so no task of this client may be left on it.
        with suppress(TimeoutError):
            async with asyncio.timeout(CALLBACK_SECONDS):
                for watcher in watchers:
                    await watcher.stopped()
                for timer in timers:
                    await timer.stopped()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

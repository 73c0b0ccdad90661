"""A worker's `Attach` call, on a connection of its own: gives each grant once, and can end them."""

import asyncio
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from turnwire._errors import TurnwireError
from turnwire._wire.blocking_channel import BlockingChannel
from turnwire._wire.calls import Subscription
from turnwire._wire.wire import Wire
from turnwire._worker.leases import Leases
from turnwire_api import v1 as pb

# After a break, or from another node of a cluster, a last grant can follow the server's answer.
LINGER_SECONDS = 0.25
_POLL_SECONDS = 0.02


class Grants:
    def __init__(
        self,
        calls: Wire,
        request: pb.AttachRequest,
        leases: Leases,
        running: Collection[str],
        on_event: Callable[[pb.AttachResponse], None],
    ) -> None:
        tapped = partial(BlockingChannel, tap=leases.observe)
        self.wire = Wire(calls.connection.endpoint, calls.connection.retry_seconds, tapped)
        self.refused: asyncio.Future[TurnwireError] = asyncio.get_running_loop().create_future()
        self._request, self._leases, self._running = request, leases, running
        self._on_event = on_event
        self._subscriptions: list[Subscription] = []
        self._is_declining = False
        self._is_old_server = False  # 0.1.0 knows nothing of `draining`, and would go on granting.
        self._given: set[str] = set()
        self._declined: asyncio.Future[None] = self.refused.get_loop().create_future()

    def open(self) -> None:
        exchange = self.wire.response
        subscription = Subscription(exchange.next_id(), self._attach, self._take, self._refuse)
        self._subscriptions.append(subscription)
        exchange.submit(subscription)

    async def decline(self, *, linger: bool = False) -> None:
        """Returns once no grant is on its way, or the connection is down. Cancels still come."""
        if self.refused.done():
            return
        if not self._is_declining:
            self._is_declining = True
            self._given.update(self._running)
            # The new call replaces the first. Abandoning that would drop a grant in mid-commit.
            self._subscriptions[0].wanted = False
            if not self._is_old_server:
                self.open()
        if not self._is_old_server:
            await self._while_connected(self._declined)
        if self._is_old_server:
            self._abandon()
            request = pb.RenewLeasesRequest(worker_id=self._request.worker_id)
            answer = self.wire.response.call(renew_leases=request)
            try:
                await self._while_connected(answer)
            finally:
                if not answer.cancel():
                    answer.exception()  # A refusal marks the end of the grants just as well.
        if linger:
            await asyncio.sleep(LINGER_SECONDS)

    async def _while_connected(self, awaited: asyncio.Future[Any]) -> None:
        while self.wire.response.connected and not (awaited.done() or self.refused.done()):
            await asyncio.wait([awaited], timeout=_POLL_SECONDS)

    def _abandon(self) -> None:
        for subscription in self._subscriptions:
            self.wire.response.abandon(subscription.id)

    def _attach(self) -> dict[str, Any]:
        self._request.draining = self._is_declining
        self._request.turn_ids[:] = self._running
        return {"attach": self._request}

    def _refuse(self, error: TurnwireError) -> None:
        if not self.refused.done():
            self.refused.set_result(error)

    def _take(self, result: pb.Result) -> None:
        event = result.attach
        if event.HasField("grant"):
            id = event.grant.turn.id
            self._is_old_server = not event.grant.next_piece
            if id in self._running:
                return
            if self._is_declining:
                # The server repeats those that crossed the second call, even if they have ended.
                if id in self._given:
                    self._leases.ids.discard(id)
                    return
                self._given.add(id)
                if self._is_old_server:
                    self._abandon()
        elif result.id != self._subscriptions[0].id and not self._declined.done():
            self._declined.set_result(None)
        self._on_event(event)

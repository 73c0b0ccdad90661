"""Drains one webhook's mailbox."""

import asyncio
import logging
import random
import re
from datetime import UTC, datetime, timedelta

from pydantic import ValidationError

from turnwire import Client, Delivery, TurnwireError
from turnwire.gateway.refusals import Refused
from turnwire.gateway.webhooks.payloads import Notification, Payloads
from turnwire.gateway.webhooks.receiver import Receiver, Undelivered

log = logging.getLogger(__name__)

AT_ONCE = 8
RETRIES = 84
"""With pauses that double from a second to an hour, these last three days."""
FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 3600.0
TOKEN_PREFIX = "gateway-webhooks-"

_TRUSTED = re.compile(rf"@(turnwire|{TOKEN_PREFIX}[0-9a-f]+)")
_LOST_LEASE = ("STALE_DELIVERY", "WRONG_STATE", "MESSAGE_NOT_FOUND")


class Courier:
    def __init__(
        self, client: Client, mailbox: str, payloads: Payloads, receiver: Receiver
    ) -> None:
        self._client = client
        self._mailbox = mailbox
        self._payloads = payloads
        self._receiver = receiver
        self._own_name = ""
        self._is_failing = False

    async def run(self) -> None:
        """Ends only with an error, such as when its token is revoked or its mailbox deleted."""
        own = (await self._client.server_info()).token  # Under --no-auth it is the operator's.
        self._own_name = f"@{own.name}" if own else ""
        feed = self._client.receive(self._mailbox, window=AT_ONCE, renew=True)
        async with feed, asyncio.TaskGroup() as tasks:
            async for delivery in feed:
                tasks.create_task(self._take(delivery))
            raise TurnwireError("CLOSED", f"{self._mailbox} gives no more mail")

    async def _take(self, delivery: Delivery) -> None:
        try:
            notification = self._read(delivery)
            if notification is None or await self._carry(delivery, notification):
                await delivery.ack()
            else:
                await delivery.nack()  # Once its attempts are used up, it is a dead letter.
        except TurnwireError as error:
            if error.reason not in _LOST_LEASE:
                raise

    def _read(self, delivery: Delivery) -> Notification | None:
        """Whoever may send to the mailbox must not get a payload signed by doing so."""
        try:
            if _TRUSTED.fullmatch(delivery.sender) or delivery.sender == self._own_name:
                return Notification.model_validate(delivery.body)
        except ValidationError:
            pass
        log.warning("%s is no notification, and has been dropped", delivery.id)
        return None

    async def _carry(self, delivery: Delivery, notification: Notification) -> bool:
        """Returns False if it has failed, and no retry is left."""
        is_last = notification.failures >= RETRIES
        if delivery.attempts > 1 and not is_last:
            # A gateway died with it. A fresh copy keeps a few restarts from making a dead letter.
            await self._send_again(notification, 0)
            return True
        try:
            if (payload := await self._payloads.of(notification)) is not None:
                await self._receiver.post(notification.webhook_id, payload)
                self._note(None)
        except (Undelivered, Refused) as error:
            self._note(error)
            if is_last:
                return False
            asked = error.retry_after if isinstance(error, Undelivered) else 0.0
            pause = FIRST_PAUSE_SECONDS * 2**notification.failures * random.uniform(0.9, 1.1)
            notification.failures += 1
            await self._send_again(notification, max(pause, asked))
        return True

    async def _send_again(self, notification: Notification, pause: float) -> None:
        later = datetime.now(UTC) + timedelta(seconds=min(pause, LONGEST_PAUSE_SECONDS))
        body = notification.model_dump(mode="json")
        await self._client.tell(self._mailbox, body, deliver_at=later if pause else None)

    def _note(self, error: Exception | None) -> None:
        """Logs only a change, since an outage fails every event many times."""
        name = self._mailbox.partition("/")[2]
        if error and not self._is_failing:
            log.warning("the webhook %s failed, and will be retried: %s", name, error)
        elif self._is_failing and not error:
            log.warning("the webhook %s works again", name)
        self._is_failing = error is not None

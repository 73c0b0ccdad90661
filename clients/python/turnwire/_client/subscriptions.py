"""Subscriptions, by which the server mails a plain mailbox about events."""

from collections.abc import Iterable
from dataclasses import dataclass

from turnwire._client.base import Base
from turnwire._enums import Topic, TopicWord, wire_name
from turnwire._reading import read
from turnwire._requests import build
from turnwire._sender import names
from turnwire_api import v1 as pb


@dataclass(frozen=True, slots=True)
class Subscription:
    mailbox: str
    events: list[Topic]
    projects: list[str]
    """Empty for every project."""


class Subscriptions(Base):
    async def set_subscription(
        self, mailbox: str, *, events: Iterable[TopicWord], projects: Iterable[str] = ()
    ) -> None:
        """Replaces a plain mailbox's subscription, or with no `events` removes it.

        The mailbox gets `{"event": ..., "id": ..., "at": ...}` for each such event of `projects`,
        or of every project. That mail is stored in the event's own commit.
        """
        subscription = build(
            pb.Subscription,
            mailbox=self._qualify(mailbox),
            events=[wire_name(Topic, event) for event in names("events", events)],
            projects=names("projects", projects),
        )
        request = pb.SetSubscriptionRequest(subscription=subscription)
        await self._wire.unary(request, pb.SetSubscriptionResponse)

    async def subscriptions(self) -> list[Subscription]:
        """Every subscription, those of webhooks too. A pure read."""
        request = pb.ListSubscriptionsRequest()
        response = await self._wire.unary(request, pb.ListSubscriptionsResponse)
        return [read(Subscription, one) for one in response.subscriptions]

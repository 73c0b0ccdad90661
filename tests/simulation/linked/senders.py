"""A client that sends mail, near and over the link, and follows each request to its end."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

import grpc

from tests.simulation.linked.loop import now
from tests.simulation.linked.record import Endings, Novelty
from tests.simulation.linked.responders import BOT, BOX, check_reply
from tests.simulation.linked.site import Refused
from turnwire_api import v1 as pb

DESK = "p/desk"
PATIENCE_SECONDS = 60.0


@dataclass
class Sent:
    text: str
    far_end: object
    at: float
    id: str = ""
    accepted_at: float = 0.0
    withdrawn: bool = False


class Sender:
    def __init__(self, site, record, dice):
        self._site, self._record, self._dice = site, record, dice
        self._requests, self._tells = [], []

    async def send(self):
        site, dice = self._site, self._dice
        sent = Sent(dice.id(), dice.pick(site, site.peer, site.peer), now())
        is_request = dice.chance(0.8)
        to = dice.pick(BOT, BOX, BOX) if is_request else BOX
        receipt = await site.call(
            "Send",
            to=to if sent.far_end is site else f"{to}@{site.peer.name}",
            sender=DESK,
            kind=pb.KIND_REPLY_REQUIRED if is_request else pb.KIND_INFORMATIONAL,
            body={"text": sent.text},
            request_id=sent.text,
        )
        sent.id, sent.accepted_at = receipt.message.id, now()
        self._record.require_one_meaning(site, sent.id, sent.text)
        (self._requests if is_request else self._tells).append(sent)
        if is_request:
            await self._follow(sent)

    async def review(self, told):
        """Once faults stop, it asks about everything again: a restore can reopen a request."""
        waits = [self._record.spawn(self._wait(sent)) for sent in self._requests]
        if waits:
            await asyncio.wait(waits, timeout=PATIENCE_SECONDS)
        for sent, wait in zip(self._requests, waits, strict=True):
            self._record.require(wait.done(), Endings, f"{self._name(sent)} never ends")
        for sent in self._tells:
            has_arrived = sent.text in told or self._met_a_restore(sent)
            self._record.require(has_arrived, Novelty, f"{self._name(sent)} never arrives")

    async def _follow(self, sent):
        if self._dice.chance(0.15):
            await asyncio.sleep(self._dice.pick(0.0, 0.5, 3.0))
            sent.withdrawn = True
            with suppress(Refused):
                await self._site.call("Withdraw", message_id=sent.id)
        await self._wait(sent)

    async def _wait(self, sent):
        record, name = self._record, self._name(sent)
        try:
            (reply,) = (await self._site.call("Wait", message_ids=[sent.id])).replies
        except Refused as refused:
            pasts = self._site.lost_pasts
            was_lost = any(start < sent.accepted_at and sent.at < end for start, end in pasts)
            is_unknown = refused.code == grpc.StatusCode.NOT_FOUND
            record.require(was_lost and is_unknown, Novelty, f"{name} is refused: {refused}")
            record.note("an id of the lost past is not found")
            return
        check_reply(record, sent.text, reply)
        if reply.outcome != pb.OUTCOME_OK and not sent.withdrawn:
            ending = f"{name} ends {pb.Outcome.Name(reply.outcome)}: {reply.error}"
            record.require(self._met_a_restore(sent), Novelty, ending)
            record.require("restored" in reply.error, Endings, f"{ending}, which is not the cause")
            record.note("a request fails because of a restore")

    def _met_a_restore(self, sent):
        return any(site.was_restored_since(sent.at) for site in (self._site, sent.far_end))

    def _name(self, sent):
        return f"{sent.text} ({sent.id} of {self._site.name})"

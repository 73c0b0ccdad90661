"""A worker and a receiver that are slow to answer, and so hold old ids across a restore."""

import asyncio
from contextlib import suppress

from tests.simulation.linked.record import LostPast
from tests.simulation.linked.site import LIMITS, Refused
from turnwire_api import v1 as pb

BOT, BOX = "p/bot", "p/box"


def answer_to(text):
    return f"re: {text}"


def check_reply(record, text, reply):
    is_its_own = reply.outcome != pb.OUTCOME_OK or reply.body.text == answer_to(text)
    record.require(is_its_own, LostPast, f"{text} was answered {reply.body.text!r}")


class Worker:
    """`handle` is given each grant, and returns the fields that end its turn."""

    def __init__(self, site, record, agent, handle):
        self._site, self._record, self._agent, self._handle = site, record, agent, handle
        self._turns = {}
        record.spawn(self._attach())
        record.spawn(self._renew())

    async def _attach(self):
        def request():
            return pb.AttachRequest(agent=self._agent, worker_id=self._agent, turn_ids=self._turns)

        async for event in self._site.listen("Attach", request):
            if event.HasField("grant"):
                grant, turn = event.grant, event.grant.turn
                meaning = f"a turn of {turn.session} for {grant.message.body.text!r}"
                self._record.require_one_meaning(self._site, turn.id, meaning)
                self._turns[turn.id] = self._record.spawn(self._run(grant))

    async def _run(self, grant):
        with suppress(Refused):
            await self._site.call(
                "EndTurn", turn_token=grant.turn_token, **await self._handle(grant)
            )
        self._turns.pop(grant.turn.id, None)

    async def _renew(self):
        while True:
            await asyncio.sleep(LIMITS.lease_seconds / 3)
            if self._turns:
                await self._site.call("RenewLeases", worker_id=self._agent, ids=self._turns)


class Responders:
    def __init__(self, site, record, dice):
        self.told = set()
        """The texts of all the mail that has reached its mailbox."""
        self._site, self._record, self._dice = site, record, dice
        Worker(site, record, "bot", self._take_turn)
        record.spawn(self._receive())

    async def _take_turn(self, grant):
        await self._think()
        if self._dice.chance(0.2):
            text, to = self._dice.id(), f"{BOX}@{self._site.peer.name}"
            fields = {"to": to, "body": {"text": text}, "request_id": text}
            asked = await self._site.call("Ask", request={"turn_token": grant.turn_token, **fields})
            check_reply(self._record, text, asked.reply)
        body = {"text": answer_to(grant.message.body.text)}
        return {"state": pb.TURN_STATE_COMPLETED, "body": body}

    async def _receive(self):
        request = pb.ReceiveRequest(sessions=[BOX], receiver_id="r")
        async for response in self._site.listen("Receive", lambda: request):
            for message in response.messages:
                self._record.require_one_meaning(self._site, message.id, message.body.text)
                self.told.add(message.body.text)
                self._record.spawn(self._settle(message))

    async def _settle(self, message):
        await self._think()
        with suppress(Refused):
            if message.reply_expected:
                fields = {"body": {"text": answer_to(message.body.text)}, "receiver_id": "r"}
                await self._site.call("Reply", message_id=message.id, **fields)
            else:
                await self._site.call("Acknowledge", message_ids=[message.id], receiver_id="r")

    async def _think(self):
        await asyncio.sleep(self._dice.pick(0.0, 0.1, 1.0, 2.5))

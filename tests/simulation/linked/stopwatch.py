"""A client that times, in true time, whatever the server is asked to do after a while."""

import asyncio
from collections import defaultdict
from contextlib import suppress

from tests.simulation.linked.loop import now
from tests.simulation.linked.record import Lengths
from tests.simulation.linked.responders import Worker
from tests.simulation.linked.senders import DESK
from tests.simulation.linked.site import LIMITS, Refused
from turnwire_api import v1 as pb

UNSERVED = "p/unserved"
_EARLY_SECONDS, _LATE_SECONDS = 0.1, 1.5


class Stopwatch:
    def __init__(self, site, record, dice, far_deadlines):
        self._unserved = f"{UNSERVED}@{site.peer.name}" if far_deadlines else UNSERVED
        self._site, self._record, self._dice = site, record, dice
        self._grants, self._seen = defaultdict(asyncio.Queue), set()
        Worker(site, record, "timed", self._take_turn)

    async def time_everything(self):
        measures = (self._deadline, self._ttl, self._timer, self._retry)
        await asyncio.gather(*map(self._measure, measures))

    async def _measure(self, measure):
        started = now()
        try:
            await measure(self._dice.pick(1, 3))
        except Refused:
            if not self._site.was_restored_since(started):
                raise

    async def _deadline(self, seconds):
        await self._unanswered("a deadline", self._unserved, seconds, deadline={"seconds": seconds})

    async def _ttl(self, seconds):
        """Only the far end sees a ttl run out, so over a link the news of it could be late."""
        await self._unanswered("a ttl", UNSERVED, seconds, ttl={"seconds": seconds})

    async def _unanswered(self, what, to, seconds, **fields):
        started, id = now(), await self._request(to, **fields)
        await self._time(what, started, seconds, self._site.call("Wait", message_ids=[id]))

    async def _timer(self, seconds):
        started, session = now(), await self._new_session()
        length = {"seconds": seconds}
        await self._site.call("SetTimer", session=session, name="t", delay=length, interval=length)
        if await self._time("a delay", started, seconds, self._grants[session].get()):
            # A grant can be late, so only the sum of the two lengths is a lower bound.
            fires_again = self._grants[session].get()
            await self._time("an interval", started, seconds, fires_again, least=2 * seconds)
        await self._site.call("SetTimer", session=session, name="t")

    async def _retry(self, _):
        started, session = now(), await self._new_session()
        await self._request(session)
        if await self._time("a first attempt", started, 0, self._grants[session].get()):
            retried = self._grants[session].get()
            await self._time("a retry", started, LIMITS.max_backoff_seconds, retried, least=0)

    async def _time(self, what, started, seconds, happening, least=None):
        """A server cannot know how long it was down, so after a restart it may count anew."""
        site, asked_at, set_back = self._site, now(), self._site.set_back
        task = asyncio.ensure_future(happening)
        while not task.done() and now() < max(asked_at, site.up_since) + seconds + _LATE_SECONDS:
            await asyncio.wait([task], timeout=_LATE_SECONDS / 4)
        is_over, took = not task.cancel(), now() - started
        with suppress(asyncio.CancelledError):
            await task
        if site.was_restored_since(started) or site.peer.was_restored_since(started):
            return False
        is_early = took < (seconds if least is None else least) - _EARLY_SECONDS
        verdict = f"{'ended' if is_over else 'goes on'} after {took:.1f} s"
        evidence = f"{what} of {seconds} s on {site.name} {verdict}"
        self._record.require(is_over and not is_early, Lengths, evidence)
        if site.set_back != set_back:
            self._record.note(f"the clock steps back during {what}")
        return is_over

    async def _take_turn(self, grant):
        """It loses the first attempt at each request."""
        if grant.turn.id not in self._seen:
            self._seen.add(grant.turn.id)
            self._grants[grant.turn.session].put_nowait(grant)
        is_lost = grant.turn.message_id and grant.turn.attempt == 1
        return {"state": pb.TURN_STATE_LOST if is_lost else pb.TURN_STATE_COMPLETED}

    async def _new_session(self):
        name = f"p/{self._dice.id()}"
        await self._site.call("CreateSession", name=name, agent="timed")
        return name

    async def _request(self, to, **fields):
        text = self._dice.id()
        fields |= {"kind": pb.KIND_REPLY_REQUIRED, "body": {"text": text}, "request_id": text}
        return (await self._site.call("Send", to=to, sender=DESK, **fields)).message.id

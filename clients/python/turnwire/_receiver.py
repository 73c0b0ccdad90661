"""Takes mail from plain mailboxes, and keeps the leases of what it holds."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from turnwire._bodies import Body, as_received, encode_body
from turnwire._deliveries import Deliveries, Delivery
from turnwire._errors import TurnwireError, from_refusal
from turnwire._message import Message, by_project, project_of
from turnwire._requests import build
from turnwire._runs import members
from turnwire._times import from_duration
from turnwire._wire.calls import Acknowledgements, Subscription
from turnwire._wire.wire import CLOSE_SECONDS, Wire
from turnwire_api import v1 as pb

ACKS_PER_CALL = 1000


async def settle(wire: Wire, holder: str, id: str, body: Body | None, error: str | None) -> Message:
    """Replies to a request that a receiver or a worker holds."""
    request = build(
        pb.ReplyRequest,
        message_id=id,
        body=encode_body(body),
        error=None if error is None else error or "failed",
        receiver_id=holder,
        request_id=wire.new_id(),
    )
    kept = as_received(body, request.body)
    return Message((await wire.response.call(reply=request)).reply.message, kept)


class Receiver:
    def __init__(
        self,
        wire: Wire,
        sessions: Sequence[str],
        window: int | None,
        renew: bool,
        unfinished: set["Receiver"],
    ) -> None:
        # A bad argument must fail here, and not at the first message.
        build(pb.ReceiveRequest, sessions=sessions, window=window)
        self._wire = wire
        self._id = wire.new_id()
        self._sessions = sessions
        self._window = window
        self._renews_all = renew
        self._unfinished = unfinished
        self._subscriptions: dict[str, Subscription] = {}
        self._lanes: tuple[deque[Delivery], ...] = (deque(), deque(), deque())
        self._prefetched: set[str] = set()
        self._unsettled: set[str] = set()
        self._latest: list[str] = []
        self._acks: dict[str, Acknowledgements] = {}
        self._arrived = asyncio.Event()
        self._error: TurnwireError | None = None
        self._stopped = False
        self._lease = 0.0
        self._renewal: asyncio.TimerHandle | None = None
        self._updates: set[asyncio.Future[pb.Result]] = set()

    async def next(self) -> Delivery:
        self._latest.clear()
        while not self._stopped:
            for lane in self._lanes:
                while lane:
                    if self._hand_over(delivery := lane.popleft()):
                        return delivery
            if self._subscriptions:
                self._arrived.clear()
                await self._arrived.wait()
            else:
                await self._subscribe()
        if (error := self._error) is not None:
            self._error = None
            raise error
        raise StopAsyncIteration

    def take(self, limit: int) -> list[Delivery]:
        """Hands the application what has already arrived."""
        taken: list[Delivery] = []
        for lane in self._lanes:
            while lane and len(taken) < limit:
                if self._hand_over(delivery := lane.popleft()):
                    taken.append(delivery)
        return taken

    def _hand_over(self, delivery: Delivery) -> bool:
        if (id := delivery._id) not in self._prefetched:
            return False
        self._prefetched.remove(id)
        self._unsettled.add(id)
        self._latest.append(id)
        return True

    async def acknowledge_all(self, ids: list[str]) -> None:
        requests = (
            build(pb.AcknowledgeRequest, receiver_id=self._id, message_ids=some)
            for some in by_project(ids).values()
        )
        calls = [self._wire.response.call(acknowledge=request) for request in requests]
        self._unsettled.difference_update(ids)
        self._let_go("")
        for result in await asyncio.gather(*calls):
            for refusal in result.acknowledge.refusals.values():
                raise from_refusal(refusal)

    def acknowledge(self, id: str) -> asyncio.Future[None]:
        project = project_of(id)
        acks = self._acks.get(project)
        if acks is None or acks.sealed or len(acks.ids) == ACKS_PER_CALL:
            acks = Acknowledgements(self._wire.response.next_id(), self._id)
            self._wire.response.submit(acks)
            self._acks[project] = acks
        waiter = asyncio.get_running_loop().create_future()
        acks.ids.append(id)
        acks.waiters.append(waiter)
        self._let_go(id)
        return waiter

    async def reply(self, id: str, body: Body | None, error: str | None) -> Message:
        reply = await settle(self._wire, self._id, id, body, error)
        self._let_go(id)
        return reply

    async def give_back(self, id: str) -> None:
        self._let_go(id)
        await self._update(project_of(id), return_ids=[id])

    def stop(self) -> None:
        """Ends the streams. What the application has seen keeps its lease, and can be settled."""
        if self._stopped:
            return
        self._stopped = True
        self._arrived.set()
        self._prefetched.clear()
        seen = by_project(self._unsettled)
        for project, subscription in self._subscriptions.items():
            if self._wire.response.connected:
                closing = self._update(project, renew_ids=seen[project], close=True)
                closing.add_done_callback(partial(self._unsubscribe, subscription))
            else:
                self._unsubscribe(subscription)
        self._let_go("")

    def leave(self) -> None:
        """The client is closing, so nothing more will be settled."""
        self.stop()
        if self._wire.response.connected:
            for project, ids in by_project(self._unsettled).items():
                self._update(project, return_ids=ids)
        self._unsettled.clear()
        self._let_go("")

    async def stopped(self) -> None:
        if self._updates:
            await asyncio.wait(self._updates, timeout=CLOSE_SECONDS)

    async def _subscribe(self) -> None:
        self._unfinished.add(self)
        # This wait also lets a feed that was just dropped return its mail first.
        request = pb.GetServerRequest()
        try:
            server = await self._wire.unary(request, pb.GetServerResponse, patient=True)
        except TurnwireError:
            if self._stopped:
                return
            self._unfinished.discard(self)
            raise
        if self._stopped or self._subscriptions:
            return
        projects = defaultdict(list)
        for session in self._sessions:
            projects[session.rpartition("/")[0] or server.default_project].append(session)
        for project, sessions in projects.items():
            receive = build(
                pb.ReceiveRequest,
                sessions=sessions,
                receiver_id=self._id,
                window=self._window,
                compact=True,
            )
            id = self._wire.response.next_id()
            subscription = Subscription(id, partial(dict, receive=receive), self._take, self._fail)
            self._subscriptions[project] = subscription
            self._wire.response.submit(subscription)

    def _unsubscribe(self, subscription: Subscription, _: object = None) -> None:
        self._wire.response.abandon(subscription.id)
        self._wire.response.forget(subscription.id)

    def _take(self, result: pb.Result) -> None:
        if self._stopped:
            return
        if result.receive.HasField("lease"):
            self._lease = from_duration(result.receive.lease)
            self._renew_later()
        responses, work, ambient = self._lanes
        for run in result.receive.runs:
            if run.shared.kind == pb.KIND_REPLY_REQUIRED:
                lane = work
            else:
                lane = responses if run.shared.in_reply_to else ambient
            for index, id in members(run):
                if id not in self._prefetched:
                    self._prefetched.add(id)
                    lane.append(Delivery(run, index, id, self))
        self._arrived.set()

    def _fail(self, error: TurnwireError) -> None:
        if not self._stopped:
            self._error = error
            self.stop()

    def _let_go(self, id: str) -> None:
        self._unsettled.discard(id)
        self._prefetched.discard(id)
        if self._stopped and not self._unsettled:
            self._unfinished.discard(self)
            if self._renewal:
                self._renewal.cancel()

    def _renew_later(self) -> None:
        if self._renewal:
            self._renewal.cancel()
        self._renewal = asyncio.get_running_loop().call_later(self._lease / 3, self._renew)

    def _renew(self) -> None:
        if self._stopped and not self._renews_all:
            # The leases are left to run out, and after that there is nothing to return.
            asyncio.get_running_loop().call_later(self._lease, self._unfinished.discard, self)
            return
        in_hand = self._unsettled if self._renews_all else self._unsettled & set(self._latest)
        if self._wire.response.connected:
            for project, ids in by_project(self._prefetched | in_hand).items():
                self._update(project, renew_ids=ids)
        self._renew_later()

    def _update(self, project: str, **change: object) -> asyncio.Future[pb.Result]:
        request = {"receiver_id": self._id, "project": project, **change}
        update = self._wire.response.call(update_deliveries=request)
        self._updates.add(update)
        update.add_done_callback(self._updated)
        return update

    def _updated(self, update: asyncio.Future[pb.Result]) -> None:
        self._updates.discard(update)
        with suppress(asyncio.CancelledError):
            update.exception()  # A lease that is not renewed runs out, and the mail returns.


class Batcher:
    def __init__(self, receiver: Receiver) -> None:
        self._receiver = receiver
        self.stop = receiver.stop
        self.stopped = receiver.stopped

    async def next(self) -> Deliveries:
        first = await self._receiver.next()
        return Deliveries([first, *self._receiver.take(ACKS_PER_CALL - 1)], self._receiver)

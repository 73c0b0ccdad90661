"""A project that is large in every way at once, and the calls that build and use it.

It speaks only the public protocol, so the cost test and the `stalls` benchmark share it. `build`
runs once. Its server's data is then copied, and `enter` takes up each copy.

With a size of N, and "few" for N/2 up to 1,000, the project `default` holds:

    root      N children, `leaf-0` and on, each with a request that nobody serves
    chief     a tree of open delegations, with twice few leaves
    solo      one child with one request, whatever the size
    box       a backlog of 5N tells
    past      a history of N tells, and few dead letters
    held      N requests, behind a hold
    exempt    a hold, and no mail yet
    room      few members, `idle-0` and on
    paused-0  and on: few sessions, each with a hold of its own
    desk      N/4 open requests from the linked server
    busy      a turn with N/4 open requests to another project, and few over the link
    asker     a turn with few open confirmations
    veteran   a turn that has taken few answers
    steady    a turn that does nothing, and that no case may end
"""

import asyncio
import copy
import itertools
import time
from collections import defaultdict
from contextlib import suppress

import grpc
from google.protobuf.message_factory import GetMessageClass

from turnwire_api import v1 as pb
from turnwire_services.rpc.services import SERVICES

METHODS = {method.name: method for service in SERVICES for method in service.methods}
LINK = "far"
LIMITS = {"open_confirmations": 5_000, "stall_seconds": 1e6}
"""A burst must find room beside the open confirmations, and stall reports have their own case."""
WHILE_BUILDING = {"attempts": 1, "lease_seconds": 3600.0}
"""With one attempt, a receiver that hangs up leaves dead letters."""
TEXT = {"text": "x" * 256}
TELL = {"kind": pb.KIND_INFORMATIONAL, "body": TEXT}
REQUEST = {"kind": pb.KIND_REPLY_REQUIRED, "body": TEXT}
CALLERS = 50
_CHILDREN = 50
_FRAME = 100


async def each(count, call):
    """Calls with each number below `count`, a few at a time. Returns the results in order."""
    results, numbers = [None] * count, iter(range(count))

    async def work():
        for number in numbers:
            results[number] = await call(number)

    await asyncio.gather(*(work() for _ in range(CALLERS)))
    return results


class Caller:
    def __init__(self, channel, token):
        self._channel, self.token = channel, token
        self._tasks = set()

    async def call(self, route, /, bearer=None, **fields):
        """A stream is left after its first response, unless it is a backup, which has an end."""
        if not METHODS[route].server_streaming:
            return await self._start(route, bearer, fields)
        first = asyncio.get_running_loop().create_future()
        take = (
            (lambda _: None) if route == "Backup" else lambda r: first.done() or first.set_result(r)
        )
        stream = self.listen(route, take, bearer, **fields)
        try:
            await asyncio.wait([first, stream], return_when=asyncio.FIRST_COMPLETED)
            return first.result() if first.done() else stream.result()
        finally:
            stream.cancel()

    def listen(self, route, take, /, bearer=None, **fields):
        """Gives `take` each response, until the returned task is cancelled."""

        async def listen():
            async for response in self._start(route, bearer, fields):
                take(response)

        return self.spawn(listen())

    async def exchange(self, calls, results):
        """Makes the calls on one stream. Returns the open stream, once so many results came."""
        numbered = [pb.Call(id=id, **call) for id, call in enumerate(calls, start=1)]
        frames = [numbered[start : start + _FRAME] for start in range(0, len(calls), _FRAME)]
        came = asyncio.Queue()
        stream = self.listen("Exchange", came.put_nowait, frames=frames)
        while results > 0:
            for result in (await came.get()).results:
                assert not result.HasField("refusal"), result
                results -= 1
        return stream

    def spawn(self, coroutine):
        self._tasks.add(task := asyncio.create_task(coroutine))
        return task

    def open_calls(self):
        return frozenset(self._tasks)

    async def leave(self, keep=frozenset()):
        leaving, self._tasks = self._tasks - keep, set(keep)
        for task in leaving:
            task.cancel()
        await asyncio.gather(*leaving, return_exceptions=True)

    def _start(self, route, bearer, fields):
        method = METHODS[route]
        request, response = map(GetMessageClass, (method.input_type, method.output_type))
        shape = self._channel.unary_stream if method.server_streaming else self._channel.unary_unary
        if method.client_streaming:
            shape, sent = self._channel.stream_stream, (request(calls=c) for c in fields["frames"])
        else:
            sent = request(**fields)
        call = shape(
            f"/{method.containing_service.full_name}/{route}",
            request_serializer=request.SerializeToString,
            response_deserializer=response.FromString,
        )
        metadata = (("authorization", f"Bearer {bearer or self.token}"),)
        return call(sent, metadata=metadata)


async def prepare_peer(peer):
    """Sets up the linked server. Returns the token with which to call it."""
    await peer.call("CreateSession", name="desk")
    return (await peer.call("CreateToken", token={"name": "link", "link": "near"})).secret


class World(Caller):
    """`site` is where it runs. It has `settle()`, `scrape()` and `lead_seconds`."""

    def __init__(self, size, site, channel, token):
        super().__init__(channel, token)
        self.size, self.few, self.site = size, min(size // 2, 1000), site
        self.turns = {}
        """The grant of each standing turn, by its session."""

    async def build(self):
        size, few, call = self.size, self.few, self.call
        await self._attach()
        link = await call("CreateToken", token={"name": "link", "link": LINK})
        self.link_token = link.secret
        for name in "box", "past", "desk", "sink", "other/desk":
            await call("CreateSession", name=name)
        for name in "root", "solo", "held":
            await call("CreateSession", name=name, agent="unserved")
        await call("CreateSession", name="exempt", agent="late")
        await self.with_work("solo-child", parent="solo")
        await each(size, lambda i: self.with_work(f"leaf-{i}", parent="root"))
        await each(few, lambda i: call("CreateSession", name=f"idle-{i}"))
        await call("UpdateRoom", name="room", add=[f"idle-{i}" for i in range(few)])
        await self.tell("box", 5 * size)
        await self._make_history()
        await each(size, lambda _: call("Send", to="held", **REQUEST))
        await each(size // 4, lambda i: call("Forward", **self.parcel(f"default:m{i + 1}")))
        await self._start_turns()
        await self._delegate_a_tree()
        for name in "held", "exempt":
            await call("PlaceHold", scope={"session": name})
        await each(few, lambda i: call("CreateSession", name=f"paused-{i}", agent="unserved"))
        await each(few, lambda i: call("PlaceHold", scope={"session": f"paused-{i}"}))
        await self.relayed()

    async def enter(self, channel):
        """Returns a world for a server that has started on a copy of this one's data."""
        world = copy.copy(self)
        Caller.__init__(world, channel, self.token)
        world.turns = dict(self.turns)  # Another copy may give the same id to another turn.
        await world._attach()
        return world

    def fresh(self, stem):
        return f"{stem}-{next(self._numbers)}"

    async def with_work(self, name, agent="unserved", **profile):
        await self.call("CreateSession", name=name, agent=agent, **profile)
        return (await self.call("Send", to=name, **REQUEST)).message.id

    async def mailbox(self):
        await self.call("CreateSession", name=(name := self.fresh("mailbox")))
        return name

    async def tell(self, to, count):
        for start in range(0, count, 500):
            some = min(500, count - start)
            await self.call("BatchSend", to=[to] * some, texts=[TEXT["text"]] * some)

    async def turn(self, name=None):
        """Starts a turn in a new session, and returns its grant."""
        await self.with_work(name := name or self.fresh("session"), agent="crew")
        return await self.granted(name)

    async def granted(self, name):
        return await self._grants[name if "/" in name else f"default/{name}"].get()

    def serve(self, agent, **options):
        """Attaches a worker whose id is its agent's name. Its grants come from `granted`."""

        def take(response):
            if response.HasField("grant"):
                self._grants[response.grant.turn.session].put_nowait(response.grant)
            if response.HasField("lease"):
                self._lease_seconds = response.lease.ToNanoseconds() / 1e9
                self._attached.set()

        options = {"capacity": 10_000, **options}
        return self.listen("Attach", take, agent=agent, worker_id=agent, **options)

    def token_of(self, session):
        return self.turns[session].turn_token

    async def ask(self, token):
        asked = await self.call("RequestConfirmation", turn_token=token, prompt="Go?")
        return asked.confirmation.id

    async def receive(self, name, count):
        """Takes `count` messages as the receiver `name`. Returns their ids and the open stream."""
        batches, ids = asyncio.Queue(), []
        stream = self.listen("Receive", batches.put_nowait, sessions=[name], receiver_id=name)
        while len(ids) < count:
            ids += (message.id for message in (await batches.get()).messages)
        return ids, stream

    async def watch_idle_sessions(self):
        async def watch(number):
            opened = asyncio.Event()
            self.listen("Watch", lambda _: opened.set(), session=f"idle-{number}")
            await opened.wait()

        await each(self.few, watch)

    def parcel(self, id):
        """The fields of a Forward that brings one request from the linked server."""
        message = pb.Message(id=id, sender="default/clerk", to="default/desk", **REQUEST)
        message.enqueued_at.FromNanoseconds(int(time.time() * 1e9))
        fields = {"project": "default", "source_project": "default"}
        return {"bearer": self.link_token, "parcels": [{"message": message}], **fields}

    async def relayed(self):
        for _ in range(1200):
            if not any(link.outbox_depth for link in (await self.call("ListLinks")).links):
                return await self.site.settle()
            await asyncio.sleep(0.1)
        raise AssertionError("the outbox did not empty")

    async def renew(self):
        """Renews the standing turns, and returns the ids of those that are gone."""
        ids = [grant.turn.id for grant in self.turns.values()]
        return (await self.call("RenewLeases", worker_id="crew", ids=ids)).stale_ids

    async def _attach(self):
        self._numbers, self._grants = itertools.count(), defaultdict(asyncio.Queue)
        self._attached, self.started = asyncio.Event(), time.time()
        self.serve("crew", turn_ids=[grant.turn.id for grant in self.turns.values()])
        await self._attached.wait()
        self.spawn(self._keep_renewing())

    async def _keep_renewing(self):
        while True:
            with suppress(grpc.aio.AioRpcError):
                await self.renew()
            await asyncio.sleep(self._lease_seconds / 4)

    async def _make_history(self):
        await self.tell("past", self.size)
        while (await self.call("ConsumeInbox", session="past")).messages:
            pass
        await self.tell("past", self.few)
        self.dead, stream = await self.receive("past", self.few)
        stream.cancel()

    async def _delegate_a_tree(self):
        async def delegate(grant, agent, names):
            token = grant.turn_token
            for name in names:
                await self.call("Delegate", turn_token=token, agent=agent, name=name, body=TEXT)
            await self.call("EndTurn", turn_token=token, state=pb.TURN_STATE_YIELDED)

        async def lead(number):
            names = [f"hand-{number}-{each}" for each in range(_CHILDREN)]
            await delegate(await self.granted(captains[number]), "unserved", names)

        captains = [f"captain-{number}" for number in range(2 * self.few // _CHILDREN)]
        await delegate(await self.turn("chief"), "crew", captains)
        await each(len(captains), lead)

    async def _start_turns(self):
        for name in "busy", "asker", "veteran", "steady":
            self.turns[name] = await self.turn(name)

        async def request(to):
            sent = await self.call("Send", to=to, turn_token=self.token_of("busy"), **REQUEST)
            return sent.message.id

        async def take_an_answer(_):
            id = await self.ask(token := self.token_of("veteran"))
            await self.call("Answer", confirmation_id=id, approve=True)
            await self.call("Wait", message_ids=[id], turn_token=token)
            return id

        self.requests = await each(self.size // 4, lambda _: request("other/desk"))
        await each(self.few, lambda _: request(f"default/desk@{LINK}"))
        self.questions = await each(self.few, lambda _: self.ask(self.token_of("asker")))
        self.answered = await each(self.few, take_an_answer)

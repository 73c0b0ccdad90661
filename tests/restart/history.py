"""A node on a real store with a clock that moves by hand, and random things to do to it."""

import asyncio
import contextlib
import time
import uuid
from datetime import timedelta

from turnwire_actors.kernel.refusal import Refusal
from turnwire_api import v1 as pb
from turnwire_services.engine.driver import _LOOP_TURNS_PER_CALL
from turnwire_services.node import Node
from turnwire_services.rpc.routes import ROUTES
from turnwire_services.rpc.spanning import SPANNING
from turnwire_services.settings import load_settings
from turnwire_services.store.sqlite import SqliteStore

PROJECTS = ("p", "q", "r")
AGENTS = ("one", "two")
LEASE, STEP = 10, 4
"""A step of half a lease or more would be forgiven as a frozen server."""
BODY = pb.Body(text="x")
OPERATOR = "operator-secret"


class Run:
    """One life of a server, from its start to its stop."""

    def __init__(self, database, now=None, **limits):
        self.database, self.now = database, now or time.time()
        self.grants, self.jobs, self.streams = [], [], []
        """What the workers have, and go on renewing."""
        self.started = []
        self.relaying = True
        self._limits = {
            "lease_seconds": LEASE,
            "stall_seconds": 1e6,
            "max_backoff_seconds": 1,
            **limits,
        }
        self._id = uuid.uuid4().hex

    async def start(self):
        settings = load_settings(data=self.database.parent, **self._limits)
        self.store = SqliteStore(self.database)
        self.node = Node(settings, self.store, b"secret")
        self.engine = self.node.router.engine
        self.engine.clock = lambda: self.now
        await self.node.start("", OPERATOR)
        self.operator = self.node.router.authenticator.caller(f"Bearer {OPERATOR}")
        await self.settle()
        return self

    async def stop(self):
        await self.detach()
        await self.node.stop()
        await self.store.close()

    async def kill_into(self, database):
        """What a kill would leave: all that is committed, and no more."""
        database.write_bytes(b"".join([chunk async for chunk in self.store.backup()]))
        return database

    def stall_the_relay(self):
        """Parcels stay in their outboxes, as they may for a moment before any stop."""
        self.relaying = False
        self.engine.on_parcels = lambda project, destination: None

    async def call(self, name, /, **fields):
        router, request = self.node.router, getattr(pb, f"{name}Request")(**fields)
        caller = router.authorize(ROUTES[name], self.operator, request)
        self.now += 0.001
        if name in SPANNING:
            response = await SPANNING[name](self.node, caller, request)
        else:
            response = await router.call(name, caller, request)
        await self.settle()
        return response

    async def settle(self):
        engine, quiet = self.engine, 0
        while quiet < 4:
            await asyncio.sleep(0)
            async with engine.lock:
                parcels = self.relaying and any(
                    p.apply(lambda context: context.outbox.lanes) for p in engine.projects.values()
                )
                busy = parcels or not engine.is_idle() or engine.seconds_until_due() <= 0
            if busy:
                engine.wake.set()
            quiet = 0 if busy else quiet + 1

    async def attach(self):
        async def listen(agent):
            request = pb.AttachRequest(agent=agent, worker_id=self._worker(agent), capacity=1000)
            async for event in self.node.router.stream("Attach", self.operator, request):
                if event.HasField("grant"):
                    self.grants.append(event.grant)
                    self.started.append(event.grant.turn)

        self.streams = self.streams or [asyncio.create_task(listen(agent)) for agent in AGENTS]
        await self.settle()

    async def detach(self):
        for stream in self.streams:
            stream.cancel()
        await asyncio.gather(*self.streams, return_exceptions=True)
        self.streams = []

    async def outlast_every_lease(self):
        for _ in range(LEASE // STEP + 2):
            await self.advance(STEP)

    async def advance(self, seconds):
        ids = [*(grant.turn.id for grant in self.grants), *self.jobs]
        for agent in AGENTS if ids else ():
            await self.call("RenewLeases", worker_id=self._worker(agent), ids=ids)
        self.now += seconds
        for _ in range(_LOOP_TURNS_PER_CALL):  # Or the next step would add up with this one.
            self.engine.wake.set()
            await self.settle()

    def _worker(self, agent):
        return f"{agent}-{self._id}"


class History:
    def __init__(self, random, run):
        self.random, self.run = random, run
        self.sessions, self.requests = [], []

    async def play(self, steps):
        for project in PROJECTS:
            for agent in AGENTS:
                self.sessions.append(f"{project}/{agent}")
                await self.run.call("CreateSession", name=self.sessions[-1], agent=agent)
        await self.run.attach()
        weights = {
            self.request: 8, self.act: 16, self.hold: 1.5, self.release: 1.5, self.discard: 0.5,
            self.setting: 1.5, self.timer: 1, self.cancel: 1, self.interfere: 1.5, self.workers: 1,
            self.crash: 0.5, self.restart: 0.5,
        }  # fmt: skip
        chosen = self.random.choices(list(weights), list(weights.values()), k=steps)
        for left, step in zip(range(steps, 0, -1), chosen, strict=True):
            if left < 10 and self.random.random() < 0.15:
                self.run.stall_the_relay()
            if left < 10 and self.random.random() < 0.1:
                await self.run.detach()
            with self._refusable():
                await step()

    async def request(self):
        peer = {"sender": self._session(), "wake": True} if self.random.random() < 0.4 else {}
        await self._send(**peer)

    async def act(self):
        random, run = self.random, self.run
        if not run.grants:
            return
        grant = run.grants.pop(random.randrange(len(run.grants)))
        own = {"turn_token": grant.turn_token}
        for _ in range(random.randrange(3)):
            with self._refusable():
                await random.choice([self._delegate, self._delegate, self._send, self._other])(
                    **own
                )
        states = [None, "COMPLETED", "COMPLETED", "YIELDED", "YIELDED", "FAILED", "LOST"]
        if state := random.choice(states):
            await run.call("EndTurn", state=f"TURN_STATE_{state}", **own)
            await run.advance(1)  # Past any backoff.
        else:
            run.grants.append(grant)

    async def hold(self):
        await self.run.call("PlaceHold", scope=self._scope())

    async def release(self):
        await self.run.call("Release", scope=self._scope())

    async def discard(self):
        await self.run.call("Discard", scope=self._scope())

    async def setting(self):
        choice = self.random.choice
        setting = pb.ContinuationSetting(
            project=choice(["", *PROJECTS]),
            agent=choice(["", "", *AGENTS]),
            enabled=choice([True, False, False, None]),
        )
        await self.run.call("SetContinuation", setting=setting)

    async def timer(self):
        delay = timedelta(seconds=self.random.choice([0.5, 0.5, 1e5]))
        await self.run.call("SetTimer", session=self._session(), name="tick", delay=delay)
        await self.run.advance(1)

    async def cancel(self):
        await self.run.call("Cancel", session=self._session(), tree=self.random.random() < 0.5)

    async def interfere(self):
        session = self._session()
        name, fields = self.random.choice(
            [
                ("Withdraw", {"message_id": self.random.choice(self.requests or [""])}),
                ("RequestTurn", {"session": session}),
                ("Supervise", {"session": session}),
                ("Rollback", {"name": session}),
                ("ArchiveSession", {"name": session}),
                ("ReportError", {"session": session, "error": "x", "unowned_activity": True}),
            ]
        )
        await self.run.call(name, **fields)

    async def workers(self):
        await (self.run.detach() if self.random.random() < 0.3 else self.run.attach())

    async def crash(self):
        self.run.grants, self.run.jobs = [], []
        await self.run.outlast_every_lease()

    async def restart(self):
        old, database = self.run, self.run.database
        if self.random.random() < 0.5:
            database = await old.kill_into(database.with_stem(f"{database.stem}k"))
        await old.stop()
        self.run = await Run(database, old.now + 1).start()
        await self.run.attach()

    async def _send(self, **fields):
        kind = pb.KIND_REPLY_REQUIRED
        if "turn_token" in fields:
            fields["wake"] = True
        sent = await self.run.call("Send", to=self._session(), kind=kind, body=BODY, **fields)
        self.requests.append(sent.message.id)

    async def _delegate(self, **own):
        name = f"{self.random.choice(PROJECTS)}/child{len(self.requests)}"
        agent = self.random.choice(AGENTS)
        sent = await self.run.call("Delegate", agent=agent, name=name, body=BODY, **own)
        self.requests.append(sent.message.id)
        self.sessions.append(name)

    async def _other(self, **own):
        if self.random.random() < 0.6:
            self.run.jobs.append((await self.run.call("StartJob", name="job", **own)).message.id)
        else:
            await self.run.call("ReportMilestone", text="halfway", **own)

    def _session(self):
        return self.random.choice(self.sessions)

    def _scope(self):
        one, project = pb.Scope(session=self._session()), self.random.choice(PROJECTS)
        return self.random.choice([one, one, pb.Scope(project=project), pb.Scope(all=True)])

    @contextlib.contextmanager
    def _refusable(self):
        try:
            yield
        except Refusal as refusal:
            assert refusal.reason != pb.REASON_INTERNAL, refusal.message

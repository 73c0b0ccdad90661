"""The running parts of one server, wired together. It has no port: `server` adds those."""

import asyncio
import contextlib
import hashlib
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable

import grpc
from prometheus_client import Metric

from turnwire_actors import (
    Address,
    Caller,
    Globals,
    Refusal,
    Room,
    Session,
    StoreReader,
    Surroundings,
    timestamp,
)
from turnwire_api import v1 as pb
from turnwire_services.access.authenticator import Authenticator
from turnwire_services.access.tokens import OPERATOR, StoredToken, Tokens, digest_of
from turnwire_services.engine.driver import Driver, step_until
from turnwire_services.engine.engine import Engine
from turnwire_services.engine.server_records import ServerRecords
from turnwire_services.links.auditor import Auditor
from turnwire_services.links.peers import Peers
from turnwire_services.links.prober import Prober
from turnwire_services.links.relay import Relay
from turnwire_services.rpc.gate import Gate
from turnwire_services.rpc.router import STOPPING, Router
from turnwire_services.settings import Settings
from turnwire_services.store.base import Store


class Node:
    """A single server, which hosts every project in its store."""

    shares_store = False

    def __init__(self, settings: Settings, store: Store, secret: bytes) -> None:
        self.settings = settings
        self.records = ServerRecords(store)
        self.address = ""
        self.tasks: list[asyncio.Task[None]] = []
        """If one of these ends before `stop`, the server must stop too."""
        self.operator_key = OPERATOR.name
        self._store = store
        self._token_reads = self._tokens_read = 0
        self._changing = asyncio.Lock()
        """Changes of the records wait here, so that a burst does not queue ahead of a batch."""
        self.counting: Counter[str] = Counter()
        """By project: the new sessions that wait for a count of projects. Later ones join them."""
        self.one_at_a_time: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """By kind of work: a lock for long work outside the engine, so that a burst takes turns."""
        self.published = self.spread = 0
        """Of the global settings that this node has changed: the latest version that every node
        has, and the latest that every project has taken on."""
        surroundings = Surroundings(settings.limits, settings.continuation, self._check_reachable)
        self.router = self.new_router(surroundings, secret)
        self.gate = Gate(self.router)
        self.peers = Peers(self.router, settings.links)
        self.prober = Prober(self.router, self.peers, hashlib.sha256(secret).hexdigest()[:12])
        self._relay = Relay(self.router, self.peers)
        self._auditor = Auditor(self.router.engine, self.peers)
        self.router.engine.on_parcels = self._on_parcels

    def new_router(self, surroundings: Surroundings, secret: bytes) -> Router:
        authenticator = Authenticator(Tokens(), secret, required=self.settings.auth)
        return Router(Engine(self._store, surroundings, authenticator.sign), authenticator)

    def add_own_services(self, server: grpc.aio.Server) -> None:
        """Any beyond the public ones."""

    async def start(self, address: str, operator_token: str) -> None:
        """Returns once every project has recovered."""
        engine, self.address = self.router.engine, address
        engine.globals = self.records.get(Globals) or Globals()
        await self.admit_operator(operator_token)
        await self.take_projects()
        await engine.step()
        await step_until(engine, lambda: not engine.is_recovering())
        self._driver = Driver(engine)
        self._probing = asyncio.create_task(self.prober.run())
        self.tasks += [*self._driver.tasks, self._probing]

    async def stop(self) -> None:
        self.router.stopping = True
        self._probing.cancel()
        await self._relay.stop()
        await self._auditor.stop()
        try:
            await self.finish()
            await asyncio.sleep(0.05)  # The last receipts are on their way out.
        finally:
            self.gate.cut_off(lambda _: True, Refusal(pb.REASON_UNAVAILABLE, STOPPING))
            await self.peers.close()

    async def finish(self) -> None:
        """Commits what has been accepted."""
        await self._driver.stop()

    async def admit_operator(self, secret: str) -> None:
        operator = StoredToken(self.operator_key, digest_of(secret), OPERATOR.SerializeToString())
        async with self.changing_tokens() as stored:
            if stored.get(operator.key) != operator:
                await self.put_token(operator)

    async def take_projects(self) -> None:
        for name in await self.router.all_projects():
            self.router.engine.host(name)

    async def update_globals(self, change: Callable[[Globals], Globals]) -> Globals:
        engine = self.router.engine
        async with self.changing_records():
            changed = change(await self.records.read(Globals) or Globals())
            await self.records.put(changed)
            engine.globals = changed
        return changed

    @contextlib.asynccontextmanager
    async def reading_records(self) -> AsyncIterator[None]:
        async with self.one_at_a_time["records"], self.router.engine.lock:
            yield

    @contextlib.asynccontextmanager
    async def changing_records(self) -> AsyncIterator[None]:
        """Within it, `records` can be read, and then written once."""
        async with self._changing, self.router.engine.lock:
            yield

    @contextlib.asynccontextmanager
    async def changing_tokens(self) -> AsyncIterator[dict[str, StoredToken]]:
        """Gives the stored tokens. Within it, one can be put or removed."""
        async with self.changing_records():
            if self.shares_store or not self._token_reads:
                await self.read_tokens()
            yield self.router.authenticator.tokens.stored

    async def put_token(self, token: StoredToken) -> None:
        await self.records.put(token)
        await self._change_tokens([token], [])

    async def remove_token(self, key: str) -> None:
        await self.records.delete(StoredToken, key)
        await self._change_tokens([], [key])

    async def read_tokens(self) -> None:
        """Takes on the stored tokens, and cuts off the calls of any that is gone."""
        self._token_reads += 1
        number = self._token_reads
        stored = await self.records.read_all(StoredToken)
        if number > self._tokens_read:  # Or the read was slow, and has been overtaken.
            self._tokens_read = number
            self._cut_off(self.router.authenticator.tokens.replace(stored))

    async def _change_tokens(self, new: list[StoredToken], removed: list[str]) -> None:
        if self.shares_store:
            await self.read_tokens()
        else:
            self._cut_off(self.router.authenticator.tokens.change(new, removed))

    def _cut_off(self, gone: set[str]) -> None:
        if not gone:
            return
        tokens = self.router.authenticator.tokens
        revoked = Refusal(pb.REASON_UNAUTHENTICATED, "the token has been revoked")
        self.gate.cut_off(lambda c: c.token in gone and c.token not in tokens.by_name, revoked)
        # Every node's operator has the same name. Those whose tokens are still good will be back.
        replaced = Refusal(pb.REASON_UNAVAILABLE, "a token of this name has been replaced")
        self.gate.cut_off(lambda caller: caller.token in gone, replaced)

    async def describe_cluster(self, caller: Caller) -> pb.GetClusterResponse:
        now = timestamp(self.router.engine.clock())
        projects = await self.router.projects(caller)
        alone = pb.Node(
            id="local", address=self.address, alive=True, projects=projects, seen_at=now
        )
        return pb.GetClusterResponse(nodes=[alone])

    def metrics(self) -> list[Metric]:
        """Any beyond those of a single server."""
        return []

    def _on_parcels(self, project: str, destination: str) -> None:
        self._relay.wake(project, destination)
        if not self.router.stopping:
            self._auditor.watch(project, destination)

    def _check_reachable(self, to: Address) -> StoreReader | None:
        """Catches a misspelling at once where it can. The far end has the last word."""
        engine = self.router.engine
        if to.link and to.link not in self.settings.links:
            known = ", ".join(self.settings.links) or "none"
            raise Refusal(pb.REASON_NOT_FOUND, f"there is no link {to.link} (links: {known})")
        if to.link:
            return None
        loaded, reader = engine.projects.get(to.project), engine.store.reader(to.project)
        is_loaded = loaded and loaded.status.is_loaded(to.full)
        return None if is_loaded or reader.records([Session, Room], to.full) else reader

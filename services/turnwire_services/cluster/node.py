"""One of several nodes: it runs the projects that it has leased, and passes other calls on."""

import asyncio
import contextlib
import hmac
import secrets
from collections.abc import AsyncIterator
from typing import Self

import grpc
from prometheus_client import Metric

from turnwire_actors import SERVER, Caller, Globals, Refusal, Surroundings, set_time
from turnwire_api import v1 as pb
from turnwire_services.access.authenticator import Authenticator, Secret
from turnwire_services.access.tokens import OPERATOR, Tokens
from turnwire_services.cluster.engine import LeasedEngine
from turnwire_services.cluster.lease import Lease, elapsed, lease_seconds
from turnwire_services.cluster.outbound import channel_to
from turnwire_services.cluster.placement import POLL_SECONDS
from turnwire_services.cluster.registry import Member, Registry
from turnwire_services.cluster.router import ClusterRouter
from turnwire_services.cluster.service import add_node_service
from turnwire_services.cluster.settings import check_settings
from turnwire_services.cluster.shared_read import SharedRead
from turnwire_services.data_folder import DataFolder
from turnwire_services.errors import StoreError
from turnwire_services.monitoring.families import Series, counter, gauge
from turnwire_services.node import Node
from turnwire_services.settings import Settings
from turnwire_services.store.base import SERVER_RECORDS
from turnwire_services.store.codec import decode, encode
from turnwire_services.store.postgres import PostgresStore
from turnwire_services.store.postgres_database import Database
from turnwire_services.store.postgres_lineage import notice_restore
from turnwire_services.store.postgres_schema import LOCKS, RECORDS_LOCK, migrated

_KEEP_FIRST_SECRET = """
    INSERT INTO records SELECT id, 'Secret', '', 0, $1 FROM projects WHERE name = ''
    ON CONFLICT (project, sort, key) DO UPDATE SET data = records.data RETURNING data
"""


class _LeasedAuthenticator(Authenticator):
    """Without its lease, a node cannot know which tokens are still good."""

    def __init__(self, secret: bytes, lease: Lease, *, required: bool) -> None:
        super().__init__(Tokens(), secret, required=required)
        self.node_key = f"Node {hmac.digest(secret, b'node', 'sha256').hex()}"
        self._lease = lease

    def caller(self, authorization: str) -> Caller:
        self._lease.check()
        is_node = hmac.compare_digest(authorization.encode(), self.node_key.encode())
        return SERVER if is_node else super().caller(authorization)


class ClusterNode(Node):
    router: ClusterRouter
    _store: PostgresStore
    shares_store = True

    def __init__(self, settings: Settings, store: PostgresStore, secret: bytes) -> None:
        name = DataFolder(settings.data).node_name()
        self._registry = Registry(store.database)
        self._spread = SharedRead(self._read_spread)
        self._lease = Lease(store.database, name, lease_seconds(settings.limits))
        self._keeping: list[asyncio.Task[None]] = []
        super().__init__(settings, store, secret)
        self.operator_key = f"{OPERATOR.name}/{name}"
        self._placement = placement = self.router.placement
        store.database.on_news = self._hurry
        self._lease.on_records, self._lease.on_term = self._read_records, placement.beat.hurry
        placement.on_members, placement.on_lapse = self.router.follow_nodes, self._send_all_away

    @classmethod
    async def open(
        cls, settings: Settings, undo: contextlib.AsyncExitStack, *, restored: bool = False
    ) -> Self:
        check_settings(settings)
        await channel_to(settings.listen, settings).close()  # It checks the TLS files.
        async with migrated(settings.store) as connection:
            fresh = encode(Secret("", secrets.token_bytes(32)))
            secret = decode(Secret, await connection.fetchval(_KEEP_FIRST_SECRET, fresh))
            await notice_restore(connection, restored=restored)
        store = PostgresStore(Database(settings.store, lease_seconds(settings.limits)))
        undo.push_async_callback(store.close)
        await store.database.connect()
        return cls(settings, store, secret.value)

    def new_router(self, surroundings: Surroundings, secret: bytes) -> ClusterRouter:
        settings, lease = self.settings, self._lease
        authenticator = _LeasedAuthenticator(secret, lease, required=settings.auth)
        engine = LeasedEngine(self._store, surroundings, authenticator, lease)
        key = authenticator.node_key
        return ClusterRouter(engine, authenticator, settings, lease, self._registry, key)

    def add_own_services(self, server: grpc.aio.Server) -> None:
        add_node_service(server, self, self.router)

    async def start(self, address: str, operator_token: str) -> None:
        self._lease.address = self.settings.advertise or address
        try:
            await super().start(address, operator_token)
        except BaseException:
            await self._leave()
            raise
        self._keeping.append(asyncio.create_task(self._placement.keep()))
        self.tasks += self._keeping

    async def take_projects(self) -> None:
        await self._lease.renew()
        self._keeping.append(asyncio.create_task(self._lease.keep()))
        await self._placement.settle()

    async def finish(self) -> None:
        self._keeping.pop().cancel()  # It takes no more projects, and keeps its lease to the end.
        try:
            await super().finish()
        finally:
            await self._leave()

    async def stop(self) -> None:
        try:
            await super().stop()
        finally:
            await self.router.close()

    async def admit_operator(self, secret: str) -> None:
        """Also forgets nodes that are long gone, and their operators' tokens."""
        gone = await self._registry.forget_dead(self.settings.limits.retention_seconds)
        for name in gone.difference(member.name for member in await self._registry.members()):
            async with self.changing_tokens():
                await self.remove_token(f"{OPERATOR.name}/{name}")
        await super().admit_operator(secret)

    @contextlib.asynccontextmanager
    async def changing_records(self) -> AsyncIterator[None]:
        """Returns once every node that is serving has the change."""
        try:
            async with self._changing, self._records_lock():
                _, self._store.fences[SERVER_RECORDS] = await self._registry.time_and_records()
                yield
                _, records = await self._registry.time_and_records()
            while not await self._registry.has_spread(records.epoch):
                await asyncio.sleep(POLL_SECONDS)
        except StoreError as error:
            if self._keeping:
                raise Refusal(pb.REASON_UNAVAILABLE, str(error)) from None
            raise

    async def describe_cluster(self, caller: Caller) -> pb.GetClusterResponse:
        try:
            owners, members = await self._spread.result()
        except StoreError as error:
            raise Refusal(pb.REASON_UNAVAILABLE, str(error)) from None
        response = pb.GetClusterResponse()
        projects = {}
        for member in members:
            node = response.nodes.add(id=member.name, address=member.address, alive=member.alive)
            set_time(node.seen_at, member.seen_at)
            projects[member.id] = node.projects if member.alive else response.unowned
        for name in filter(caller.covers, owners):
            projects.get(owners[name] or 0, response.unowned).append(name)
        return response

    async def _read_spread(self) -> tuple[dict[str, int | None], list[Member]]:
        return await self._registry.owners(), await self._registry.members()

    def metrics(self) -> list[Metric]:
        counts, members = self.router.engine.stats.counts, self._placement.members
        alive = sum(member.alive for member in members)
        nodes: Series = {("alive",): alive, ("dead",): len(members) - alive}
        return [
            gauge("cluster_nodes", "Nodes, as this one last saw them.", nodes, "state"),
            gauge("cluster_unowned_projects", "Projects with no owner.", self._placement.orphans),
            gauge("cluster_lease_held", "1 while this node may serve.", self._lease.is_valid()),
            counter("cluster_lease_lapses", "Breaks in this node's lease.", counts["lapses"]),
            counter("cluster_projects_taken", "Projects taken over.", counts["projects_taken"]),
            counter("cluster_forwarded_calls", "Calls passed to other nodes.", counts["forwarded"]),
        ]

    @contextlib.asynccontextmanager
    async def _records_lock(self) -> AsyncIterator[None]:
        """It only spares writers a collision. The records' version is what keeps them safe."""
        fetch, key = self._store.database.fetch, (LOCKS, RECORDS_LOCK)
        deadline = elapsed() + 3 * self._lease.seconds
        try:
            while not (await fetch("placement", "SELECT pg_try_advisory_lock($1, $2)", *key))[0][0]:
                if elapsed() > deadline:
                    raise StoreError("another node is changing the tokens or global settings")
                await asyncio.sleep(POLL_SECONDS)
            yield
        finally:
            with contextlib.suppress(StoreError):  # The lock went with the connection.
                await fetch("placement", "SELECT pg_advisory_unlock_all()")

    async def _leave(self) -> None:
        for task in self._keeping:
            task.cancel()
        await self._placement.disown_all()
        await self._lease.end()

    def _hurry(self) -> None:
        self._lease.beat.hurry()
        self._placement.beat.hurry()

    async def _read_records(self) -> None:
        engine = self.router.engine
        before, stored = engine.globals, await self.records.read(Globals) or Globals()
        if engine.globals is before:  # Or this node has changed them during the read.
            engine.globals = stored
        await self.read_tokens()

    def _send_all_away(self) -> None:
        """Clients go on to their next address only when their stream ends."""
        self.gate.cut_off(lambda _: True, Refusal(pb.REASON_UNAVAILABLE, self._lease.trouble()))

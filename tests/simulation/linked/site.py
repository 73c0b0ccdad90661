"""One server over its lives, as its operator and its clients reach it."""

import asyncio
from contextlib import aclosing

import grpc

from tests.simulation.linked.loop import machine, now
from tests.simulation.linked.wire import Channel
from turnwire_actors.kernel.limits import Limits
from turnwire_api import v1 as pb
from turnwire_api.v1.mail_pb2_grpc import MailServiceStub
from turnwire_api.v1.operations_pb2_grpc import OperationServiceStub
from turnwire_api.v1.sessions_pb2_grpc import SessionServiceStub
from turnwire_api.v1.turns_pb2_grpc import TurnServiceStub
from turnwire_services.server import Server
from turnwire_services.settings import Link, Settings

# Work has attempts to spare, so that only a bug or a restore can make a request fail.
LIMITS = Limits(lease_seconds=6.0, attempts=50, restart_budget=50, max_backoff_seconds=0.5)
RETRY_SECONDS = 0.2
_STUBS = (MailServiceStub, OperationServiceStub, SessionServiceStub, TurnServiceStub)


class Refused(Exception):
    def __init__(self, error):
        super().__init__(f"{error.code().name}: {error.details()}")
        self.code = error.code()


class Site:
    def __init__(self, name, address, folder, wire, record):
        self.name, self.address = name, address
        self.peer = None
        self.set_back = 0.0
        """How far its wall clock is behind true time."""
        self.up_since = 0.0
        self.lost_pasts = []
        """For each restore, when its backup was asked for and when the server was back."""
        self._folder, self._record = folder, record
        self._links, self._backups, self._server = {}, [], None
        channel = Channel(wire, address)
        self._methods = {name: m for stub in _STUBS for name, m in vars(stub(channel)).items()}

    # What clients do.

    async def call(self, name, /, **fields):
        """Repeats the call until the server answers or refuses it, as the SDK does."""
        request = getattr(pb, f"{name}Request")(**fields)
        self._record.trace(self.name, name, request)
        while True:
            try:
                response = await self._methods[name](request)
            except grpc.aio.AioRpcError as error:
                await self._outlast(name, error)
            else:
                self._record.trace(self.name, f"    {name} ->", response)
                return response

    async def listen(self, name, request):
        """Yields a stream's responses for ever. `request()` opens it, each time that it breaks."""
        while True:
            try:
                async with aclosing(self._methods[name](request())) as responses:
                    async for response in responses:
                        self._record.trace(self.name, f"    {name} ->", response)
                        yield response
            except grpc.aio.AioRpcError as error:
                await self._outlast(name, error)

    async def _outlast(self, name, error):
        if error.code() != grpc.StatusCode.UNAVAILABLE:
            self._record.trace(self.name, f"    {name} refused: {error.details()}")
            raise Refused(error)
        await asyncio.sleep(RETRY_SECONDS)

    def was_restored_since(self, moment):
        return any(back > moment for _, back in self.lost_pasts)

    # What the operator does.

    async def start(self):
        async def on_its_machine():
            machine.set(self)
            await self._server.start()

        options = {"listen": self.address, "metrics": "", "auth": False, "links": self._links}
        self._server = Server(Settings(data=self._folder, limits=LIMITS, **options))
        await asyncio.create_task(on_its_machine())
        self.up_since = now()

    async def stop(self):
        async def on_its_machine():
            machine.set(self)
            await server.stop()

        server, self._server, self.up_since = self._server, None, float("inf")
        if server:
            await asyncio.create_task(on_its_machine())

    async def link_to(self, peer):
        """It takes effect at the next start."""
        token = await peer.call("CreateToken", token={"name": "link", "link": self.name})
        self.peer, self._links = peer, {peer.name: Link(address=peer.address, token=token.secret)}

    async def restart(self, seconds):
        self._record.note("restart", self.name)
        await self.stop()
        await asyncio.sleep(seconds)
        await self.start()

    async def back_up(self):
        self._record.note("backup", self.name)
        asked_at = now()
        chunks = [part.chunk async for part in self._methods["Backup"](pb.BackupRequest())]
        self._backups.append((asked_at, b"".join(chunks)))

    async def restore(self, choose, seconds):
        """Serves one of its backups from an empty folder, as the docs say."""
        asked_at, backup = choose(self._backups)
        is_again = any(at == asked_at for at, _ in self.lost_pasts)
        self._record.note("restore of a backup again" if is_again else "restore", self.name)
        self.lost_pasts.append((asked_at, float("inf")))
        await self.stop()
        self._folder = self._folder.with_name(f"{self.name}{len(self.lost_pasts)}")
        self._folder.mkdir()
        (self._folder / "turnwire.db").write_bytes(backup)
        await asyncio.sleep(seconds)
        await self.start()
        self.lost_pasts[-1] = (asked_at, now())

    def step_back(self, seconds):
        self._record.note("clock step back", f"{self.name}, by {seconds} s")
        self.set_back += seconds

"""A node's way to the database, which a test can cut without either end being told."""

import asyncio
import contextlib


class Cable:
    def __init__(self, postgres):
        self._postgres = postgres
        self._up, self._down = asyncio.Event(), asyncio.Event()
        self._tasks = set()
        self.mend()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        return self

    async def __aexit__(self, *exception):
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def through(self, url):
        port = self._server.sockets[0].getsockname()[1]
        return url.replace(f":{self._postgres.port}/", f":{port}/")

    def cut(self, *, answers_only=False):
        """What is sent from now on arrives late: when the cable is mended."""
        self._down.clear()
        if not answers_only:
            self._up.clear()

    def mend(self):
        self._up.set()
        self._down.set()

    def _accept(self, reader, writer):
        self._tasks.add(asyncio.create_task(self._join(reader, writer)))

    async def _join(self, reader, writer):
        with contextlib.closing(writer), contextlib.suppress(OSError):
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._postgres.port)
            await asyncio.gather(
                self._carry(reader, far_writer, self._up),
                self._carry(far_reader, writer, self._down),
            )

    async def _carry(self, reader, writer, passable):
        with contextlib.closing(writer), contextlib.suppress(OSError):
            while data := await reader.read(1 << 16):
                await passable.wait()
                writer.write(data)
                await writer.drain()
            await passable.wait()

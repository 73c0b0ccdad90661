"""Real nodes, in processes of their own."""

import asyncio
from contextlib import AsyncExitStack

from tests.processes import ServerProcess
from turnwire import Client, Worker


async def eventually(condition, seconds=60):
    async with asyncio.timeout(seconds):
        while not (result := await condition()):
            await asyncio.sleep(0.05)
    return result


class Nodes(AsyncExitStack):
    def __init__(self, folder):
        super().__init__()
        self._folder = folder
        self.all = []

    async def start(self, *urls, **options):
        first = len(self.all)
        for number, url in enumerate(urls, start=first):
            node = ServerProcess(self._folder / f"node-{number}", store=url, **options)
            self.all.append(node)
            self.callback(lambda node=node: node.process and node.kill())
        await asyncio.gather(*(asyncio.to_thread(node.start) for node in self.all[first:]))
        return self.all[first:]

    async def client(self, *nodes, **options):
        options = {"token": self.all[0].token, **options}
        return await self.enter_async_context(Client([n.address for n in nodes], **options))

    async def worker(self, agent, handler, *nodes, **options):
        worker = Worker(agent, [n.address for n in nodes], token=self.all[0].token, **options)
        worker.on_turn(handler)
        return await self.enter_async_context(worker)

    async def spread(self, client, nodes):
        """Waits until exactly these nodes share the projects evenly. Returns each one's."""

        async def even():
            cluster = await client.cluster()
            owned = {node.address: node.projects for node in cluster.nodes if node.alive}
            counts = [len(projects) for projects in owned.values()]
            is_even = not cluster.unowned and max(counts) - min(counts) <= 1
            if is_even and set(owned) == {node.address for node in nodes}:
                return [owned[node.address] for node in nodes]

        return await eventually(even)

    def errors(self):
        return [e for node in self.all for e in node.events() if e["level"] == "error"]

"""`python -m tests.compatibility.record sqlite|postgresql` stores a data set in today's format."""

import asyncio
import json
import sys
import tempfile
from pathlib import Path

from tests.compatibility import durable_work, open_work
from tests.compatibility.keys.case import link_that_is_down
from tests.compatibility.stores import STORED, STORES
from tests.processes import ServerProcess


async def record(kind, folder):
    with STORES[kind](folder) as store, link_that_is_down() as link:
        server = ServerProcess(folder, store=store.url, config=link, **open_work.LIMITS)
        with server:
            durable = await durable_work.make(server)
            ids, secret = await open_work.make(server)
        dump = store.dump()
        with server:
            async with server.client() as client:
                version = (await client.server_info()).format_version
                seen = await open_work.observe(client, ids)
                durable["seen"] = await durable_work.observe(client)
    with (STORED / f"{kind}-{version}.sql").open("x") as file:
        file.write(dump)
    expected = {"ids": ids, "test_token": secret, "seen": seen, "durable": durable}
    (STORED / f"{kind}-{version}.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(record(sys.argv[1], Path(scratch)))

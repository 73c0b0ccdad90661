"""`turnwire demo --console`: a scripted team that keeps working, and a gateway to watch it by."""

import asyncio
import itertools
import logging
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from turnwire import Client, TurnwireError, Worker
from turnwire._wire.endpoint import Endpoint
from turnwire.cli.demo.agents import scripts
from turnwire.cli.demo.features import FEATURES
from turnwire.cli.demo.processes import Processes
from turnwire.gateway.config import load_config
from turnwire.gateway.links import console_token, request_link
from turnwire.gateway.server import serving

_REST_SECONDS = 5
_HOLD_AGAIN_SECONDS = 60

_SESSIONS = {
    "shop/lead": "lead",
    "shop/reviewer": "reviewer",
    "shop/deployer": "deployer",
    "shop/support": "support",
    "shop/writer": "writer",
    "shop/announcements": None,
    "docs/editor": "editor",
    "docs/translator": "translator",  # No worker serves it, which gives `why` something to say.
    "ops/migrator": "migrator",
    "ops/indexer": "indexer",
    "ops/resizer": "resizer",
}


async def run_team(folder: Path, announce: Callable[[dict[str, str]], None]) -> None:
    """Runs until it is cancelled. `announce` is given the sign-in link, and where things are."""
    logging.getLogger("turnwire").setLevel(logging.ERROR)  # Its lost turns are part of the play.
    async with AsyncExitStack() as stack:
        processes = Processes(folder)
        stack.callback(processes.kill_all)
        await processes.start_server()
        address, data = processes.address, folder / "data"
        operator = await stack.enter_async_context(Client(address, data=data))
        await operator.set_continuation(False, agent="indexer")
        for name in _SESSIONS:
            await _create(operator, name)
        for agent, script in scripts().items():
            worker: Worker = Worker(agent, address, data=data, continues=agent == "indexer")
            worker.on_turn(script)
            await stack.enter_async_context(worker)
        # A service's requests, unlike a person's, wait under a hold.
        issued = await operator.create_token("scheduler", roles=["send"])
        service = await stack.enter_async_context(Client(address, token=issued.secret))

        config = load_config(listen="127.0.0.1:0")
        endpoint = Endpoint(address, None, {"data": data})
        gateway = await stack.enter_async_context(serving(config, endpoint))
        async with console_token(operator) as token:
            url = await request_link(gateway.location, token.secret)
        announce({"url": url, "address": gateway.address, "server": address, "data": str(data)})
        await _give_work(operator, service)


async def _give_work(operator: Client, service: Client) -> None:
    async def keep_asking(session: str, requests: Iterable[str]) -> None:
        for request in requests:
            await _patiently(service.ask(session, request))
            await asyncio.sleep(_REST_SECONDS)
            await _patiently(_create(operator, session))

    async def keep_holding() -> None:
        for first in itertools.count(41, 2):
            await _patiently(operator.hold("ops/migrator", reason="the database is being upgraded"))
            asks = (service.ask("ops/migrator", f"Apply migration {first + n}.") for n in (0, 1))
            await asyncio.gather(*map(_patiently, asks))
            await asyncio.sleep(_HOLD_AGAIN_SECONDS)

    for image in ("banner.tiff", "lookbook.heic", "logo.psd"):
        await service.request("ops/resizer", f"Make thumbnails of {image}.")
    versions, orders = itertools.count(), itertools.count(1042)
    work = [
        ("shop/lead", itertools.cycle(feature.request for feature in FEATURES)),
        # Two senders, so that one request always waits in its queue.
        *(("shop/deployer", (f"Deploy version 2.{n}.0." for n in versions)) for _ in range(2)),
        ("shop/support", (f"Order {n} arrived with a cracked lid." for n in orders)),
        ("shop/writer", itertools.repeat("Write the release notes.")),
        ("docs/editor", itertools.repeat("Check every link on the site.")),
        ("docs/translator", ["Translate the returns policy into Welsh."]),
        ("ops/indexer", itertools.repeat("Rebuild the search index.")),
    ]
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(keep_holding())
        for session, requests in work:
            tasks.create_task(keep_asking(session, requests))


async def _create(operator: Client, name: str) -> None:
    if (agent := _SESSIONS[name]) is None:
        await operator.create_session(name)
    else:
        folder = f"/srv/{name.partition('/')[0]}"
        permissions = ["read", "edit", "execute"]
        await operator.create_session(name, agent=agent, worktree=folder, permissions=permissions)


async def _patiently(call: Awaitable[object]) -> None:
    """The person at the console may have archived or deleted the session."""
    with suppress(TurnwireError):
        await call

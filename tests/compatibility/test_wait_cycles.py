"""A cycle through a released server is broken, whichever end has the youngest wait."""

import asyncio
import sys

import pytest

from tests.compatibility.release import _SERVE, ReleasedServer
from tests.processes import ServerProcess
from turnwire import TurnwireError
from turnwire_services.links.prober import INTERVAL_SECONDS

pytestmark = pytest.mark.programs

PATIENCE = 60


@pytest.mark.parametrize(("ahead", "victim"), [(0, "p/old"), (3600, "p/new")])
async def test_a_cycle_that_closes_at_the_released_end_is_broken(tmp_path, ahead, victim):
    """With its clock ahead, today's end has the youngest wait, though it has long probed that."""
    is_sent, is_probed, failed = asyncio.Event(), asyncio.Event(), asyncio.Queue()

    async def ask_the_other(turn):
        if turn.text != "go":
            return
        if turn.session == "p/old":
            request = await turn.request("p/new@new", "again")
            is_sent.set()
            await is_probed.wait()
        else:
            await is_sent.wait()
            request = await turn.request("p/old@old", "again")
            asyncio.get_running_loop().call_later(4 * INTERVAL_SECONDS, is_probed.set)
        try:
            await turn.wait(request.id)
        except TurnwireError as error:
            failed.put_nowait((turn.session, error.reason))

    clock = [sys.executable, "-I", "-c", _SERVE.format(age=-ahead)]
    with (
        ReleasedServer(tmp_path / "old") as old,
        ServerProcess(tmp_path / "new", wrapper=clock) as new,
    ):
        for own, own_name, other, name in ((old, "old", new, "new"), (new, "new", old, "old")):
            async with other.client() as client:
                secret = (await client.create_token("linked", link=own_name)).secret
            own.config = f'[links.{name}]\naddress = "{other.address}"\ntoken = "{secret}"\n'
        old.restart(graceful=True)
        new.restart(graceful=True)
        workers = [server.worker("bot") for server in (old, new)]
        for worker in workers:
            worker.on_turn(ask_the_other)
        async with old.client() as there, new.client() as here, workers[0], workers[1]:
            for client, name in ((here, "p/new"), (there, "p/old")):
                await client.create_session(name, agent="bot")
                await client.request(name, "go")
            assert await asyncio.wait_for(failed.get(), PATIENCE) == (victim, "WAIT_CYCLE")

import asyncio
import subprocess
import sys
from contextlib import AsyncExitStack, contextmanager

import pytest

from tests.gateway.a2a import shop
from tests.gateway.a2a.calling import COMPLETED, INPUT_REQUIRED, TRANSPORTS, calling, reply
from tests.gateway.running import GatewayProcess
from tests.processes import ServerProcess

pytestmark = pytest.mark.programs
CONFIG = '[a2a.shop]\nagent = "shop"'


@contextmanager
def worker_process(server):
    with subprocess.Popen([sys.executable, "-m", shop.__name__], env=server.environment) as process:
        try:
            yield
        finally:
            process.kill()


@pytest.mark.parametrize("store", ["sqlite", "postgresql"])
async def test_a_task_that_waits_for_input_survives_a_kill_of_everything(tmp_path, store, request):
    url = request.getfixturevalue("postgres_url") if store == "postgresql" else None
    with (
        ServerProcess(tmp_path, store=url, lease_seconds=3) as server,
        GatewayProcess(server, config=CONFIG) as gateway,
    ):
        async with server.client() as client:
            token = (await client.create_token("ada", own=True)).secret

        async def connect(stack):
            address = f"{gateway.url}/a2a/shop"
            return [await stack.enter_async_context(calling(address, token, t)) for t in TRANSPORTS]

        async with AsyncExitStack() as stack:
            callers = await connect(stack)
            with worker_process(server):
                tasks = [await caller.send("ask colour") for caller in callers]
                gateway.kill()
                server.kill()
        assert {task.status.state for task in tasks} == {INPUT_REQUIRED}

        server.start()
        gateway.start()
        async with AsyncExitStack() as stack:
            callers = await connect(stack)
            pairs = list(zip(callers, tasks, strict=True))
            assert [await caller.get(task) for caller, task in pairs] == tasks
            streams = [caller.subscribe(task) for caller, task in pairs]
            assert [(await anext(stream)).task for stream in streams] == tasks
            await callers[0].start("red", to=tasks[0])  # While there is no worker.

            await asyncio.to_thread(server.restart)  # The streams outlast this one.
            with worker_process(server):
                last = [event async for event in streams[0]][-1]
                assert last.status_update.status.state == COMPLETED
                for (caller, task), stream in zip(pairs[1:], streams[1:], strict=True):
                    assert reply(await caller.send("red", to=task)) == "red"
                    assert [e async for e in stream][-1].status_update.status.state == COMPLETED
            assert reply(await callers[0].get(tasks[0])) == "red"

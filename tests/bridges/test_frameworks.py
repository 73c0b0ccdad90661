import asyncio
import os
import signal

import pytest

from tests.bridges.offline import ROOT
from tests.bridges.waiting import question, session_where, until

pytestmark = [
    pytest.mark.programs,
    pytest.mark.parametrize("example", ["pydantic_ai_worker.py", "langgraph_worker.py"]),
]


@pytest.fixture
def turnwire_settings():
    return {"lease_seconds": 3}


@pytest.fixture
async def start_worker(turnwire_server, tmp_path, example):
    workers = []
    env = {key: value for key, value in os.environ.items() if key.startswith("TURNWIRE_")}
    env["PYTHONPATH"] = os.pathsep.join(str(ROOT / part) for part in ("protos", "clients/python"))

    async def start():
        worker = await asyncio.create_subprocess_exec(
            ROOT / ".tools/frameworks/bin/python",
            ROOT / "clients/python/examples/frameworks" / example,
            cwd=tmp_path,
            env={**env, "HOME": str(tmp_path), "LANGSMITH_TRACING": "false"},
        )
        workers.append(worker)
        return worker

    yield start
    for worker in workers:
        if worker.returncode is None:
            worker.kill()
            await worker.wait()


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["killed", "stopped"])
async def test_an_approval_survives_the_worker_and_runs_the_tool_once(
    turnwire_server, start_worker, tmp_path, stop
):
    log = tmp_path / "deployments.log"
    async with turnwire_server.client() as client:
        await client.create_session("deployer", agent="deployer")
        worker = await start_worker()
        request = await client.request("deployer", "Deploy v2")
        asked = await question(client)
        await session_where(client, "deployer", lambda session: session.status == "waiting")
        worker.send_signal(stop)
        await worker.wait()
        await session_where(client, "deployer", lambda session: not session.turn_id)
        await client.answer(asked.id, approve=True)
        assert not log.exists()

        await start_worker()
        assert "deployed" in (await client.wait(request)).text
        assert len(log.read_text().splitlines()) == 1

        request = await client.request("deployer", "Deploy v3")
        await client.answer((await question(client)).id, approve=False)
        assert (await client.wait(request)).outcome == "ok"
        assert len(log.read_text().splitlines()) == 1


async def test_a_second_request_during_an_approval_loses_nothing(
    turnwire_server, start_worker, tmp_path, example
):
    async def both_have_asked():
        return len(await client.confirmations()) == 2

    async with turnwire_server.client() as client:
        await client.create_session("deployer", agent="deployer")
        await start_worker()
        requests = [await client.request("deployer", "Deploy v2")]
        await question(client)
        requests.append(await client.request("deployer", "Deploy v3"))
        if example == "pydantic_ai_worker.py":  # It yields, so it starts on the second at once.
            await until(client, both_have_asked)
        for _ in requests:
            await client.answer((await question(client)).id, approve=True)
        replies = await client.wait_for(requests, timeout=60)
    assert ["deployed" in reply.text for reply in replies] == [True, True]
    assert len((tmp_path / "deployments.log").read_text().splitlines()) == 2


async def test_a_cancelled_request_leaves_no_saved_run(turnwire_server, start_worker):
    async with turnwire_server.client() as client:
        await client.create_session("deployer", agent="deployer")
        worker = await start_worker()
        await client.request("deployer", "Deploy v2")
        await question(client)
        await session_where(client, "deployer", lambda session: session.status == "waiting")
        await client.cancel("deployer")
        request = await client.request("deployer", "Deploy v3")
        await client.answer((await question(client)).id, approve=True)
        assert "deployed" in (await client.wait(request)).text
        worker.terminate()
        await worker.wait()

        reader = turnwire_server.worker("deployer")
        reader.on_turn(lambda turn: str(len(turn.state)))
        async with reader:
            assert (await client.ask("deployer", "How many runs?")).text == "0"

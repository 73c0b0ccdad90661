import asyncio
import os

import pytest

from tests.bridges.offline import ROOT
from tests.bridges.waiting import question, session_where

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


async def test_an_approval_survives_the_worker_and_runs_the_tool_once(
    turnwire_server, start_worker, tmp_path
):
    log = tmp_path / "deployments.log"
    async with turnwire_server.client() as client:
        await client.create_session("deployer", agent="deployer")
        worker = await start_worker()
        request = await client.request("deployer", "Deploy v2")
        asked = await question(client)
        await session_where(client, "deployer", lambda session: session.status == "waiting")
        worker.kill()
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

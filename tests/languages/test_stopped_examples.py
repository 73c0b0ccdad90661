import asyncio

import pytest

from tests.languages.programs import examples, running
from tests.languages.watching import question
from turnwire import Client, Worker

pytestmark = [pytest.mark.programs, pytest.mark.timeout(300)]


async def stop(worker):
    worker.terminate()
    assert await asyncio.to_thread(worker.wait) == 0


@pytest.fixture(params=["TypeScript", "Go"])
def signoff(request):
    """The language, and the command of a worker that hands its requests on to the agent `next`."""
    if request.param == "Go":
        return "Go", [request.getfixturevalue("go_signoff"), "-next", "next"]
    script = request.getfixturevalue("typescript") / "examples/signoff.ts"
    return "TypeScript", ["node", script, "signoff", "next"]


async def test_a_signoff_survives_a_stop_at_its_question_and_at_its_child(turnwire_server, signoff):
    language, command = signoff
    child, delegated, stopped = Worker("next"), asyncio.Queue(), asyncio.Event()

    @child.on_turn
    async def sign(turn):
        delegated.put_nowait(turn.session)
        await stopped.wait()
        return "next signed"

    async with child, Client() as client:
        await client.create_session("release", agent="signoff")
        request = await client.request("release", "v2")
        with running(*command) as worker:
            asked = await question(client, "release")
            await stop(worker)
        with running(*command) as worker:
            await client.answer(asked.id, approve=True)
            await delegated.get()
            await stop(worker)
        stopped.set()
        with running(*command):
            again = await question(client, "release")
            assert again.may_have_run
            await client.answer(again.id, approve=True)
            assert (await client.wait(request)).text == f"{language} signed, next signed"
    assert delegated.empty()


async def test_the_manuals_worker_survives_a_stop(turnwire_server, typescript):
    command = ["node", "--input-type=module-typescript", "-e", examples("languages.md", "ts")[0]]
    async with Client() as client:
        await client.create_session("shop", agent="deployer")
        request = await client.request("shop", "v2")
        with running(*command, cwd=typescript) as worker:
            asked = await question(client, "shop")
            await stop(worker)
        with running(*command, cwd=typescript):
            await client.answer(asked.id, approve=True)
            assert (await client.wait(request)).text == "deployed v2"

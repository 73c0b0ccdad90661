import asyncio
import json

import pytest

from tests.languages.programs import GO, run, running
from tests.languages.watching import first, question
from turnwire import Client

pytestmark = [pytest.mark.programs, pytest.mark.timeout(300)]


@pytest.fixture
def turnwire_settings():
    # Only the worker can end a cancelled turn within the test's time.
    return {"lease_seconds": 2, "cancel_grace_seconds": 3600}


@pytest.fixture
async def client(turnwire_server):
    async with Client() as client:
        await client.create_session("release", agent="signoff")
        yield client


def test_it_passes_gofmt_and_vet(go):
    assert run("gofmt", "-l", GO) == ""
    go("vet", "./...")
    assert json.loads(run("go", "mod", "edit", "-json", cwd=GO))["Module"]["Path"] == "turnwire"


async def test_the_worker_keeps_its_turn_for_several_leases(client, go_signoff):
    with running(go_signoff):
        request = await client.request("release", "v2")
        asked = await question(client, "release")
        with pytest.raises(TimeoutError):
            await client.wait(request, timeout=5)
        await client.answer(asked.id, approve=True)
        assert (await client.wait(request)).text == "Go signed"
    assert (await client.session("release")).turns_started == 1


async def test_the_worker_ends_a_cancelled_turn(client, go_signoff):
    def ended(event):
        return (event.snapshot and not event.snapshot.sessions[0].turn_id) or event.turn

    with running(go_signoff):
        await client.request("release", "v2")
        asked = await question(client, "release")
        await client.cancel("release")
        await first(client, "release", ended)
    assert (await client.turn(asked.turn_id)).state == "cancelled"


async def test_a_stopped_worker_gives_its_turn_back_with_no_attempt_spent(client, go_signoff):
    with running(go_signoff) as worker:
        request = await client.request("release", "v2")
        asked = await question(client, "release")
        worker.terminate()
        assert await asyncio.to_thread(worker.wait) == 0
    with running(go_signoff):
        await client.answer(asked.id, approve=True)
        assert (await client.wait(request)).text == "Go signed"
    turn = await client.turn((await client.session("release")).last_turn_id)
    assert (turn.trigger, turn.attempt) == ("continuation", 1)


async def test_the_worker_keeps_its_turn_when_the_server_is_killed(go_signoff, tmp_path):
    def serving(address):
        flags = ["--data", tmp_path, "--listen", address, "--metrics", "", "--no-auth", "--json"]
        return running("turnwire", "serve", *flags)

    with serving("127.0.0.1:0") as server:
        address = json.loads(server.stdout.readline())["address"]
        with running(go_signoff, TURNWIRE_ADDRESS=address):
            async with Client(address) as client:
                await client.create_session("release", agent="signoff")
                request = await client.request("release", "v2")
                asked = await question(client, "release")
                server.kill()
                server.wait()
                with serving(address):
                    await client.answer(asked.id, approve=True)
                    assert (await client.wait(request)).text == "Go signed"
                    assert (await client.session("release")).turns_started == 1

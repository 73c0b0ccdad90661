import asyncio
import sys

from tests.endurance.raw import Raw
from tests.endurance.readings import MIB, logged_errors, query, until
from tests.processes import ServerProcess
from turnwire_api import v1 as pb


async def test_a_backup_taken_under_load_restores_to_one_moment(server, client, tmp_path):
    def counter(server):
        worker = server.worker("agent")

        @worker.on_turn
        async def count(turn):
            turn.state = (turn.state or 0) + 1
            await turn.tell("box", str(turn.state), key="count")
            return str(turn.state)

        return worker

    counted = []

    async def load():
        for _ in range(100_000):
            counted.append(int((await client.ask("bot", "count")).text))

    await client.create_session("other/box")
    large = await client.tell("other/box", "x" * (MIB - 100))
    reader = await client.create_token("reader", roles=["read"])
    restored = ServerProcess(tmp_path / "restored", lease_seconds=1)
    restored.data.mkdir()
    async with counter(server):
        await client.ask("bot", "count")
        loading = asyncio.create_task(load())
        command = [sys.executable, "-m", "turnwire.cli", "backup", restored.data / "turnwire.db"]
        backup = await asyncio.create_subprocess_exec(*command, env=server.environment)
        assert await backup.wait() == 0
        assert not loading.done()
        loading.cancel()

    assert query(restored.data / "turnwire.db", "PRAGMA integrity_check") == [("ok",)]
    with restored:
        async with counter(restored), restored.client() as again:
            last = int((await again.ask("bot", "count")).text)
            assert 2 < last <= counted[-1] + 2
            assert [int(m.text) for m in await again.peek("box")] == list(range(1, last + 1))
        async with restored.client(token=reader.secret) as again:
            assert (await again.message(large)).text == large.text


async def test_a_backup_that_is_cut_short_leaves_no_copy_behind(server, client):
    for _ in range(20):
        await client.tell("box", "x" * (MIB - 100))

    async def is_tidy():
        return not list(server.data.glob("*-copying-*"))

    async with Raw(server) as raw:
        backup = raw.call(pb.BackupRequest())
        await backup.read()
        assert not await is_tidy()
        backup.cancel()
        await until(is_tidy)

        backup = raw.call(pb.BackupRequest())
        await backup.read()
        await asyncio.to_thread(server.restart)
    assert await is_tidy()
    assert logged_errors(server) == []

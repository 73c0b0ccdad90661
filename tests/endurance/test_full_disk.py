import asyncio
import contextlib
import errno
import resource
import subprocess

import pytest

from tests.endurance.raw import Raw
from tests.endurance.readings import logged_errors, metric, until
from tests.processes import ServerProcess
from turnwire import TurnwireError

pytestmark = pytest.mark.programs


class FileSizeLimit:
    """The write-ahead log cannot grow. It needs no privilege."""

    complaint = "disk I/O error"

    @contextlib.contextmanager
    def full(self, server):
        pid, limit = server.process.pid, resource.RLIMIT_FSIZE
        before = resource.prlimit(pid, limit)
        resource.prlimit(pid, limit, ((server.data / "turnwire.db-wal").stat().st_size, before[1]))
        yield
        resource.prlimit(pid, limit, before)


class SmallDisk:
    complaint = "disk is full"

    @contextlib.contextmanager
    def full(self, server):
        ballast = server.data / "ballast"
        with pytest.raises(OSError) as caught:
            ballast.write_bytes(bytes(17 << 20))
        assert caught.value.errno == errno.ENOSPC
        yield
        ballast.unlink()


SMALL_DISK = pytest.param("small disk", marks=pytest.mark.programs)
only_on_a_small_disk = pytest.mark.parametrize("disk", [SMALL_DISK], indirect=True)


@pytest.fixture(params=["file size limit", SMALL_DISK])
def disk(request, tmp_path):
    if request.param == "file size limit":
        yield FileSizeLimit()
        return
    data = tmp_path / "data"
    data.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", data], check=True)
    yield SmallDisk()
    subprocess.run(["umount", data], check=True)


@pytest.fixture
def server(tmp_path, disk):
    with ServerProcess(tmp_path) as server:
        yield server


async def refusal_of(call):
    with pytest.raises(TurnwireError) as caught:
        await call
    assert caught.value.reason == "STORAGE_FAILED"
    return caught.value.message


async def health_becomes(server, serving):
    async with Raw(server) as raw:

        async def agrees():
            return await raw.is_serving() == serving == await metric(server, "store_up")

        await until(agrees)


async def texts(client):
    return [message.text for message in await client.peek("box")]


async def test_a_full_disk_refuses_writes_says_why_and_keeps_reading(server, client, disk):
    await client.tell("box", "before")
    with disk.full(server):
        writes = client.tell("box", "refused"), client.create_session("new"), client.hold(all=True)
        for message in await asyncio.gather(*map(refusal_of, writes)):
            assert disk.complaint in message
        assert await texts(client) == ["before"]
        assert {session.name for session in await client.sessions()} == {
            "default/bot",
            "default/box",
        }
        await health_becomes(server, False)
        assert disk.complaint in logged_errors(server)[0]["error"]

    await client.tell("box", "after")
    await health_becomes(server, True)
    await asyncio.to_thread(server.restart)
    assert await texts(client) == ["before", "after"]
    assert not (await client.hold_status(all=True)).holds


async def test_health_returns_with_no_traffic_as_behind_a_load_balancer(server, client, disk):
    with disk.full(server):
        await refusal_of(client.tell("box", "refused"))
        await health_becomes(server, False)
    await health_becomes(server, True)


async def test_waits_receivers_watchers_and_workers_carry_on(server, client, disk):
    running, may_end, attempts = asyncio.Event(), asyncio.Event(), []
    worker = server.worker("agent")

    @worker.on_turn
    async def work(turn):
        attempts.append(turn.attempt)
        running.set()
        await may_end.wait()
        return turn.text.upper()

    async with worker:
        mail, events = aiter(client.receive("box", renew=True)), aiter(client.watch("box"))
        await anext(events)
        await client.tell("box", "before")
        in_hand = await anext(mail)
        asking = asyncio.create_task(client.ask("bot", "slow"))
        await running.wait()
        queued = await client.request("bot", "queued")

        with disk.full(server):
            may_end.set()
            waiting = asyncio.create_task(client.wait(queued))
            for _ in range(2):  # Longer than a client retries for.
                await refusal_of(client.tell("box", "refused"))
            assert not (asking.done() or waiting.done())

        assert [(await asking).text, (await waiting).text] == ["SLOW", "QUEUED"]
        assert attempts == [1, 1]
        await in_hand.ack()
        after = await client.tell("box", "after")
        while (message := await anext(mail)).id != after.id:
            assert message.id == in_hand.id
        while not ((event := await anext(events)).message and event.message.id == after.id):
            assert not event.snapshot


@only_on_a_small_disk
async def test_mail_that_fills_the_disk_is_stored_exactly_if_it_was_accepted(server, client):
    ballast = server.data / "ballast"
    ballast.write_bytes(bytes(6 << 20))
    accepted = []

    async def fill(sender):
        for number in range(1000):
            receipt = await client.tell("box", f"{sender} {number} ".ljust(50_000))
            accepted.append(receipt.id)

    await asyncio.gather(*(refusal_of(fill(sender)) for sender in range(8)))
    server.kill()
    ballast.unlink()
    await asyncio.to_thread(server.start)
    assert len(accepted) > 50
    assert sorted(message.id for message in await client.peek("box")) == sorted(accepted)


@only_on_a_small_disk
async def test_a_server_killed_on_a_full_disk_starts_reads_and_then_resumes(server, client, disk):
    await client.tell("box", "before")
    with disk.full(server):
        await asyncio.to_thread(server.restart)
        assert await texts(client) == ["before"]
        await health_becomes(server, False)
    await health_becomes(server, True)
    await client.tell("box", "after")
    assert await texts(client) == ["before", "after"]


@only_on_a_small_disk
async def test_a_backup_with_no_room_says_why_and_leaves_nothing(server, client, disk, tmp_path):
    with disk.full(server):
        assert disk.complaint in await refusal_of(client.backup(tmp_path / "copy.db"))
    assert not [*tmp_path.glob("copy.db"), *server.data.glob("*-copying-*")]

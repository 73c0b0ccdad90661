import asyncio

import pytest

from turnwire import TurnwireError


async def replace(client):
    await client.archive("bot")
    await client.create_session("bot", agent="agent")


@pytest.mark.parametrize(
    "change", [lambda c: c.archive("bot"), lambda c: c.rollback("bot"), replace]
)
async def test_timers_stop_when_their_session_moves_on(client, change, caplog):
    ticked, events = asyncio.Event(), asyncio.Queue()
    heartbeat = await client.every("bot", 0.01, ticked.set)
    tail = await client.tail("bot", events.put)
    await ticked.wait()
    assert (await events.get()).snapshot
    await change(client)
    await heartbeat.stopped()
    await tail.stopped()
    assert not heartbeat.active
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


async def test_a_stale_refusal_stops_a_timer_and_other_errors_do_not(client, caplog):
    errors = [TurnwireError("STALE_TURN", "over"), TurnwireError("TASK_CLOSED", "no"), KeyError()]

    async def callback():
        raise errors.pop()

    await (await client.every("bot", 0.01, callback)).stopped()
    logged = [type(record.exc_info[1]) for record in caplog.records if record.name == "turnwire"]
    assert (errors, logged) == ([], [KeyError, TurnwireError])


async def test_a_timer_stops_when_cancelled_or_when_its_client_closes(client):
    cancelled, other = [await client.every("bot", 60, print) for _ in range(2)]
    cancelled.cancel()
    await cancelled.stopped()
    assert other.active
    await client.close()
    await other.stopped()

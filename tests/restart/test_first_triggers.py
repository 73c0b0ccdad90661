"""Work that 0.1.0 stored has no first trigger, and is given the one that it would have had."""

import sqlite3
from contextlib import AsyncExitStack, closing

import pytest

from tests.processes import ServerProcess
from tests.scenarios.raw import Raw
from tests.scenarios.world import World
from turnwire_api import internal
from turnwire_api import v1 as pb


def store_as_released(server, *, with_history):
    with closing(sqlite3.connect(server.data / "turnwire.db")) as database, database:
        sql = "SELECT rowid, sort, data FROM records WHERE sort IN ('Turn', 'TurnOwner')"
        for row, sort, data in database.execute(sql).fetchall():
            record = getattr(internal, sort).FromString(data)
            turn = record if sort == "Turn" else record.turn
            if turn.HasField("work"):
                turn.work.ClearField("first_trigger")
            changed = (record.SerializeToString(), row)
            database.execute("UPDATE records SET data = ? WHERE rowid = ?", changed)
        if not with_history:
            database.execute("DELETE FROM records WHERE sort = 'Turn'")


@pytest.mark.parametrize("with_history", [True, False])
async def test_a_stored_continuation_is_traced_to_its_first_trigger(tmp_path, with_history):
    async with AsyncExitStack() as stack:
        server = stack.enter_context(ServerProcess(tmp_path, backoff_seconds=0.01))
        world = World(server, stack)
        await world.open()
        worker = await world.serve("careful", continues=True)
        await world.sessions("asked", "woken", "timed", "eager", agent="careful")
        await world.client.request("asked", "go")
        parent = await world.begin("woken")
        _, child = await world.delegate(parent, "child")
        await world.yield_(parent)
        await world.complete(child)
        await world.client.set_timer("timed", "tick", delay=0.1)
        await worker.request_turn("eager")
        expected = {}
        for session, trigger in {
            "asked": pb.TRIGGER_REQUEST,
            "woken": pb.TRIGGER_RESULT,
            "timed": pb.TRIGGER_SUPERVISION,
            "eager": pb.TRIGGER_SELF,
        }.items():
            for _ in range(2):
                await world.lose(await world.turn(session))
            expected[(await world.turn(session)).id] = (pb.TRIGGER_CONTINUATION, trigger)

        server.kill()
        store_as_released(server, with_history=with_history)
        await world.restart()
        async with Raw(server) as raw:
            turns = [(await raw.call("GetTurn", turn_id=id)).turn for id in expected]
        assert {turn.id: (turn.trigger, turn.first_trigger) for turn in turns} == expected

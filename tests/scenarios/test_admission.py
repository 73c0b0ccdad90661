"""Nothing runs outside an admitted turn."""

import asyncio
import os
import sys

from tests.scenarios.world import refused, soon

PROFILE = {"model": "large", "permissions": ["edit"]}


async def test_an_approved_agent_does_nothing_until_its_turn_is_admitted(world, client):
    worker = await world.serve("restored", restores=True)
    await world.sessions("bot", agent="restored", **PROFILE)
    await world.mailboxes("tool")
    await worker.request_turn("bot", note="a paused goal")
    starting = await world.turn("bot")
    answer = world.background(starting.confirm("Resume the paused goal?"))
    await client.answer((await world.question("bot")).id, approve=True)
    assert await soon(answer)

    eager = await world.client_of(starting.token)
    for model, permissions in [("small", ["edit"]), ("large", []), ("large", ["edit", "shell"])]:
        with refused("NOT_ADMITTED"):
            await starting.admit(model, permissions)
    for act in (
        lambda: eager.request("tool", "run"),
        lambda: eager.tell("tool", "output"),
        lambda: eager.delegate("agent", "work"),
        lambda: eager.inbox(),
        lambda: eager.complete("output that it had buffered"),
    ):
        with refused("NOT_ADMITTED"):
            await act()
    assert await client.peek("tool") == []
    assert (await client.session("bot")).status == "starting"

    await starting.admit("large", ["edit"])
    turn = await world.admit(starting)
    assert (turn.trigger, turn.model, turn.permissions) == ("self", "large", ["edit"])
    await eager.request("tool", "run")
    assert len(await client.peek("tool")) == 1


async def test_the_handler_never_runs_for_an_agent_restored_with_the_wrong_model(world, client):
    await world.serve("restored", restores=True)
    await world.sessions("bot", agent="restored", **PROFILE)
    request = await client.request("bot", "go")
    starting = await world.turn("bot")
    assert await world.state(request) == "claimed"
    assert (await world.end(starting, lambda: starting.admit("small", ["edit"]))).state == "failed"
    assert "NOT_ADMITTED" in (await client.wait(request)).error
    await world.assert_no_turn("bot")


async def test_work_that_cannot_be_admitted_is_deferred_and_runs_once_on_release(start):
    world = await start(killable=True)
    client, names = world.client, ["held", "busy", "mismatched"]
    await world.sessions(*names, **PROFILE)
    await client.hold("held")
    busy = await world.begin("busy")
    for name, obstacle in zip(names, ["held", busy.id, "model"], strict=True):
        model = "small" if name == "mismatched" else "large"
        asked = await world.worker.request_turn(name, note=f"goal of {name}", model=model)
        assert asked.deferred and obstacle in asked.reason
    await world.complete(busy)
    await world.restart()
    await world.assert_no_turn("busy", "mismatched")
    assert (await client.session("held")).turns_started == 0

    for name in names:
        [item] = (await client.hold_status(name)).items
        assert (item.kind, item.deferred) == ("self", True)
        await client.release(name)
        turn = await world.turn(name)
        assert (turn.trigger, turn.note, turn.model) == ("self", f"goal of {name}", "large")
        await world.complete(turn)
        await client.release(name)
        await world.assert_no_turn(name)


async def test_discarded_work_never_runs(world, client):
    await world.sessions("bot", **PROFILE)
    asked = await world.worker.request_turn("bot", model="small")
    await client.discard("bot", items=[asked.item_id])
    await client.release("bot")
    await world.assert_no_turn("bot")


async def test_unowned_activity_stops_the_session_and_stays_its_first_error(world, client):
    await world.sessions("bot")
    first, second = "a tool ran outside a turn", "its process would not shut down"
    events = await world.watch("bot")
    await world.worker.report_error("bot", first, unowned_activity=True)
    await world.worker.report_error("bot", second)
    request = await client.request("bot", "go")

    explanation = await client.explain("bot")
    changes = [e.changed for e in await world.events_so_far(events, "bot") if e.changed]
    snapshot = (await soon(anext(client.watch("bot")))).snapshot
    views = [await client.session("bot"), *await client.sessions(), *snapshot.sessions]
    for view in (*views, explanation.session, changes[-1]):
        assert (view.status, view.first_error, view.secondary_errors) == (
            "stopped",
            first,
            [second],
        )
    assert first in explanation.findings[0].text
    why, shown = await asyncio.gather(
        printed(world, "why", "bot"), printed(world, "session", "show", "bot")
    )
    assert why.index(first) < why.index(second)
    assert shown.index(first) < shown.index(second)

    assert await world.state(request) == "held"
    assert (await client.session("bot")).turns_started == 0
    await client.release("bot")
    assert (await world.turn("bot")).message.id == request.id


async def printed(world, *arguments):
    server = {"TURNWIRE_ADDRESS": world.server.address, "TURNWIRE_TOKEN": world.server.token}
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "turnwire.cli", *arguments),
        env=os.environ | server | {"COLUMNS": "200"},
        stdout=asyncio.subprocess.PIPE,
    )
    return (await process.communicate())[0].decode()


async def test_two_workers_racing_for_a_slow_start_leave_one_owner(world, client):
    await world.sessions("bot", agent="slow")
    requests = [await client.request("bot", text) for text in "ab"]
    await asyncio.gather(*(world.serve("slow", restores=True) for _ in range(2)))
    starting = await world.turn("bot")
    await world.serve("slow", restores=True)
    session = await client.session("bot")
    assert (session.turn_id, session.turns_started) == (starting.id, 1)
    assert [await world.state(request) for request in requests] == ["claimed", "queued"]
    await world.complete(await world.admit(starting))
    await world.complete(await world.admit(await world.turn("bot")))
    await world.assert_no_turn("bot")

"""Cancels, deadlines, rollbacks and archiving."""

import asyncio
import time
from contextlib import suppress

import pytest

from tests.scenarios.world import refused, soon, texts
from turnwire import TurnwireError


@pytest.fixture
async def lead(world):
    await world.sessions("lead")
    return await world.begin("lead")


@pytest.mark.parametrize("head_start", ["cancel", "delegation"])
async def test_a_tree_cancel_leaves_nothing_of_a_racing_delegation(world, client, lead, head_start):
    request, child = await world.delegate(lead, "child")
    racer = await world.client_of(child.token)
    await racer.session("child")
    cancelling = client.cancel("lead", tree=True)
    if head_start == "cancel":
        await cancelling
        with refused("STALE_TURN"):
            await racer.delegate("agent", "work", name="grandchild")
        assert len(await client.sessions()) == 2
    else:
        raced, _ = await asyncio.gather(
            racer.delegate("agent", "work", name="grandchild"), cancelling, return_exceptions=True
        )
        if isinstance(raced, TurnwireError):
            assert raced.reason == "STALE_TURN"
        else:
            assert await world.outcome(raced) == "cancelled"
    assert [await world.outcome(r) for r in (lead.message, request)] == ["cancelled"] * 2
    assert [(await world.ended(turn.id)).state for turn in (lead, child)] == ["cancelled"] * 2


async def test_a_worker_that_ignores_a_cancel_is_fenced_after_the_grace_time(start):
    world = await start(cancel_grace_seconds=1.5)
    client, turns, give_in = world.client, asyncio.Queue(), asyncio.Event()

    async def ignore_cancels(turn):
        turns.put_nowait(turn)
        while turn.text == "stubborn" and not give_in.is_set():
            with suppress(asyncio.CancelledError):
                await give_in.wait()
        found, turn.state = turn.state, turn.text
        return found

    await world.serve("stubborn", ignore_cancels)
    world.afterwards(give_in.set)
    await world.sessions("bot", agent="stubborn")
    request = await client.request("bot", "stubborn")
    turn = await soon(turns.get())
    assert await client.cancel("bot", turn=turn.id) == [request.id]
    reply = await client.wait(request)
    assert reply.outcome == "cancelled"
    with refused("STALE_TURN"):
        await turn.tell("bot", "still here")

    assert (await soon(client.ask("bot", "next"))).outcome == "ok"
    fenced = await client.turn(turn.id)
    assert fenced.state == "cancelled"
    assert (fenced.ended_at - reply.enqueued_at).total_seconds() >= 1.49
    give_in.set()
    assert (await soon(client.ask("bot", "last"))).text == "next"


async def test_a_cancel_that_names_an_earlier_turn_covers_its_retry(world, client, lead):
    await world.lose(lead)
    retry = await world.turn("lead")
    assert await client.cancel("lead", turn=lead.id) == [lead.message.id]
    await world.interrupted(retry)
    await world.assert_no_turn("lead")


async def test_a_cancel_of_a_finished_turn_does_nothing(world, client, lead):
    await world.complete(lead)
    later = await world.begin("lead")
    assert await client.cancel("lead", turn=lead.id) == []
    await world.complete(later)
    assert await world.outcome(later.message) == "ok"


async def test_a_turn_cancels_only_its_descendants(world, lead):
    request, child = await world.delegate(lead, "child")
    with refused("PERMISSION_DENIED"):
        await child.cancel("lead")
    await lead.cancel("child")
    assert (await soon(lead.wait(request))).outcome == "cancelled"


async def test_a_humans_cancel_holds_and_the_next_request_gathers_results(world, client, lead):
    _, child = await world.delegate(lead, "child")
    await world.yield_(lead)
    await client.cancel("lead")
    await world.complete(child, "finished meanwhile")
    waiting = await world.service.request("lead", "from a service")
    assert await world.state(waiting) == "held"
    session = await client.session("lead")
    assert (session.status, session.turns_started) == ("held", 1)

    turn = await world.begin("lead", "where were we?")
    assert texts(turn.results) == ["finished meanwhile"]
    await world.complete(turn)
    turn = await world.turn("lead")
    assert turn.message.id == waiting.id
    await world.complete(turn)
    await world.assert_no_turn("lead")


async def test_a_services_cancel_holds_nothing(world, lead):
    await world.service.cancel("lead")
    await world.assert_no_turn("lead")


async def test_a_tree_works_again_after_the_human_request_that_follows_its_cancel(world, lead):
    await world.delegate(lead, "child")
    await world.client.cancel("lead", tree=True)
    again = await world.begin("lead")
    request, child = await world.delegate(again, "child")
    await world.complete(child)
    assert (await soon(again.wait(request))).outcome == "ok"


async def test_a_request_that_times_out_takes_its_work_with_it(world, client):
    await world.sessions("lead")
    turn = await world.begin("lead", deadline=2)
    _, child = await world.delegate(turn, "child")
    unstarted = await turn.delegate("absent", "work")
    question = await turn.request_confirmation("Ship?", key="ship")
    assert (await soon(client.wait(turn.message))).outcome == "timed_out"
    await world.interrupted(turn)
    assert await world.state(unstarted) == "withdrawn"
    assert (await client.confirmation(question.id)).outcome == "withdrawn"
    await world.complete(child, "too late")
    assert [m.stale for m in await client.peek("lead") if m.text == "too late"] == [True]
    await world.assert_no_turn("lead")


async def test_a_result_that_races_a_deadline_or_a_cancel_over_a_kill_has_one_outcome(start):
    world = await start(killable=True)
    client = world.client
    await world.sessions("lead")
    lead = await world.begin("lead")
    finished, first = await world.delegate(lead, "first")
    raced, second = await world.delegate(lead, "second")
    overdue, third = await world.delegate(lead, "third", deadline=1.5)
    requests = [finished, raced, overdue]
    await lead.wake_when(requests)
    await world.yield_(lead)
    await world.complete(first, "in time")

    world.server.kill()
    await asyncio.sleep(max(0, overdue.deadline.timestamp() - time.time()))
    racing = asyncio.gather(
        world.end(second, lambda: asyncio.sleep(0, "racing")),
        world.end(third, lambda: asyncio.sleep(0, "overdue")),
        client.cancel("first", turn=first.id),
        client.cancel("second", turn=second.id),
    )
    await world.restart()
    *_, cancelled = await soon(racing)
    expected = ["ok", "cancelled" if cancelled else "ok", "timed_out"]
    wake = await world.turn("lead")
    assert sorted((r.in_reply_to, r.outcome) for r in wake.results) == sorted(
        zip([request.id for request in requests], expected, strict=True)
    )
    await world.complete(wake)
    await world.restart()
    assert [await world.outcome(request) for request in requests] == expected
    await world.assert_no_turn("lead")


async def test_a_rollback_fences_the_turn_and_restores_earlier_state(world, client, lead):
    lead.state = {"step": 1}
    await world.complete(lead)
    second = await world.begin("lead")
    second.state["step"] = 2
    await world.complete(second)
    live = await world.begin("lead")
    assert live.state == {"step": 2}
    _, child = await world.delegate(live, "child")
    queued = await client.request("lead", "queued")

    session = await client.rollback("lead", turn=lead.id)
    assert session.generation == live.generation + 1
    assert (await client.turn(live.id)).state == await world.outcome(live.message) == "cancelled"
    with refused("STALE_TURN"):
        await live.tell("lead", "from before")
    after = await world.turn("lead")
    assert (after.message.id, after.state) == (queued.id, {"step": 1})
    await world.complete(child, "for the old generation")
    await world.complete(after)
    await world.assert_no_turn("lead")


async def test_archiving_ends_everything_and_frees_the_name(world, client, lead):
    lead.state = "old life"
    await world.complete(lead)
    live = await world.begin("lead")
    question = await live.request_confirmation("Ship?", key="ship")
    queued, note = await client.request("lead", "queued"), await client.tell("lead", "unread")
    assert (await client.archive("lead")).status == "archived"
    await world.interrupted(live)
    assert {r.outcome for r in await client.wait_for([live.message, queued])} == {"cancelled"}
    assert await world.state(note) == "discarded"
    assert (await client.confirmation(question.id)).outcome == "withdrawn"
    with refused("SESSION_ARCHIVED"):
        await client.tell("lead", "anyone there?")

    await world.sessions("lead")
    fresh = await world.begin("lead")
    assert (fresh.state, fresh.unread) == (b"", 0)
    assert fresh.generation > live.generation


async def test_a_new_session_does_not_inherit_its_names_exception_to_a_hold(world, client):
    await world.sessions("bot")
    await client.hold(project="default")
    await client.release(session="bot")
    await client.archive("bot")
    await world.sessions("bot")
    assert (await client.session("bot")).status == "held"

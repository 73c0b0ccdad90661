"""A wait that could never end is refused, and no other is."""

import asyncio

import pytest

from tests.scenarios.world import refused, soon, texts


@pytest.fixture
async def turns(world):
    """A running turn in each of `a`, `b` and `c`."""
    await world.sessions("a", "b", "c")
    return [await world.begin(name) for name in "abc"]


async def test_the_wait_that_closes_a_cycle_is_refused_and_names_it(world, client):
    await world.sessions("a", "b")
    a = await world.begin("a")
    asking = world.background(a.ask("b", "?"))
    b = await world.turn("b")
    for timing in ({}, {"timeout": 3600}, {"deadline": 3600}):
        with refused("WAIT_CYCLE", "default/b -> default/a -> default/b"):
            await soon(b.ask("a", "?", **timing))
    await world.complete(b, "unstuck")
    assert (await soon(asking)).text == "unstuck"
    await world.complete(a)
    await world.assert_no_turn("a", "b")


async def test_asking_oneself_is_a_cycle(turns):
    with refused("WAIT_CYCLE", "default/a -> default/a"):
        await soon(turns[0].ask("a", "?"))


async def test_requests_queued_behind_other_turns_close_a_cycle(world, turns):
    a, b, c = turns
    for turn, to in [(a, "b"), (b, "c")]:
        world.background(turn.ask(to, "?"))
        await world.status(turn.session, "waiting")
    with refused("WAIT_CYCLE", "default/c -> default/a -> default/b -> default/c"):
        await soon(c.ask("a", "?"))


async def test_a_wait_for_some_stands_while_enough_can_end(world, turns):
    a, b, _ = turns
    await world.sessions("free1", "free2")
    world.background(b.ask("a", "?"))
    await world.status("b", "waiting")
    requests = [await a.request(to, "?") for to in ("b", "free1", "free2")]
    with refused("WAIT_CYCLE"):
        await soon(a.wait_for(requests))
    for count, expected in [(1, ["free1"]), (2, ["free1", "free2"])]:
        waiting = world.background(a.wait_for(requests, count=count))
        await world.status("a", "waiting")
        await world.complete(await world.turn(expected[-1]), expected[-1])
        assert texts(await soon(waiting)) == expected


async def test_a_wait_for_any_is_refused_once_every_way_is_blocked(world, turns):
    a, b, c = turns
    requests = [await a.request(to, "?") for to in "bc"]
    world.background(a.wait_for(requests, count=1))
    await world.status("a", "waiting")
    world.background(b.ask("a", "?"))
    await world.status("b", "waiting")
    with refused("WAIT_CYCLE"):
        await soon(c.ask("a", "?"))


async def test_a_wait_that_timed_out_leaves_the_graph(world, turns):
    a, b, _ = turns
    with pytest.raises(TimeoutError):
        await a.wait(await a.request("b", "?"), timeout=0.2)
    await a.boundary()
    await world.status("a", "running")
    asking = world.background(b.ask("a", "?"))
    await world.status("b", "waiting")
    await world.complete(a)
    await world.complete(await world.turn("a"), "fine")
    assert (await soon(asking)).text == "fine"


async def test_a_yielded_session_can_be_asked_by_the_one_it_awaits(world):
    await world.sessions("a", "b")
    a = await world.begin("a")
    await a.request("b", "?")
    await world.yield_(a)
    asking = world.background((await world.turn("b")).ask("a", "what do you mean?"))
    await world.complete(await world.turn("a"), "this")
    assert (await soon(asking)).text == "this"


async def test_a_wait_that_closes_a_cycle_through_a_yield_is_refused(world):
    await world.sessions("a", "b")
    a = await world.begin("a")
    request = await a.request("b", "?")
    b = await world.turn("b")
    await b.request("a", "queued behind the turn of a")
    await world.yield_(b)
    with refused("WAIT_CYCLE", "default/a", "default/b"):
        await soon(a.wait(request))


async def test_a_yield_that_closes_a_cycle_is_refused_and_the_turn_goes_on(world):
    await world.sessions("a", "b")
    a = await world.begin("a")
    asking = world.background(a.ask("b", "?"))
    b = await world.turn("b")
    await b.request("a", "queued behind the turn of a")
    with refused("WAIT_CYCLE", "default/a", "default/b"):
        await b.yield_()
    await world.complete(b, "never mind")
    assert (await soon(asking)).text == "never mind"


async def test_a_cycle_across_projects_fails_its_youngest_wait(world):
    await world.sessions("one/a", "two/b")
    a = await world.begin("one/a")
    asking = world.background(a.ask("two/b", "?"))
    b = await world.turn("two/b")
    with refused("WAIT_CYCLE", "one/a", "two/b"):
        await soon(b.ask("one/a", "?"))
    await world.complete(b, "unstuck")
    assert (await soon(asking)).text == "unstuck"


async def test_a_yield_with_nothing_outstanding_fails_its_request(world, client, turns):
    a = turns[0]
    assert (await world.end(a, a.yield_)).state == "failed"
    assert "NOTHING_PENDING" in (await client.wait(a.message)).error


async def test_a_waiting_turn_frees_its_slot(world, client):
    await world.serve("single", capacity=1)
    await world.sessions("a", "b", agent="single")
    asking = world.background((await world.begin("a")).ask("b", "?"))
    await world.complete(await world.turn("b"), "same worker")
    assert (await soon(asking)).text == "same worker"


async def test_an_endless_ring_of_requests_spends_its_budget_and_is_reported_once(start):
    world = await start(cause_turns=7)
    ring = {"default/a": "b", "default/b": "c", "default/c": "a"}
    refusal = asyncio.get_running_loop().create_future()
    triggers = []

    async def pass_on(turn):
        triggers.append(turn.trigger)
        if turn.text == "round":
            [sent] = await asyncio.gather(
                turn.request(ring[turn.session], "round", wake=False), return_exceptions=True
            )
            if isinstance(sent, Exception):
                refusal.set_result(sent)

    await world.serve("ring", pass_on)
    await world.sessions(*ring, agent="ring")
    events = await world.watch()
    first = await world.client.request("a", "round")
    assert (await soon(refusal)).metadata == {"limit": "cause_turns", "value": "7"}
    with refused("LIMIT_EXCEEDED", "cause_turns"):
        await world.client.request("c", "a send as a session inherits its cause", sender="b")
    for name in ring:
        assert (await soon(world.service.ask(name, "a new cause"))).outcome == "ok"
    assert triggers == ["request"] * (1 + 7 + 3)
    [report] = await world.reports_so_far(events, "a", "budget")
    assert first.id in report.text


async def test_a_result_still_wakes_once_its_cause_is_spent(start):
    world = await start(cause_turns=1)
    await world.sessions("lead")
    lead = await world.begin("lead")
    _, child = await world.delegate(lead, "child")
    with refused("LIMIT_EXCEEDED", "cause_turns"):
        await lead.delegate("agent", "more")
    await world.yield_(lead)
    await world.complete(child, "result")
    assert texts((await world.turn("lead")).results) == ["result"]


async def test_explain_follows_the_chain_to_what_would_unblock_it(world, client):
    await world.sessions("root")
    assert [f.text for f in (await client.explain("root")).findings] == ["is idle"]
    root = await world.begin("root")
    request, child = await world.delegate(root, "child")
    await root.delegate("absent", "work", name="unserved")
    await world.yield_(root)
    world.background(child.confirm("Drop the table?"))
    question = await world.question("child")

    explanation = await client.explain("root")
    assert explanation.session.status == "waiting"
    assert request.id in explanation.session.waiting_on
    assert "default/child" in explanation.findings[0].text
    remedies = {finding.session: finding for finding in explanation.findings if finding.remedy}
    approval = remedies["default/child"]
    assert (approval.depth, approval.remedy) == (1, f"turnwire approve {question.id}")
    assert "Drop the table?" in approval.text
    assert approval.since == question.asked_at
    assert "absent" in remedies["default/unserved"].text

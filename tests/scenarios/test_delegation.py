"""A result reaches whoever asked for it, once."""

import pytest

from tests.scenarios.world import refused, soon, texts


@pytest.fixture
async def lead(world):
    await world.sessions("lead", permissions=["read", "edit"], ceiling=["read"], worktree="/repo")
    return await world.begin("lead")


@pytest.mark.parametrize("child_ends", ["during the turn", "after it"])
async def test_a_parent_gets_its_childs_result_once(world, client, lead, child_ends):
    request, child = await world.delegate(lead, "child")
    for turn in (child, lead) if child_ends == "during the turn" else (lead, child):
        await world.complete(turn, turn.session)
    wake = await world.turn("lead")
    assert (wake.trigger, wake.message) == ("result", None)
    assert [(r.in_reply_to, r.text) for r in wake.results] == [(request.id, "default/child")]
    await world.complete(wake)
    assert await client.peek("lead") == []
    await world.assert_no_turn("lead")


@pytest.mark.parametrize("wait_begins", ["before the result", "after it"])
async def test_a_result_taken_by_waiting_wakes_nothing(world, lead, wait_begins):
    request, child = await world.delegate(lead, "child")
    waiting = lead.wait(request)
    if wait_begins == "before the result":
        waiting = world.background(waiting)
        await world.status("lead", "waiting")
    await world.complete(child, "result")
    assert (await soon(waiting)).text == "result"
    await world.complete(lead)
    await world.assert_no_turn("lead")


async def test_an_onlookers_wait_takes_nothing_from_the_parent(world, client, lead):
    request, child = await world.delegate(lead, "child")
    await world.yield_(lead)
    onlooker = world.background(client.wait(request))
    await world.complete(child, "result")
    assert (await soon(onlooker)).text == "result"
    assert texts((await world.turn("lead")).results) == ["result"]


async def test_a_reply_to_a_request_without_wake_parks(world, client, lead):
    await world.sessions("helper")
    await lead.request("helper", "no hurry", wake=False)
    await world.complete(lead)
    await world.complete(await world.turn("helper"), "whenever")
    assert [(m.text, m.state) for m in await client.peek("lead")] == [("whenever", "parked")]
    await world.assert_no_turn("lead")


async def test_a_second_result_wakes_the_middle_session_and_not_the_root(world, client, lead):
    to_b, b = await world.delegate(lead, "b")
    await world.yield_(lead)
    first, c = await world.delegate(b, "c")
    await world.complete(c, "first")
    await b.wait(first)
    await b.request("c", "one more thing")
    await world.yield_(b)
    await world.complete(await world.turn("c"), "second")

    wake = await world.turn("b")
    assert (wake.trigger, wake.message.id, texts(wake.results)) == ("result", to_b.id, ["second"])
    await world.assert_no_turn("lead")
    await world.complete(wake, "all of it")
    assert texts((await world.turn("lead")).results) == ["all of it"]


async def test_a_completed_turns_job_starts_one_wake(world, client, lead):
    job = await lead.job("build")
    await world.complete(lead)
    await world.assert_no_turn("lead")
    await job.reply("built")
    with refused("ALREADY_SETTLED"):
        await job.reply("built twice")
    wake = await world.turn("lead")
    assert (wake.trigger, texts(wake.results)) == ("result", ["built"])
    await world.complete(wake)
    await soon(client.wait_until_settled("lead"))
    await world.assert_no_turn("lead")


@pytest.mark.parametrize("count", [None, 2])
async def test_a_wake_can_be_held_back_until_enough_have_ended(world, lead, count):
    requests, children = zip(*[await world.delegate(lead, name) for name in "abc"], strict=True)
    await lead.wake_when(requests, count=count)
    lead.state = "saved by the yield"
    await world.yield_(lead)
    for child, name in zip(children[:count], "abc", strict=False):
        await world.assert_no_turn("lead")
        await world.complete(child, name)
    wake = await world.turn("lead")
    assert texts(wake.results) == list("abc"[:count])
    assert (wake.message.id, wake.state) == (lead.message.id, "saved by the yield")


async def test_results_share_a_wake_only_with_those_of_the_same_request(world, lead):
    children = [(await world.delegate(lead, name))[1] for name in "ab"]
    await world.yield_(lead)
    other = await world.begin("lead", "another request")
    children.append((await world.delegate(other, "c"))[1])
    for child, name in zip(children, "abc", strict=True):
        await world.complete(child, name)
    await world.yield_(other)
    for turn, results in [(lead, ["a", "b"]), (other, ["c"])]:
        wake = await world.turn("lead")
        assert (wake.message.id, texts(wake.results)) == (turn.message.id, results)
        await world.complete(wake)


async def test_a_result_goes_to_the_retry_of_a_lost_turn(world, lead):
    request, child = await world.delegate(lead, "child", key="part")
    await world.complete(child, "result")
    await world.lose(lead)
    retry = await world.turn("lead")
    assert texts(retry.results) == ["result"]
    assert (await retry.delegate("agent", request.text, name="child", key="part")).id == request.id
    await world.complete(retry)
    await world.assert_no_turn("lead", "child")


async def test_a_child_cannot_exceed_its_parents_ceiling(world, client, lead):
    with refused("CEILING_EXCEEDED", "edit", "default/lead"):
        await lead.delegate("agent", "work", name="greedy", permissions=["read", "edit"])
    with refused("CEILING_EXCEEDED", "shell"):
        await client.create_session("greedy", agent="agent", parent="lead", ceiling=["shell"])
    assert len(await client.sessions()) == 1
    _, child = await world.delegate(lead, "child")
    assert (child.permissions, child.worktree) == (["read"], "/repo")


async def test_a_tree_past_its_limits_is_refused_by_name(start):
    world = await start(tree_depth=2, live_children=2)
    await world.sessions("root")
    root = await world.begin("root")
    _, child = await world.delegate(root, "child")
    _, grandchild = await world.delegate(child, "grandchild")
    with refused("LIMIT_EXCEEDED", "tree_depth is 2"):
        await grandchild.delegate("agent", "work")
    _, sibling = await world.delegate(root, "sibling")
    with refused("LIMIT_EXCEEDED", "live_children is 2"):
        await root.delegate("agent", "work")
    assert len(await world.client.sessions()) == 4
    await world.complete(sibling)
    await world.delegate(root, "takes-the-free-place")


async def test_a_child_is_not_reused_in_another_worktree_than_was_asked_for(world):
    await world.sessions("lead")
    lead = await world.begin("lead")
    await world.delegate(lead, "child", worktree="/trees/one")
    with refused("SESSION_EXISTS", "/trees/one"):
        await lead.delegate("agent", "more", name="child", worktree="/trees/two")


async def test_a_parent_does_not_adopt_a_child_elsewhere_whose_profile_is_refused(world, client):
    await world.sessions("lead")
    with refused("INVALID_ARGUMENT", "model"):
        await client.create_session("other/bot", parent="default/lead", model="two\nlines")
    await world.mailboxes("other/bot")
    await client.request("other/bot", "work", sender="lead")
    assert not (await client.recovery("lead")).children


@pytest.mark.parametrize("first_parent", ["lead", "other"])
async def test_a_watch_of_a_tree_follows_a_name_that_changes_its_parent(
    world, client, first_parent
):
    await world.mailboxes("lead", "other")
    events = await world.watch("lead")
    await world.sessions("child", parent=first_parent)
    await client.archive("child")
    await world.events_so_far(events, "lead")
    await world.sessions("child", parent="other" if first_parent == "lead" else "lead")
    await client.tell("child", "hello")
    seen = await world.events_so_far(events, "lead")
    assert any(event.message for event in seen) == (first_parent == "other")


@pytest.mark.parametrize("finished", [1, 2])
async def test_a_retry_that_delegates_again_and_yields_is_woken_with_every_result(world, finished):
    await world.sessions("parent")
    lost = await world.begin("parent")
    children = [await world.delegate(lost, f"child-{n}", key=str(n)) for n in range(2)]
    for _, child in children[:finished]:
        await world.complete(child, "done")
    await world.lose(lost)
    retry = await world.turn("parent")
    parts = [
        await retry.delegate("agent", f"work for child-{n}", name=f"child-{n}", key=str(n))
        for n in range(2)
    ]
    await retry.wake_when(parts)
    await world.yield_(retry)
    for _, child in children[finished:]:
        await world.complete(child, "done")
    assert [result.text for result in (await world.turn("parent")).results] == ["done", "done"]

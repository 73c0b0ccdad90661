"""Milestones, summaries, retries, stalls and takeovers."""

from itertools import pairwise

import pytest

from tests.scenarios.world import refused, soon, texts


async def finish_a_batch(world):
    lead = await world.begin("lead")
    request, child = await world.delegate(lead, "child")
    await world.complete(child)
    await lead.wait(request)
    await world.complete(lead)


async def test_a_supervisors_wake_gets_its_answer_while_its_children_finish(world, client):
    await world.sessions("lead")
    lead = await world.begin("lead")
    await lead.supervise()
    requests, children = zip(*[await world.delegate(lead, name) for name in "ab"], strict=True)
    await world.yield_(lead)
    await children[0].milestone("tests pass")
    wake = await world.turn("lead")
    assert wake.trigger == "supervision"
    answer = world.background(wake.confirm("Merge?"))
    question = await world.question("lead")
    await world.status("lead", "waiting")

    for child, request in zip(children, requests, strict=True):
        await world.complete(child)
        assert (await soon(client.wait(request))).outcome == "ok"
        assert (await soon(anext(client.watch("lead")))).snapshot.confirmations == [question]
        assert await soon(client.confirmations("lead")) == [question]
        session = await soon(client.session("lead"))
        assert (session.turn_id, session.waiting_on) == (wake.id, [question.id])
        assert any("Merge?" in f.text for f in (await soon(client.explain("lead"))).findings)

    await soon(client.answer(question.id, approve=True))
    assert await soon(answer)
    await wake.tell("a", "merged")
    await world.complete(wake)
    after = await world.turn("lead")
    assert (len(after.results), [report.kind for report in after.reports]) == (2, ["summary"])


async def test_many_milestones_for_a_busy_supervisor_share_one_wake(world):
    await world.sessions("lead")
    lead = await world.begin("lead")
    children = [(await world.delegate(lead, f"child{number}"))[1] for number in range(8)]
    reported = [(child, f"step {step}") for step in range(3) for child in children]
    for child, text in reported:
        await child.milestone(text)
    await world.yield_(lead)
    wake = await world.turn("lead")
    assert (wake.trigger, wake.attempt) == ("supervision", 1)
    assert [(r.session, r.text) for r in wake.reports] == [(c.session, t) for c, t in reported]
    await world.complete(wake)
    await world.assert_no_turn("lead")


async def test_a_takeover_moves_the_pending_summary_and_tells_the_old_supervisor(world, client):
    await world.sessions("lead", "old", "new")
    handle = await world.begin("old")
    await handle.supervise("lead")
    await world.complete(handle)
    busy = await world.begin("old")
    await finish_a_batch(world)

    for _ in range(2):
        await client.supervise("lead", supervisor="new")
    with refused("STALE_TURN"):
        await handle.supervise("lead")
    wake = await world.turn("new")
    assert [(report.kind, report.text) for report in wake.reports] == [("summary", "1 ok")]
    [told] = await busy.inbox()
    assert (told.origin, "default/new" in told.text) == ("system", True)
    await world.complete(busy, "cleaned up")
    await world.complete(wake)
    assert (await client.session("lead")).supervisor == "default/new"
    await world.assert_no_turn("old", "new", "lead")


@pytest.mark.parametrize("batch_settles", ["before it goes", "after it"])
async def test_a_takeover_from_a_supervisor_that_is_gone_gets_the_summary(world, batch_settles):
    client = world.client
    await world.sessions("lead", "old", "new")
    await client.supervise("lead", supervisor="old")
    await world.begin("old")
    steps = [lambda: finish_a_batch(world), lambda: client.archive("old")]
    for step in steps if batch_settles == "before it goes" else reversed(steps):
        await step()
    await client.supervise("lead", supervisor="new")
    assert await client.peek("old") == []
    assert (await client.session("new")).turns_started == 1
    wake = await world.turn("new")
    assert [(report.kind, report.text) for report in wake.reports] == [("summary", "1 ok")]
    await world.complete(wake)
    await world.assert_no_turn("new", "lead")


async def test_a_child_that_keeps_being_lost_backs_off_and_fails_with_its_first_cause(start):
    world = await start(backoff_seconds=0.1, attempts=10, restart_budget=3)
    await world.sessions("lead")
    lead = await world.begin("lead")
    await lead.supervise()
    await lead.delegate("agent", "work", name="child")
    await world.yield_(lead)
    records = [await world.lose(await world.turn("child"), f"cause {n}") for n in range(1, 5)]
    assert [record.attempt for record in records] == [1, 2, 3, 4]
    for (earlier, later), least in zip(pairwise(records), [0.099, 0.199, 0.399], strict=True):
        assert (later.started_at - earlier.ended_at).total_seconds() >= least

    wake = await world.turn("lead")
    [result] = wake.results
    assert result.outcome == "failed"
    assert result.error.startswith("cause 1") and "restart_budget" in result.error
    assert [r.text for r in wake.reports if r.kind == "escalation"] == [result.error]
    assert (await world.client.session("child")).first_error == "cause 1"
    await world.assert_no_turn("child")


async def test_only_a_queue_that_nobody_serves_is_reported_and_only_once(start):
    world = await start(stall_seconds=1)  # On a busy machine, a served session waits too.
    await world.sessions("idle", "yielded", "waiting")
    await world.sessions("unserved", agent="absent")
    events = await world.watch()
    await world.client.tell("idle", "unread")
    yielded, waiting = await world.begin("yielded"), await world.begin("waiting")
    await world.delegate(yielded, "a")
    await world.yield_(yielded)
    request, child = await world.delegate(waiting, "b")
    result = world.background(waiting.wait(request))
    stalled = await world.client.request("unserved", "anyone?")
    while not (report := (await soon(anext(events))).report):
        pass
    assert (report.kind, report.session) == ("stall", "default/unserved")

    await world.client.request("unserved", "anyone at all?")
    await world.let_pass(5)
    later = await world.reports_so_far(events, "idle", "stall")
    assert {report.session for report in later} <= {"default/clock"}
    assert await world.state(stalled) == "queued"
    await world.complete(child)
    assert (await soon(result)).outcome == "ok"
    await world.assert_no_turn("idle", "yielded")


async def test_one_failure_cancels_the_rest_of_a_batch_if_asked(world):
    await world.sessions("lead")
    lead = await world.begin("lead")
    await lead.supervise(cancel_on_failure=True)
    good, bad, slow = [(await world.delegate(lead, name))[1] for name in ("good", "bad", "slow")]
    await world.complete(good)
    await world.fail(bad, "no disk")
    await world.interrupted(slow)
    await world.yield_(lead)
    wake = await world.turn("lead")
    assert [result.outcome for result in wake.results] == ["ok", "failed", "cancelled"]
    assert "no disk" in wake.results[-1].error
    assert texts(wake.reports) == ["1 cancelled, 1 failed, 1 ok"]
    await world.complete(wake)
    await world.assert_no_turn("lead")


async def test_a_failure_leaves_its_siblings_alone_by_default(world):
    await world.sessions("lead")
    lead = await world.begin("lead")
    await lead.supervise()
    (_, bad), (request, good) = [await world.delegate(lead, name) for name in ("bad", "good")]
    await world.fail(bad)
    await world.complete(good)
    assert await world.outcome(request) == "ok"


async def test_a_summary_counts_nothing_from_before_a_rollback(world, client):
    await world.sessions("lead")
    lead = await world.begin("lead")
    await lead.supervise()
    (_, done), _ = [await world.delegate(lead, name) for name in "ab"]
    await world.complete(done)
    await client.rollback("lead")
    await client.cancel("b")
    await client.supervise("lead")
    await finish_a_batch(world)
    assert [report.text for report in (await world.turn("lead")).reports] == ["1 ok"]

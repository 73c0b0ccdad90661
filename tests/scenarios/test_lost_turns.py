"""Workers die; their turns are fenced and retried."""

import signal

from tests.scenarios.world import refused, soon, texts

LEASE = 2


async def turn_of(process):
    """The id and token of the next turn that a spawned worker is given."""
    return (await soon(process.stdout.readline())).decode().split()


async def test_a_killed_workers_turn_is_lost_and_its_retry_says_so(start):
    world = await start(lease_seconds=LEASE)
    await world.sessions("bot", agent="mortal")
    request = await world.client.request("bot", "first")
    await world.client.request("bot", "second")
    process = await world.spawn("mortal", "hang")
    lost, token = await turn_of(process)
    await world.kill(process)
    await world.serve("mortal")

    retry = await world.turn("bot")
    assert (await world.client.turn(lost)).state == "lost"
    assert (retry.message.id, retry.attempt, retry.message.attempts) == (request.id, 2, 2)
    assert (await world.client.turn(retry.id)).previous_turn_id == lost
    with refused("STALE_TURN"):
        await (await world.client_of(token)).tell("bot", "from the grave")
    await world.complete(retry)
    assert (await world.turn("bot")).text == "second"


async def test_a_handler_that_blocks_keeps_its_turn_for_many_leases(start):
    world = await start(lease_seconds=1)
    await world.sessions("bot", agent="mortal")
    request = await world.client.request("bot", "go")
    process = await world.spawn("mortal", "block")
    await turn_of(process)
    await world.serve("mortal")
    await world.let_pass(4)
    process.stdin.write(b"at last\n")
    assert (await soon(world.client.wait(request))).text == "at last"
    assert (await world.client.session("bot")).turns_started == 1


async def test_a_message_that_kills_its_workers_dies_and_later_mail_flows(start):
    world = await start(lease_seconds=1, attempts=2)
    client = world.client
    await world.sessions("bot", agent="mortal")
    poison, later = [await client.request("bot", text) for text in ("poison", "later")]
    for _ in range(2):
        process = await world.spawn("mortal", "choke")
        assert await soon(process.wait()) == -signal.SIGKILL
    reply = await soon(client.wait(poison))
    assert reply.outcome == "failed"
    assert "2 attempts" in reply.error
    assert [(m.id, m.state) for m in await client.dead_letters()] == [(poison.id, "dead")]
    await world.serve("mortal")
    assert (await world.turn("bot")).message.id == later.id


async def test_a_supervisors_wake_whose_worker_dies_is_retried_once(start):
    world = await start(lease_seconds=LEASE)
    client = world.client
    await world.sessions("lead", agent="mortal")
    await world.sessions("child", parent="lead")
    await (await world.begin("child")).milestone("half way")
    process = await world.spawn("mortal", "confirm")
    lost, token = await turn_of(process)
    question = await world.question("lead")
    await world.kill(process)
    await world.serve("mortal")

    retry = await world.turn("lead")
    assert (retry.trigger, retry.attempt, texts(retry.reports)) == ("supervision", 2, ["half way"])
    with refused("ALREADY_SETTLED", "withdrawn"):
        await client.answer(question.id, approve=True)
    with refused("STALE_TURN"):
        await (await world.client_of(token)).complete("the old attempt")
    assert await client.cancel("lead", turn=(await world.complete(retry)).id) == []
    assert (await client.turn(lost)).state == "lost"
    await world.assert_no_turn("lead", elsewhere=1)


async def test_a_job_whose_worker_dies_fails_and_wakes_its_session(start):
    world = await start(lease_seconds=1)
    await world.sessions("bot", agent="mortal")
    process = await world.spawn("mortal", "job")
    await soon(world.client.ask("bot", "go"))
    await world.kill(process)
    await world.serve("mortal")
    wake = await world.turn("bot")
    assert (wake.trigger, [result.outcome for result in wake.results]) == ("result", ["failed"])


async def test_a_handler_that_raises_fails_its_request_and_saves_nothing(world, client):
    await world.sessions("bot")
    await client.tell("bot", "unread")
    turn = await world.begin("bot")
    turn.state = "half done"
    await turn.inbox()
    assert (await world.fail(turn, "no disk")).state == "failed"
    reply = await client.wait(turn.message)
    assert (reply.outcome, reply.error) == ("failed", "ValueError: no disk")
    await world.assert_no_turn("bot")
    later = await world.begin("bot")
    assert (later.state, texts(await later.inbox())) == (b"", ["unread"])


async def test_a_retry_repeats_no_keyed_call_and_gets_its_mail_back_in_order(world, client):
    await world.sessions("bot", "helper")
    await world.mailboxes("log", "other")
    for text in "ab":
        await client.tell("bot", text)
    turn = await world.begin("bot")
    await turn.inbox()
    await turn.tell("log", "once", key="log")
    asking = world.background(turn.ask("helper", "?", key="ask"))
    await world.complete(await world.turn("helper"), "stored")
    await soon(asking)
    await client.tell("bot", "c")
    await world.lose(turn)

    retry = await world.turn("bot")
    await retry.tell("log", "once", key="log")
    assert (await soon(retry.ask("helper", "?", key="ask"))).text == "stored"
    for to, body in [("log", "changed"), ("other", "once")]:
        with refused("REQUEST_ID_REUSED"):
            await retry.tell(to, body, key="log")
    assert texts(await retry.inbox()) == ["a", "b", "c"]
    await world.complete(retry)
    await world.assert_no_turn("bot", "helper")
    await (await world.begin("bot")).tell("log", "for another request", key="log")
    assert texts(await client.peek("log")) == ["once", "for another request"]


async def test_a_worker_that_stops_gracefully_spends_no_attempt(start):
    world = await start(attempts=1)
    await world.sessions("bot", agent="brief")
    worker = await world.serve("brief")
    turn = await world.begin("bot")
    await worker.__aexit__()
    await world.serve("brief")
    resumed = await world.turn("bot")
    assert (resumed.message.id, resumed.attempt) == (turn.message.id, 1)

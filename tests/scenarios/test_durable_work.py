"""Steps, questions, sleep and retries on a real server: through kills, retention and deletion."""

import asyncio

from tests.scenarios.test_deletion import SECRET, files_with_secret
from tests.scenarios.world import refused, soon, until
from turnwire import current_step


async def test_a_killed_server_keeps_steps_questions_and_alarms(start):
    world = await start(killable=True)
    client, runs = world.client, []
    await world.sessions("shop")
    request = await world.service.request("shop", "go")
    turn = await world.turn("shop")

    async def charge():
        runs.append(current_step())
        return {"charged": len(runs)}

    async def cut_off():
        await charge()
        raise ConnectionError

    assert await turn.step("paid", charge) == {"charged": 1}
    await asyncio.gather(turn.step("doubtful", cut_off), return_exceptions=True)
    question = await turn.request_question("Which?", options=["a", "b"], key="which")
    alarm = await turn.alarm(3600, key="later")
    await world.restart()
    assert (await world.lose(turn)).unfinished_steps == ["doubtful"]

    turn = await world.turn("shop")
    assert await turn.step("paid", charge) == {"charged": 1}
    assert await turn.step("doubtful", charge) == {"charged": 3}
    assert [run.may_have_run for run in runs] == [False, False, True]
    assert runs[1].idempotency_key == runs[2].idempotency_key != runs[0].idempotency_key
    again = await turn.alarm(1, key="later")
    assert (again.id, again.deadline) == (alarm.id, alarm.deadline)
    assert [one.id for one in await world.service.questions()] == [question.id]
    assert await client.confirmations() == []
    await world.service.respond(question.id, option="b")
    assert (await soon(turn.question("Which?", options=["a", "b"], key="which"))).option == "b"
    await turn.sleep(0.05, key="nap")
    await world.complete(turn)
    assert [await world.outcome(one) for one in (request, alarm)] == ["ok", "cancelled"]
    assert [one.id for one in await client.questions(settled=True)] == [question.id]


async def test_a_retry_keeps_its_place_through_a_kill(start):
    world = await start(killable=True)
    await world.sessions("shop")
    turn, later = await world.begin("shop"), await world.client.request("shop", "later")
    assert (await world.end(turn, lambda: turn.retry("rate limited", after=3600))).retried
    await world.restart()
    findings = (await world.client.explain("shop")).findings
    assert "backs off before attempt 2: rate limited" in findings[0].text
    assert await world.state(later) == "queued"
    await world.client.cancel_request(turn.message.id)
    assert (await world.turn("shop")).message.id == later.id


async def test_steps_and_answers_outlast_retention_while_their_request_is_open(start):
    world = await start(retention_seconds=0.4)
    await world.sessions("shop", "other")
    turn = await world.begin("shop")
    await turn.step("paid", lambda: "first")
    question = await turn.request_question("Which?", key="which")
    await world.client.respond(question.id, text="that")
    await turn.sleep(0, key="nap")
    for _ in range(2):  # The second pass of retention began after the first had ended.
        await world.complete(await world.begin("other"))
        await until(lambda: world.client.requests(session="other"), lambda left: not left)
    await world.lose(turn)

    turn = await world.turn("shop")
    assert await turn.step("paid", lambda: "second") == "first"
    assert (await soon(turn.question("Which?", key="which"))).text == "that"
    await soon(turn.sleep(3600, key="nap"))


async def test_a_deletion_erases_steps_and_questions(start, store):
    world = await start(killable=True)
    await world.sessions("ada")
    turn = await world.begin("ada")
    await turn.step(SECRET, lambda: SECRET)
    question = await turn.request_question(SECRET, options=[SECRET], key="which")
    await world.client.respond(question.id, option=SECRET)
    assert store or files_with_secret(world.server)

    await world.client.delete_session("ada")

    assert files_with_secret(world.server) == []
    assert await world.client.questions(settled=True) == []
    with refused("MESSAGE_NOT_FOUND"):
        await world.client.question(question.id)

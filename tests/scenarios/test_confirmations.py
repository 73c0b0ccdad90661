"""Only an approver's explicit answer approves anything, and it approves it once."""

import asyncio

import pytest

from tests.scenarios.world import refused, soon, until


@pytest.fixture
async def turn(world):
    await world.sessions("bot", "peer")
    return await world.begin("bot")


async def test_an_answer_for_another_session_or_generation_is_refused(world, client, turn):
    await client.rollback("bot")
    turn = await world.begin("bot")
    answer = world.background(turn.confirm("Ship?", action="make ship"))
    question = await world.question("bot")
    assert (question.prompt, question.action, question.turn_id) == ("Ship?", "make ship", turn.id)
    with refused("WRONG_SESSION"):
        await client.answer(question.id, approve=True, session="peer")
    with refused("STALE_GENERATION"):
        await client.answer(question.id, approve=True, generation=question.generation - 1)
    assert (await client.confirmation(question.id)).outcome is None
    assert not answer.done()

    await client.answer(question.id, approve=False, session="bot", generation=question.generation)
    with refused("ALREADY_SETTLED", "denied"):
        await client.answer(question.id, approve=True)
    assert not await soon(answer)


async def test_silence_never_approves_and_a_late_answer_is_refused(world, client, turn):
    patient = await turn.request_confirmation("No hurry?")
    question = await turn.request_confirmation("Ship?", deadline=0.05)
    answer = await soon(turn.wait_for_answer(question))
    assert (bool(answer), answer.outcome) == (False, "expired")
    with refused("ALREADY_SETTLED", "expired"):
        await client.answer(question.id, approve=True)
    assert patient.deadline is None
    assert await client.confirmations() == [patient]


async def test_one_of_two_racing_answers_applies(world, client, turn):
    rival = await world.client_with("rival", roles=["approve"], origin="human")
    question = await turn.request_confirmation("Ship?")
    results = await asyncio.gather(
        client.answer(question.id, approve=True),
        rival.answer(question.id, approve=False),
        return_exceptions=True,
    )
    winner, loser = sorted(results, key=lambda result: isinstance(result, Exception))
    assert loser.reason == "ALREADY_SETTLED"
    assert (await turn.wait_for_answer(question)).outcome == winner.outcome


@pytest.mark.parametrize("key", [None, "ship"])
async def test_an_answer_from_before_a_rollback_is_refused(world, client, turn, key):
    question = await turn.request_confirmation("Ship?", key=key)
    await client.rollback("bot")
    with refused("STALE_GENERATION"):
        await client.answer(question.id, approve=True)
    assert (await client.confirmation(question.id)).outcome == "withdrawn"
    await world.assert_no_turn("bot")


async def test_mail_results_and_peers_leave_a_confirmation_open(world, client, turn):
    _, child = await world.delegate(turn, "child")
    question = await turn.request_confirmation("Ship?")
    answer = world.background(turn.wait_for_answer(question))
    await client.tell("bot", "yes")
    await client.finish("bot", "yes", task=question.id)
    await client.request("bot", "yes", mode="steer")
    await world.complete(child, "yes")
    peer = await world.begin("peer")
    pretenders = [await world.client_of(t) for t in (peer.token, peer.session_token, turn.token)]
    for pretender in (*pretenders, world.service):
        with refused("PERMISSION_DENIED"):
            await pretender.answer(question.id, approve=True)
    assert await client.confirmations() == [question]
    assert not answer.done()


async def test_a_cancelled_turns_confirmation_is_withdrawn_and_blocks_nothing(world, client, turn):
    question = await turn.request_confirmation("Ship?")
    await client.cancel("bot", turn=turn.id)
    assert (await client.confirmation(question.id)).outcome == "withdrawn"
    assert await client.confirmations() == []
    with refused("ALREADY_SETTLED", "withdrawn"):
        await client.answer(question.id, approve=True)
    await world.assert_no_turn("bot")


async def test_an_answer_picks_one_of_the_options(world, client, turn):
    question = await turn.request_confirmation("Where?", options=["staging", "live"])
    with refused("INVALID_ARGUMENT", "staging"):
        await client.answer(question.id, approve=True, option="moon")
    await client.answer(question.id, approve=True, option="live", text="carefully")
    answer = await turn.wait_for_answer(question)
    assert (bool(answer), answer.option, answer.text) == (True, "live", "carefully")


async def test_a_keyed_confirmation_survives_a_yield_and_a_live_one_does_not(world, client, turn):
    live = await turn.request_confirmation("Now?")
    keyed = await turn.request_confirmation("Ship?", key="ship")
    await world.yield_(turn)
    assert (await client.confirmation(live.id)).outcome == "withdrawn"
    await client.answer(keyed.id, approve=True)
    wake = await world.turn("bot")
    answer = await soon(wake.confirm("Ship?", key="ship"))
    assert (wake.trigger, bool(answer), answer.may_have_run) == ("result", True, False)
    await world.complete(wake)

    another = await world.begin("bot")
    assert (await another.request_confirmation("Ship?", key="ship")).outcome is None


async def test_a_retry_finds_its_keyed_confirmation_still_open(world, client, turn):
    question = await turn.request_confirmation("Ship?", key="ship")
    await world.lose(turn)
    retry = await world.turn("bot")
    await client.answer(question.id, approve=True)
    answer = await soon(retry.confirm("Ship?", key="ship"))
    assert (bool(answer), answer.may_have_run) == (True, False)


async def test_an_approval_does_not_cover_a_changed_question(world, client, turn):
    question = await turn.request_confirmation("Ship?", action="ship v1", key="ship")
    await world.yield_(turn)
    await client.answer(question.id, approve=True)
    wake = await world.turn("bot")
    changed = await wake.request_confirmation("Ship?", action="ship v2", key="ship")
    assert changed.outcome is None
    assert await client.confirmations() == [changed]


@pytest.mark.parametrize("received", ["by waiting", "in a wake", "before a yield"])
async def test_an_approval_that_a_lost_turn_had_is_asked_again(world, client, turn, received):
    question = await turn.request_confirmation("Ship?", key="ship")
    await client.answer(question.id, approve=True)
    if received == "in a wake":
        await world.yield_(turn)
        turn = await world.turn("bot")
    elif received == "before a yield":
        await turn.wait_for_answer(question)
        _, child = await world.delegate(turn, "child")
        await world.yield_(turn)
        await world.complete(child)
        turn = await world.turn("bot")
    assert await soon(turn.confirm("Ship?", key="ship"))
    await world.lose(turn)
    retry = await world.turn("bot")
    again = await retry.request_confirmation("Ship?", key="ship")
    assert (again.outcome, again.may_have_run) == (None, True)
    assert "approved" not in [result.outcome for result in retry.results]


async def test_a_late_approver_watching_the_root_sees_a_grandchilds_path(world, turn):
    _, child = await world.delegate(turn, "child")
    _, grandchild = await world.delegate(child, "grandchild")
    answer = world.background(grandchild.confirm("Delete?"))
    await world.question("grandchild")
    approver = await world.client_with("approver", roles=["read", "approve"], origin="human")
    [question] = (await soon(anext(approver.watch("bot")))).snapshot.confirmations
    assert question.path == ["default/bot", "default/child", "default/grandchild"]
    assert await approver.confirmations("child") == [question]
    assert await approver.confirmations("peer") == []
    await approver.answer(question.id, approve=True)
    assert await soon(answer)


async def test_a_session_with_many_long_questions_can_still_be_explained(world, client):
    await world.sessions("bot")
    turn = await world.begin("bot")
    for _ in range(20):
        world.background(turn.confirm("Apply? " + "+" * 1_000_000))
    await until(lambda: client.session("bot"), lambda session: session.open_confirmations == 20)
    findings = (await soon(client.explain("bot"))).findings
    assert sum("Apply?" in one.text and one.text.endswith("...") for one in findings) == 20
